"""Exact re-ranking: from rounded float32 distances, by their error bound, to the exact answer."""

from typing import Any, cast

import numpy as np

from voronet.core.precision import ROUNDOFF32, ROUNDOFF64
from voronet.search.base_points import BasePoints, Neighbours
from voronet.search.layout import FAR
from voronet.support import simd
from voronet.support.jit import inline_no_refcount

FAR_SQUARE = FAR**2
INFINITY = np.float32(np.inf)
LARGEST = np.float32(3e38)  # a limit that all points are within, and spare lanes are not
LANE = np.arange(64, dtype=np.int32)
_HIT = 1 << 16
# Starting values for variables. Given a literal, numba compiles each helper twice: once for that.
ZERO = cast(int, np.int64(0))
SQUARES = cast(int, np.int64(2))  # the Euclidean norm's power
NO_POINT = cast(int, np.int64(-1))


@inline_no_refcount
def outcome(answers: np.ndarray, cycles: float) -> float:
    """What a kernel returns: `cycles`, or -1 if some row is unanswered."""
    signs = 0
    for i in range(len(answers)):
        signs |= answers[i]
    return float(cycles) if signs >= 0 else -1.0


@inline_no_refcount
def reach(square: float, length: float, d: int) -> np.float32:
    """The most that a point can seem away, squared, if it is truly as near as one seen at `square`.

    Rounding moves the row q by u|q| and a point p by u|p| <= u(|q| + distance), and the sum of d
    squares is out by (d + 2)u of itself. Each counts for both points; the last term is underflow.
    """
    root = np.sqrt(np.float32(square)) * (1 + (d + 12) * ROUNDOFF32) + 5 * ROUNDOFF32 * length
    return np.float32((root + 1e-15) ** 2)


@inline_no_refcount
def add_term(sums: simd.Vector, gap: simd.Vector, power: int) -> simd.Vector:
    if power == 2:
        return simd.add_square(sums, gap)
    return sums + simd.maximum(gap, 0.0 - gap)


@inline_no_refcount
def as_square(sums: Any, power: int) -> Any:
    """The squared distance whose terms add up to `sums`."""
    return sums if power == 2 else sums * sums


@inline_no_refcount
def exact_square(base: BasePoints, point: int, rows: np.ndarray, row: int) -> float:
    """A squared distance from float64 differences."""
    points, _, weights, power = base
    d = points.shape[1]
    sums = simd.splat(0.0, 8)
    for j in range(0, d - 7, 8):
        values = simd.convert(simd.load(rows, row * d + j, 8), np.float64)
        gap = (simd.load(points, point * d + j, 8) - values) * simd.load(weights, j, 8)
        sums = add_term(sums, gap, power)
    square = simd.total(sums)
    for j in range(d - d % 8, d):
        step = simd.get(points, point * d + j) - simd.get(rows, row * d + j)
        step *= simd.get(weights, j)
        square += step * step if power == 2 else abs(step)
    return as_square(square, power)


@inline_no_refcount
def precedes(base: BasePoints, point: int, other: int, rows: np.ndarray, row: int) -> bool:
    """Whether `point` is nearer than `other`, or as near and first by class, then by number.

    The side of their bisector decides: |q - p|² - |q - b|² = Σ (p - b)((p - q) + (b - q)). Unlike
    two rounded squares, that keeps its precision however far away the row q is. Any point
    precedes `NO_POINT`.
    """
    if other < 0:
        return True
    points, codes, weights, power = base
    d = points.shape[1]
    excess = 0.0
    for j in range(d):
        p = simd.get(points, point * d + j)
        b = simd.get(points, other * d + j)
        q = simd.get(rows, row * d + j)
        weight = simd.get(weights, j)
        if power == 2:
            excess += ((p - b) * weight) * (((p - q) + (b - q)) * weight)
        else:
            q = min(max(q, min(p, b)), max(p, b))  # beyond either, the difference stays the same
            excess += (abs(p - q) - abs(b - q)) * weight
    if excess != 0:
        return excess < 0
    gap = simd.get(codes, point) - simd.get(codes, other)
    return gap < 0 if gap else point < other


@inline_no_refcount
def offer(
    base: BasePoints, point: int, rows: np.ndarray, row: int, found: Neighbours, slot: int, k: int
) -> bool:
    """Insert `point` among the first `k` sorted neighbours in `slot`; whether it is near enough."""
    squares, indices = found
    square = exact_square(base, point, rows, row)
    margin = 4 * (rows.shape[1] + 8) * ROUNDOFF64 * square + 1e-300
    start = slot * squares.shape[1]
    place = end = start + k
    while place > start:
        gain = simd.get(squares, place - 1) - square
        other = simd.get(indices, place - 1)
        if gain < -margin or (gain <= margin and not precedes(base, point, other, rows, row)):
            break
        if place < end:
            simd.put(squares, place, simd.get(squares, place - 1))
            simd.put(indices, place, other)
        place -= 1
    if place < end:
        simd.put(squares, place, square)
        simd.put(indices, place, point)
    return place < end


@inline_no_refcount
def last_square(found: Neighbours, row: int, scale: float) -> float:
    """The squared distance of the row's last neighbour so far, in an index's frame."""
    return simd.get(found.squares, (row + 1) * found.squares.shape[1] - 1) * scale * scale


@inline_no_refcount
def is_padding(members: np.ndarray, group: int, lane: int) -> bool:
    """Whether this lane of a short group only repeats the one before."""
    return lane > 0 and members[group, lane] == members[group, lane - 1]


@inline_no_refcount
def only_within(squares: np.ndarray, start: int, count: int, limit: np.float32) -> int:
    """Which of `count` squares, a multiple of 8 up to 16,384, is alone within `limit`, or -1."""
    hits = simd.splat(np.int32(0), 8)
    marks = simd.load(LANE, 0, 8) + _HIT
    for at in range(start, start + count, 8):
        hits = hits + simd.where(simd.load(squares, at, 8) <= limit, marks, 0)
        marks = marks + 8
    found = simd.total(hits) - _HIT
    return found if found < _HIT else -1
