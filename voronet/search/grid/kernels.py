"""Table lookup in the grids. Each step runs over a whole tile, so no row waits for memory."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.grid.index import LANES, LONGEST
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import NO_POINT, only_within, outcome, precedes, reach
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

_TILE = 1024
_CACHED_POINTS = 8000  # more are worth fetching ahead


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


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    index, base = unpack(bound)
    _, codes, weights = base
    origin, scale, top_bits, depth, step, entries, lists, points = index
    d = rows.shape[1]
    tile = min(_TILE, (max(len(rows), 1) + 7) // 8 * 8)
    room = np.empty(48 * d + tile * (d + 3 + LANES) + LONGEST, dtype=np.int32)
    # The origin, the sides and the scales, repeated so that eight rows make d whole vectors.
    frame = room[: 48 * d].view(np.float64)
    sides, scales = 8 * d, 16 * d
    top_size = 1
    for j in range(d):
        top_size <<= top_bits[j]
        for at in range(j, 8 * d, d):
            simd.put(frame, at, origin[j])
            simd.put(frame, sides + at, 1 << (top_bits[j] + depth))
            simd.put(frame, scales + at, weights[j] * scale)
    listed = room[48 * d :]
    deeper = listed[tile:]
    slots = listed[2 * tile :]
    coords = listed[3 * tile :]
    scaled = listed[tile * (d + 3) :].view(np.float32)  # one list's squares, then the listed rows

    for first in range(0, len(rows), tile):
        count = min(tile, len(rows) - first)
        for i in range(0, count - 7, 8):
            for j in range(0, 8 * d, 8):
                values = simd.convert(simd.load(rows, (first + i) * d + j, 8), np.float64)
                values = (values - simd.load(frame, j, 8)) * simd.load(frame, scales + j, 8)
                inside = (values >= 0) & (values < simd.load(frame, sides + j, 8))
                simd.store(
                    coords, i * d + j, simd.convert(simd.where(inside, values, -1), np.int32)
                )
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
        for place in range(n_listed):
            i = first + simd.get(listed, place)
            target = -2 - simd.get(answers, i)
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
            limit = reach(simd.least(least), simd.total(row), d)  # the sum bounds the length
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
