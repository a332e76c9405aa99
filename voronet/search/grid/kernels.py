"""Table lookup in the grids. Each step runs over a whole tile, so no row waits for memory."""

from typing import Any, NamedTuple

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.base_points import Neighbours
from voronet.search.grid.index import LANES, LONGEST, Grid
from voronet.search.kernels import selection
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import NO_POINT, ZERO, only_within, outcome, precedes, reach
from voronet.support import simd
from voronet.support.jit import inline, inline_no_refcount, kernel

_TILE = 1024
_CACHED_POINTS = 8000  # more are worth fetching ahead
_UNCACHED_POINTS = 32_000  # and for these, so is all of a long list
_AHEAD = 4  # rows


@inline_no_refcount
def _look_up_top(
    d: int,
    count: int,
    coords: np.ndarray,
    top_bits: np.ndarray,
    depth: int,
    slots: np.ndarray,
) -> None:
    """Each row's slot in the top table, negative if it is outside. A constant `d` vectorises."""
    for i in range(count):
        slot = np.int32(0)
        for j in range(d):
            slot = np.int32(slot << top_bits[j]) | simd.get(coords, i * d + j) >> depth
        simd.put(slots, i, slot)


@inline_no_refcount
def _square(points: np.ndarray, lists: np.ndarray, at: int, row: simd.Vector) -> simd.Vector:
    gap = simd.load(points, np.int64(simd.get(lists, at)) * LANES, LANES) - row
    return gap * gap


class GridTile(NamedTuple):
    """Room for a tile of rows."""

    frame: np.ndarray
    listed: np.ndarray  # the rows whose cell has a list
    deeper: np.ndarray  # and those whose cell has a subtable
    slots: np.ndarray
    coords: np.ndarray
    scaled: np.ndarray  # float32: one list's squares, then the listed rows
    size: int


