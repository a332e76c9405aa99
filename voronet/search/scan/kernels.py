"""The linear scan: measures every point, four rows at a time."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.base_points import Neighbours
from voronet.search.costs import SCAN_COORDINATE, SCAN_ROW, SELECT_POINT
from voronet.search.kernels import selection
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import (
    FAR_SQUARE,
    INFINITY,
    SQUARES,
    ZERO,
    add_term,
    as_square,
    only_within,
    outcome,
    precedes,
    reach,
)
from voronet.search.scan.index import LANES, Scan
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel


@inline_no_refcount
def _lay_out(index: Scan) -> tuple[int, int, int, int, int]:
    """The work array holds four rows' squares, their minima, the rows' squared lengths, and the
    rows. The number of squares a row, where the last three parts start, and the whole size."""
    width = len(index.panels) * LANES
    return width, 4 * width, 4 * width + 4, 4 * width + 8, 4 * (width + 2 + len(index.origin))


@inline_no_refcount
def _measure(
    index: Scan, weights: np.ndarray, power: int, rows: np.ndarray, first: int, work: np.ndarray
) -> None:
    """Fill `work` for the four rows from `first` on. The last row stands in for missing ones."""
    origin, scale, panels = index
    d = rows.shape[1]
    width, minima, sizes, q, _ = _lay_out(index)
    for i in range(4):
        row = min(first + i, len(rows) - 1)
        sums = simd.splat(0.0, 8)
        for j in range(0, d - 7, 8):
            values = simd.convert(simd.load(rows, row * d + j, 8), np.float64)
            values = (values - simd.load(origin, j, 8)) * simd.load(weights, j, 8) * scale
            sums = simd.add_square(sums, values)
            simd.store(work, q + i * d + j, simd.convert(values, np.float32))
        rest = 0.0
        for j in range(d - d % 8, d):
            step = simd.get(rows, row * d + j) - simd.get(origin, j)
            value = step * simd.get(weights, j) * scale
            simd.put(work, q + i * d + j, value)
            rest += value * value
        work[sizes + i] = simd.total(sums) + rest
    m0 = m1 = m2 = m3 = simd.splat(np.float32(np.inf), LANES)
    for at in range(0, width, LANES):
        s0 = s1 = s2 = s3 = simd.splat(np.float32(0), LANES)
        for j in range(d):
            column = simd.load(panels, at * d + j * LANES, LANES)
            s0 = add_term(s0, column - simd.get(work, q + j), power)
            s1 = add_term(s1, column - simd.get(work, q + d + j), power)
            s2 = add_term(s2, column - simd.get(work, q + 2 * d + j), power)
            s3 = add_term(s3, column - simd.get(work, q + 3 * d + j), power)
        s0, s1 = as_square(s0, power), as_square(s1, power)
        s2, s3 = as_square(s2, power), as_square(s3, power)
        simd.store(work, at, s0)
        simd.store(work, width + at, s1)
        simd.store(work, 2 * width + at, s2)
        simd.store(work, 3 * width + at, s3)
        m0, m1 = simd.minimum(m0, s0), simd.minimum(m1, s1)
        m2, m3 = simd.minimum(m2, s2), simd.minimum(m3, s3)
    work[minima], work[minima + 1] = simd.least(m0), simd.least(m1)
    work[minima + 2], work[minima + 3] = simd.least(m2), simd.least(m3)


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    index, base = unpack(bound)
    _, codes, weights, _ = base
    d = rows.shape[1]
    width, minima, sizes, _, size = _lay_out(index)
    work = np.empty(size, dtype=np.float32)
    for first in range(0, len(rows), 4):
        _measure(index, weights, SQUARES, rows, first, work)
        for i in range(min(4, len(rows) - first)):
            code = NO_CLASS
            if work[sizes + i] < FAR_SQUARE:
                limit = reach(work[minima + i], np.sqrt(work[sizes + i]), d)
                leader = only_within(work, i * width, width, limit)
                if leader < 0:
                    for point in range(len(codes)):
                        is_close = work[i * width + point] <= limit
                        if is_close and precedes(base, point, leader, rows, first + i):
                            leader = point
                code = codes[leader]
            answers[first + i] = code
    return outcome(answers, len(rows) * (SCAN_ROW + d + width * (d + 4) * SCAN_COORDINATE))


@kernel
def nearest(
    bound: BoundArguments,
    shares: np.ndarray | None,
    found: Neighbours | None,
    excluded: np.ndarray | None,
    rows: np.ndarray,
    answers: np.ndarray,
) -> float:
    index, base, query = unpack(bound)
    d = rows.shape[1]
    width, _, sizes, _, size = _lay_out(index)
    work = np.empty(size, dtype=np.float32)
    room = selection.allocate(query, 1)
    must_measure = selection.needs_distances(query, found)
    for row in range(len(rows)):
        i = row % 4
        if not i:
            _measure(index, base.weights, base.power, rows, row, work)
        if not work[sizes + i] < FAR_SQUARE:
            answers[row] = NO_CLASS
            continue
        start = i * width
        if excluded is not None:
            for point in range(len(base.codes)):
                if base.codes[point] == excluded[row]:
                    work[start + point] = INFINITY
        selection.clear(room.least)
        kth = INFINITY
        for at in range(start, start + width, LANES):
            if simd.bits(simd.load(work, at, LANES) < kth):
                selection.insert(room.least, work, at, LANES)
                kth = simd.get(room.least, query.k - 1)
        limit = selection.limit_of(kth, np.sqrt(work[sizes + i]), d, base.power)
        selection.select(base, room, work, None, start, width, limit, rows, row, must_measure)
        answers[row] = selection.conclude(query, base.codes, room, ZERO, shares, found, row)
    row_cycles = SCAN_ROW + d + width * (d + 8) * SCAN_COORDINATE + query.k * SELECT_POINT
    return outcome(answers, len(rows) * row_cycles)
