"""The loss of robust soft LVQ (Seo and Obermayer 2003), for soft targets, and its gradient.

A class's probability p is its prototypes' share of ``exp(-sharpness * squared distance)``. The
loss is ``-sum(target * log(p + FLOOR))``, so that a row that is far wrong stops pulling.
"""

from typing import NamedTuple

import numpy as np

FLOOR = 1e-3
_LEAST_LOGIT = -30.0  # below it, products of the exponentials turn subnormal and slow


class Assignment(NamedTuple):
    """How a batch's rows are shared among prototypes. Rows run along the last axis."""

    logits: np.ndarray  # (n, rows), at most 0
    weights: np.ndarray  # (n, rows): their exponentials
    total: np.ndarray  # (rows,)
    probabilities: np.ndarray  # (classes, rows)


class Gradient(NamedTuple):
    """The gradient of the loss, summed over a batch."""

    coordinates: np.ndarray  # (rows, axes)
    prototypes: np.ndarray  # (n, axes)
    log_sharpness: np.ndarray  # ()


def assign(z: np.ndarray, points: np.ndarray, members: np.ndarray, sharpness: float) -> Assignment:
    """Share rows `z` among `points`, whose classes are the one-hot `members` (n, classes)."""
    logits = (2 * sharpness * points) @ z.T
    logits -= sharpness * np.einsum("ij,ij->i", points, points)[:, None]
    logits -= logits.max(axis=0)
    np.maximum(logits, _LEAST_LOGIT, out=logits)
    weights = np.exp(logits)
    by_class = members.T @ weights
    total = by_class.sum(axis=0)
    return Assignment(logits, weights, total, by_class / total)


def gradient(
    z: np.ndarray, points: np.ndarray, members: np.ndarray, sharpness: float, targets: np.ndarray
) -> Gradient:
    """The gradient for rows `z` whose classes should have the shares `targets` (rows, classes)."""
    logits, weights, total, probabilities = assign(z, points, members, sharpness)
    wanted = targets.T / (probabilities + FLOOR)
    by_class = ((wanted * probabilities).sum(axis=0) - wanted) / total
    by_logit = members @ by_class
    by_logit *= weights
    # A row's gradient by logit sums to 0, so |z|^2 drops out of that by z.
    by_row = by_logit.T @ points
    by_point = by_logit @ z - by_logit.sum(axis=1)[:, None] * points
    by_sharpness = np.asarray(np.vdot(by_logit, logits))
    return Gradient(2 * sharpness * by_row, 2 * sharpness * by_point, by_sharpness)


def losses(probabilities: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each row's loss, for probabilities (classes, rows) and targets (rows, classes)."""
    return -(targets.T * np.log(probabilities + FLOOR)).sum(axis=0)