@inline
def _allocate(index: Grid, weights: np.ndarray, n_rows: int) -> GridTile:
    origin, scale, top_bits, depth, _, _, _, _ = index
    d = len(origin)
    tile = min(_TILE, (max(n_rows, 1) + 7) // 8 * 8)
    room = np.empty(48 * d + tile * (d + 3 + LANES) + LONGEST, dtype=np.int32)
    # The origin, the sides and the scales, repeated so that eight rows make d whole vectors.
    frame = room[: 48 * d].view(np.float64)
    sides, scales = 8 * d, 16 * d
    for j in range(d):
        for at in range(j, 8 * d, d):
            simd.put(frame, at, origin[j])
            simd.put(frame, sides + at, 1 << (top_bits[j] + depth))
            simd.put(frame, scales + at, weights[j] * scale)
    listed = room[48 * d :]
    deeper = listed[tile:]
    slots = listed[2 * tile :]
    coords = listed[3 * tile :]
    scaled = listed[tile * (d + 3) :].view(np.float32)
    return GridTile(frame, listed, deeper, slots, coords, scaled, tile)


@inline_no_refcount
def _locate(
    index: Grid,
    codes: np.ndarray,
    tile: GridTile,
    rows: np.ndarray,
    first: int,
    answers: np.ndarray,
) -> int:
    """Write the entry of the cell of each of a tile's rows. Returns how many have a list."""
    origin, _, top_bits, depth, step, entries, lists, points = index
    frame, listed, deeper, slots, coords, scaled, size = tile
    d = rows.shape[1]
    count = min(size, len(rows) - first)
    sides, scales = 8 * d, 16 * d
    top_size = 1
    for j in range(d):
        top_size <<= top_bits[j]
    for i in range(0, count - 7, 8):
        for j in range(0, 8 * d, 8):
            values = simd.convert(simd.load(rows, (first + i) * d + j, 8), np.float64)
            values = (values - simd.load(frame, j, 8)) * simd.load(frame, scales + j, 8)
            inside = (values >= 0) & (values < simd.load(frame, sides + j, 8))
            simd.store(coords, i * d + j, simd.convert(simd.where(inside, values, -1), np.int32))
    for i in range(count - count % 8, count):
        for j in range(d):
            value = (rows[first + i, j] - origin[j]) * simd.get(frame, scales + j)
            coords[i * d + j] = value if 0 <= value < simd.get(frame, sides + j) else -1
    if d == 2:
        _look_up_top(2, count, coords, top_bits, depth, slots)
    elif d == 3:
        _look_up_top(3, count, coords, top_bits, depth, slots)
    else:
        _look_up_top(d, count, coords, top_bits, depth, slots)
    n_deeper = n_listed = 0
    cold = first < 2 * _TILE  # the index may have left the cache since the last call
    for i in range(count if cold else 0):
        simd.prefetch(entries, max(simd.get(slots, i), 0))
    for i in range(count):
        slot = simd.get(slots, i)
        simd.put(answers, first + i, simd.get(entries, max(slot, 0)) | slot >> 31)
    # Apart from the loop above: a store whose place depends on a load holds up later loads.
    for i in range(0, count - 63, 64):
        due = simd.bits(simd.load(answers, first + i, 64) < NO_CLASS)
        while due:
            simd.put(deeper, n_deeper, i + simd.lowest_bit(due))
            n_deeper += 1
            due &= due - 1
    for i in range(count - count % 64, count):
        simd.put(deeper, n_deeper, i)
        n_deeper += simd.get(answers, first + i) < NO_CLASS

    shift = depth
    while n_deeper:
        n_due = n_deeper
        n_deeper = 0
        shift -= step
        for place in range(n_due):
            i = simd.get(deeper, place)
            target = -2 - simd.get(answers, first + i)
            simd.put(deeper, n_deeper, i)
            simd.put(listed, n_listed, i)
            # Counted without a branch, which could not be predicted.
            n_deeper += (target >= 0) & (target & 15 == 0)
            n_listed += (target >= 0) & (target & 15 != 0)
        for place in range(n_deeper):
            i = simd.get(deeper, place)
            slot = (-2 - simd.get(answers, first + i)) >> 4
            for j in range(d):
                slot = slot << step | simd.get(coords, i * d + j) >> shift & ((1 << step) - 1)
            simd.put(answers, first + i, simd.get(entries, top_size + slot))

    for place in range(n_listed):
        i = simd.get(listed, place)
        at = LONGEST + place * LANES
        simd.prefetch(lists, ((-2 - simd.get(answers, first + i)) >> 4) * LANES)
        simd.store(scaled, at, simd.splat(np.float32(0), LANES))
        for j in range(d):
            value = simd.get(rows, (first + i) * d + j) - simd.get(origin, j)
            simd.put(scaled, at + j, value * simd.get(frame, scales + j))
    for place in range(n_listed if cold or len(points) > _CACHED_POINTS else 0):
        start = ((-2 - simd.get(answers, first + simd.get(listed, place))) >> 4) * LANES
        for at in range(start, start + LANES):
            simd.prefetch(points, np.int64(simd.get(lists, at)) * LANES)
            simd.prefetch(codes, simd.get(lists, at))
    return n_listed


@inline_no_refcount
def _measure_list(
    index: Grid, scaled: np.ndarray, place: int, entry: int
) -> tuple[int, int, Any, Any]:
    """Put the squares from a listed row to its cell's points at the start of `scaled`.

    Returns where the list starts, its size, the least square, and a bound on the row's length.
    """
    points, lists = index.points, index.lists
    target = -2 - entry
    start = (target >> 4) * LANES
    size = (target & 15) * LANES
    row = simd.load(scaled, LONGEST + place * LANES, LANES)
    least = simd.splat(np.float32(np.inf), LANES)
    for at in range(start, start + size, LANES):
        sums = simd.totals(
            (
                _square(points, lists, at, row),
                _square(points, lists, at + 1, row),
                _square(points, lists, at + 2, row),
                _square(points, lists, at + 3, row),
                _square(points, lists, at + 4, row),
                _square(points, lists, at + 5, row),
                _square(points, lists, at + 6, row),
                _square(points, lists, at + 7, row),
            )
        )
        simd.store(scaled, at - start, sums)
        least = simd.minimum(least, sums)
    return start, size, simd.least(least), simd.total(row)


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    index, base = unpack(bound)
    codes, lists = base.codes, index.lists
    tile = _allocate(index, base.weights, len(rows))
    scaled = tile.scaled
    for first in range(0, len(rows), tile.size):
        for place in range(_locate(index, codes, tile, rows, first, answers)):
            i = first + simd.get(tile.listed, place)
            start, size, least, length = _measure_list(index, scaled, place, simd.get(answers, i))
            limit = reach(least, length, rows.shape[1])
            found = only_within(scaled, 0, size, limit)
            if found >= 0:
                simd.put(answers, i, simd.get(codes, simd.get(lists, start + found)))
                continue
            leader = NO_POINT
            for at in range(size):
                point = np.int64(simd.get(lists, start + at))
                is_close = scaled[at] <= limit and point < len(codes)
                if is_close and precedes(base, point, leader, rows, i):
                    leader = point  # type: ignore[assignment]
            answers[i] = codes[leader] if leader >= 0 else NO_CLASS
    return outcome(answers, 0)  # a grid is never compared with another index


@kernel
def nearest(
    bound: BoundArguments,
    shares: np.ndarray | None,
    found: Neighbours | None,
    excluded: np.ndarray | None,
    rows: np.ndarray,
    answers: np.ndarray,
) -> float:
    """The grid must have been built for this query's k and quorum, and excludes no class."""
    index, base, query = unpack(bound)
    tile = _allocate(index, base.weights, len(rows))
    room = selection.allocate(query, 1)
    lists, scaled = index.lists, tile.scaled
    is_large = len(base.points) > _UNCACHED_POINTS
    must_measure = selection.needs_distances(query, found)
    for first in range(0, len(rows), tile.size):
        n_listed = _locate(index, base.codes, tile, rows, first, answers)
        if shares is not None:
            for i in range(first, min(first + tile.size, len(rows))):
                code = simd.get(answers, i)
                simd.put(shares, i * query.n_classes + max(code, 0), code >= 0)
        for place in range(n_listed):
            if place + 2 * _AHEAD < n_listed:
                later = simd.get(answers, first + simd.get(tile.listed, place + 2 * _AHEAD))
                simd.prefetch(lists, ((-2 - later) >> 4) * LANES + 2 * LANES)
            if is_large and place + _AHEAD < n_listed:
                target = -2 - simd.get(answers, first + simd.get(tile.listed, place + _AHEAD))
                for at in range((target >> 4) * LANES, ((target >> 4) + (target & 15)) * LANES):
                    point = np.int64(simd.get(lists, at))
                    simd.prefetch(index.points, point * LANES)
                    if must_measure:
                        simd.prefetch(base.points, point * rows.shape[1])
            i = first + simd.get(tile.listed, place)
            start, size, _, length = _measure_list(index, tile.scaled, place, simd.get(answers, i))
            selection.clear(room.least)
            selection.insert(room.least, tile.scaled, ZERO, size)
            kth = simd.get(room.least, query.k - 1)
            if not kth < selection.TRUSTED:
                answers[i] = NO_CLASS
                continue
            limit = reach(kth, length, rows.shape[1])
            selection.select(base, room, scaled, lists, start, size, limit, rows, i, must_measure)
            answers[i] = selection.conclude(query, base.codes, room, ZERO, shares, found, i)
    return outcome(answers, 0)
