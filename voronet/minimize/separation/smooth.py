"""A few planes fitted together by Adam, where turning one at a time is too short-sighted.

A row is on with probability ``sigmoid(plane @ row)``, so it has a share in each of the 2^k
patterns, and each pattern has its own class probabilities. Adam climbs the likelihood of the
rows' classes in both.
"""

import numpy as np

from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.settings import ADAM_STEPS, LEARNING_RATE
from voronet.support.adam import Adam
from voronet.support.cancellation import checkpoint


def smooth_cost(goal: Separation, k: int) -> float:
    """About how many operations `fit_smooth` takes."""
    n, width = goal.units.shape
    return ADAM_STEPS * (3e5 + n * (50 * 2**k + k * (100 + width)))


def fit_smooth(goal: Separation, k: int) -> np.ndarray:
    """`k` planes from a random start, which may or may not meet `goal`."""
    units, codes = goal.units, goal.codes
    signs = (np.arange(2**k) >> np.arange(k)[:, None] & 1) - 0.5
    members = np.eye(codes.max() + 1)[codes]
    planes = goal.rng.normal(size=(k, units.shape[1]))
    scores = goal.rng.normal(size=(2**k, members.shape[1]))
    if (convex := goal.convex_class()) is not None:
        scores[:-1, convex], scores[-1, convex] = -8, 8
    plane_adam, score_adam = (Adam(part, beta2=0.97, floor=1e-12) for part in (planes, scores))
    for _ in range(ADAM_STEPS):
        checkpoint()
        values = planes @ units.T
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-30
        odds /= odds.sum(axis=1, keepdims=True)
        logs = signs.T @ values - abs(values).sum(axis=0) / 2
        shares = np.exp(logs.clip(min=-100)) * odds[:, codes]
        shares /= shares.sum(axis=0)
        counts = shares @ members
        plane_gradient = (signs @ shares - np.tanh(values / 2) / 2) @ units
        score_gradient = counts - odds * counts.sum(axis=1, keepdims=True)
        planes += LEARNING_RATE * plane_adam.direction(plane_gradient)
        scores += LEARNING_RATE * score_adam.direction(score_gradient)
    return planes / np.linalg.norm(planes, axis=1, keepdims=True)
