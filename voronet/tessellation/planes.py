"""The planes halfway between pairs of points."""

from collections.abc import Iterator

import numpy as np


def two_sum(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``a + b`` as it is rounded, and exactly what the rounding lost (Knuth)."""
    sums = a + b
    seen = sums - a
    return sums, (a - (sums - seen)) + (b - seen)


def bisectors(
    sites: np.ndarray, pairs: np.ndarray, origin: np.ndarray, cosine: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Rows ``(weights, bias)`` about `origin`, and the sign that each takes at its first point.

    The largest weight is +1, so that equal planes get equal rows wherever the arithmetic is
    exact. For `cosine`, the planes pass through the midpoint and zero, which must be `origin`.
    """
    first, second = sites[pairs[:, 0]], sites[pairs[:, 1]]
    sums, errors = two_sum(first, second)
    steps, middles = first - second, ((sums - 2 * origin) + errors) / 2
    largest = abs(steps).max(axis=1, keepdims=True)
    # Along an axis or a diagonal the weights can be whole, whatever the points.
    plain = ((steps == 0) | (abs(steps) == largest)).all(axis=1, keepdims=True)
    steps = np.where(plain, np.sign(steps), np.ldexp(steps, -np.frexp(largest)[1]))
    bias = -(steps * middles).sum(axis=1, keepdims=True)
    if cosine:
        # The sites' lengths are rounded, which would move the plane far from a close pair.
        squares = (middles * middles).sum(axis=1, keepdims=True)
        turned = steps + middles * bias / squares.clip(min=0.25)
        steps, bias = np.where(turned.any(axis=1, keepdims=True), turned, steps), 0 * bias
    pivots = np.take_along_axis(steps, abs(steps).argmax(axis=1)[:, None], axis=1)
    return np.c_[steps, bias] / pivots + 0.0, np.sign(pivots[:, 0]).astype(np.int64)


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows of `width` numbers, each of a size that the cache can hold."""
    size = 2**17 // width + 1
    return (slice(start, start + size) for start in range(0, count, size))
