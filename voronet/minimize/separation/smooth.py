"""A few planes fitted together by gradient, where turning one at a time is too short-sighted.

A row is on with probability ``sigmoid(plane @ row)``, so it has a share in each of the 2^k
patterns, and each pattern has its own class probabilities. Adam climbs the likelihood of the
rows' classes in both.
"""

import numpy as np

from voronet.minimize.separation.goals import Separation

MOST_SMOOTH = 6  # planes
STEPS = 400
RATE = 0.3


def smooth_cost(goal: Separation, k: int) -> float:
    """About how many operations `fit_smooth` takes."""
    n, width = goal.units.shape
    return STEPS * (3e5 + n * (50 * 2**k + k * (100 + width)))


def fit_smooth(goal: Separation, k: int) -> np.ndarray:
    """`k` planes from a random start, which may or may not meet `goal`."""
    units, codes = goal.units, goal.codes
    signs = (np.arange(2**k) >> np.arange(k)[:, None] & 1) - 0.5
    members = np.eye(codes.max() + 1)[codes]
    planes = goal.rng.normal(size=(k, units.shape[1]))
    scores = goal.rng.normal(size=(2**k, members.shape[1]))
    if (convex := goal.convex_class()) is not None:
        scores[:-1, convex], scores[-1, convex] = -8, 8
    moments = [np.zeros((2, *part.shape)) for part in (planes, scores)]
    for step in range(STEPS):
        values = planes @ units.T
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-30
        odds /= odds.sum(axis=1, keepdims=True)
        logs = signs.T @ values - abs(values).sum(axis=0) / 2
        shares = np.exp(logs.clip(min=-100)) * odds[:, codes]
        shares /= shares.sum(axis=0)
        counts = shares @ members
        slopes = (
            (signs @ shares - np.tanh(values / 2) / 2) @ units,
            counts - odds * counts.sum(axis=1, keepdims=True),
        )
        for part, slope, (mean, square) in zip((planes, scores), slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += max(0.03, 1 / (step + 1)) * (slope**2 - square)
            part += RATE * mean / (np.sqrt(square) + 1e-12)
    return planes / np.linalg.norm(planes, axis=1, keepdims=True)
