"""Brute-force search, which needs no index and no compiler.

Squared distances decide unless they are within rounding of each other. Then the side of the two
points' bisector does: |q - p|² - |q - b|² = Σ (p - b)((p - q) + (b - q)), which keeps its
precision however far away the row q is.
"""

import numpy as np

from voronet.core.precision import ROUNDOFF64
from voronet.search.base_points import BasePoints, Neighbours
from voronet.support.arrays import chunks

_VALUES = 1 << 16  # differences held at once
_UNDERFLOW = 1e-300
_CROWD = 256  # more close calls than this are thinned out before they are sorted


@np.errstate(all="ignore")
def nearest(
    base: BasePoints, rows: np.ndarray, k: int, excluded: np.ndarray | None = None
) -> Neighbours:
    """Each row's `k` nearest points, its `excluded` class apart; none if the row is not finite."""
    found = Neighbours.empty(len(rows), k)
    for part in chunks(len(rows), base.points.size, _VALUES):
        some = rows[part]
        squares = squares_of(base, some)
        allowed = np.isfinite((some - base.points[0]) * base.weights).all(axis=1, keepdims=True)
        if excluded is not None:
            allowed = allowed & (base.codes != excluded[part, None])
            squares[~allowed] = np.inf
        kth = squares.min(axis=1) if k == 1 else np.partition(squares, k - 1)[:, k - 1]
        close = allowed & (squares <= _widened(kth, rows.shape[1])[:, None])
        crowded = np.flatnonzero(close.sum(axis=1) > k + _CROWD)
        for i in crowded if base.power == 2 else ():
            _thin_out(base, some[i], close[i], k)
        row, point = np.divmod(np.flatnonzero(close), len(base.points))
        place = np.arange(len(row)) - np.searchsorted(row, row)
        if place.any():
            point = _sorted(base, some, row, point, squares[row, point], place < k)
        row, point, place = (array[place < k] for array in (row, point, place))
        found.squares[part][row, place] = squares[row, point]
        found.indices[part][row, place] = point
    # Bisectors order points whose rounded squares may say otherwise.
    np.maximum.accumulate(found.squares, axis=1, out=found.squares)
    return found


def squares_of(base: BasePoints, rows: np.ndarray) -> np.ndarray:
    squares = np.empty((len(rows), len(base.points)))
    is_weighted = (base.weights != 1).any()
    for part in chunks(len(base.points), rows.shape[1], _VALUES):
        gaps = rows[:, None] - base.points[part]
        if is_weighted:
            gaps *= base.weights
        if base.power == 2:
            squares[:, part] = np.einsum("ijk,ijk->ij", gaps, gaps)
        else:
            squares[:, part] = np.square(np.einsum("ijk->ij", abs(gaps)))
    return squares


def _rounding(d: int) -> float:
    """The relative error of two sums of d weighted products of differences, with a margin."""
    return 4 * (d + 8) * ROUNDOFF64


def _widened(squares: np.ndarray, d: int) -> np.ndarray:
    return squares * (1 + _rounding(d)) + _UNDERFLOW


def _thin_out(base: BasePoints, row: np.ndarray, close: np.ndarray, k: int) -> None:
    """Clear those of `close` that `k` others surely beat. From far away, all seem equally near."""
    members = np.flatnonzero(close)
    pivot = base.points[members[0]]
    excess = np.empty(len(members))
    error = np.empty(len(members))
    for part in chunks(len(members), len(row), _VALUES):
        steps = (base.points[members[part]] - pivot) * base.weights
        gap = 2 * (pivot - row) * base.weights
        squares = np.einsum("ij,ij->i", steps, steps)
        excess[part] = squares + steps @ gap
        error[part] = (squares + abs(steps) @ abs(gap)) * _rounding(len(row)) + _UNDERFLOW
    close[members[excess - error > np.partition(excess + error, k - 1)[k - 1]]] = False


def _excess(
    base: BasePoints, rows: np.ndarray, row: np.ndarray, point: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """For each triple, a positive multiple of how much further `point` is than `other`."""
    excess = np.empty(len(row))
    for part in chunks(len(row), rows.shape[1], _VALUES):
        q, p, b = rows[row[part]], base.points[point[part]], base.points[other[part]]
        if base.power == 1:
            excess[part] = (_nearer_by(p, b, q) * base.weights).sum(axis=1)
            continue
        sums = ((p - q) / 2 + (b - q) / 2) * base.weights
        exponents = np.frexp(abs(sums).max(axis=1, keepdims=True))[1]
        excess[part] = ((p - b) * base.weights * np.ldexp(sums, -exponents)).sum(axis=1)
    return np.nan_to_num(excess)


def _nearer_by(p: np.ndarray, b: np.ndarray, q: np.ndarray) -> np.ndarray:
    """``|p - q| - |b - q|``, which is the same with q moved to between the two."""
    q = q.clip(np.minimum(p, b), np.maximum(p, b))
    return abs(p - q) - abs(b - q)


def _sorted(
    base: BasePoints,
    rows: np.ndarray,
    row: np.ndarray,
    point: np.ndarray,
    squares: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """`point` in order within each `row`, as far as the `wanted` places.

    Runs of squares too close to tell apart go through a three-way quicksort, all at once.
    """
    order = np.lexsort((squares, row))
    point, squares = point[order], squares[order]
    is_further = squares[1:] > _widened(squares[:-1], rows.shape[1])
    starts = np.append(True, (row[1:] != row[:-1]) | is_further)
    unsorted = np.ones(len(row), dtype=bool)
    while True:
        first = np.flatnonzero(starts)
        sizes = np.diff(first, append=len(row))
        run = np.cumsum(starts) - 1
        due = np.flatnonzero(unsorted & ((sizes > 1) & wanted[first])[run])
        if not len(due):
            return point
        pivots = point[(first + sizes // 2)[run[due]]]
        excess = _excess(base, rows, row[due], point[due], pivots)
        order = np.lexsort((point[due], base.codes[point[due]], excess, run[due]))
        point[due] = point[due[order]]
        sides = np.sign(excess[order])
        starts[due[1:]] |= sides[1:] != sides[:-1]
        unsorted[due] = sides != 0
