"""Perpendicular bisectors: the planes halfway between pairs of points."""

import numpy as np


def two_sum(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``a + b`` as it is rounded, and exactly what the rounding lost (Knuth)."""
    sums = a + b
    seen = sums - a
    return sums, (a - (sums - seen)) + (b - seen)


def bisector_planes(
    points: np.ndarray, pairs: np.ndarray, origin: np.ndarray, on_sphere: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Rows ``(weights, bias)`` about `origin`, and the sign that each takes at its first point.

    The largest weight is +1, so that equal planes get equal rows wherever the arithmetic is
    exact. `on_sphere`, the planes pass through the midpoint and zero, which must be `origin`.
    """
    first, second = points[pairs[:, 0]], points[pairs[:, 1]]
    sums, errors = two_sum(first, second)
    steps = first - second
    middles = ((sums - 2 * origin) + errors) / 2
    largest = abs(steps).max(axis=1, keepdims=True)
    # Along an axis or a diagonal the weights can be whole, whatever the points.
    plain = ((steps == 0) | (abs(steps) == largest)).all(axis=1, keepdims=True)
    steps = np.where(plain, np.sign(steps), np.ldexp(steps, -np.frexp(largest)[1]))
    bias = -(steps * middles).sum(axis=1, keepdims=True)
    if on_sphere:
        # The points' lengths are rounded, which would move the plane far from a close pair.
        squares = (middles * middles).sum(axis=1, keepdims=True)
        turned = steps + middles * bias / squares.clip(min=0.25)
        steps = np.where(turned.any(axis=1, keepdims=True), turned, steps)
        bias = 0 * bias
    pivots = np.take_along_axis(steps, abs(steps).argmax(axis=1)[:, None], axis=1)
    return np.c_[steps, bias] / pivots + 0.0, np.sign(pivots[:, 0]).astype(np.int64)
