"""Looks rows up in the grid. Each step runs over a whole tile, so that no row waits for memory."""

import numpy as np

from voronet.search.indexes import GRID_LANES as LANES
from voronet.search.indexes import GRID_LONGEST, UNANSWERED
from voronet.search.kernels.binding import Held, unpack
from voronet.search.kernels.settle import closer, exact_square, only_within, outcome, reach
from voronet.support import simd
from voronet.support.jit import borrowing, kernel

_TILE = 1024
_CACHED_POINTS = 8000  # more are worth fetching ahead


@borrowing
def _look_up_top(
    d: int,
    count: int,
    ticks: np.ndarray,
    top_bits: np.ndarray,
    depth: int,
    slots: np.ndarray,
) -> None:
    """Each row's slot in the top table, negative if it is outside. A constant `d` vectorises."""
    for i in range(count):
        slot = np.int32(0)
        for j in range(d):
            slot = np.int32(slot << top_bits[j]) | simd.get(ticks, i * d + j) >> depth
        simd.put(slots, i, slot)


@borrowing
def _square(points: np.ndarray, lists: np.ndarray, at: int, row: simd.Vector) -> simd.Vector:
    gap = simd.load(points, np.int64(simd.get(lists, at)) * LANES, LANES) - row
    return gap * gap


@kernel
def classify(held: Held, rows: np.ndarray, answers: np.ndarray) -> float:
    index, sites, codes = unpack(held)
    origin, scale, top_bits, depth, step, entries, lists, points = index
    d, tile = rows.shape[1], min(_TILE, (max(len(rows), 1) + 7) // 8 * 8)
    # The origin and the sides, repeated so that eight rows make d whole vectors.
    room = np.empty(32 * d + tile * (d + 3 + LANES) + GRID_LONGEST, dtype=np.int32)
    frame, top_size = room[: 32 * d].view(np.float64).reshape(2, 8 * d), 1
    for j in range(d):
        top_size <<= top_bits[j]
        for i in range(8):
            frame[0, i * d + j], frame[1, i * d + j] = origin[j], 1 << (top_bits[j] + depth)
    numbers = room[32 * d :]
    ticks, slots = numbers[3 * tile :], numbers[2 * tile :]
    deeper, listed = numbers[tile:], numbers
    squares, scaled = GRID_LONGEST, numbers[tile * (d + 3) :].view(np.float32)
    cycles = len(rows) * 4 * d

    for first in range(0, len(rows), tile):
        count = min(tile, len(rows) - first)
        for i in range(0, count - 7, 8):
            for j in range(0, 8 * d, 8):
                values = simd.convert(simd.load(rows, (first + i) * d + j, 8), np.float64)
                values = (values - simd.load(frame, j, 8)) * scale
                inside = (values >= 0) & (values < simd.load(frame, 8 * d + j, 8))
                simd.store(ticks, i * d + j, simd.convert(simd.where(inside, values, -1), np.int32))
        for i in range(count - count % 8, count):
            for j in range(d):
                value = (rows[first + i, j] - origin[j]) * scale
                ticks[i * d + j] = value if 0 <= value < frame[1, j] else -1
        if d == 2:
            _look_up_top(2, count, ticks, top_bits, depth, slots)
        elif d == 3:
            _look_up_top(3, count, ticks, top_bits, depth, slots)
        else:
            _look_up_top(d, count, ticks, top_bits, depth, slots)
        n_deeper = n_listed = 0
        cold = first < 2 * _TILE  # the index may have left the cache since the last call
        for i in range(count * cold):
            simd.prefetch(entries, max(simd.get(slots, i), 0))
        for i in range(count):
            slot = simd.get(slots, i)
            simd.put(answers, first + i, simd.get(entries, max(slot, 0)) | slot >> 31)
        # Apart from the loop above: a store whose place depends on a load holds up later loads.
        for i in range(0, count - 63, 64):
            due = simd.bits(simd.load(answers, first + i, 64) < UNANSWERED)
            while due:
                simd.put(deeper, n_deeper, i + simd.lowest_bit(due))
                n_deeper, due = n_deeper + 1, due & (due - 1)
        for i in range(count - count % 64, count):
            simd.put(deeper, n_deeper, i)
            n_deeper += simd.get(answers, first + i) < UNANSWERED

        shift = depth
        while n_deeper:
            n_due, n_deeper, shift = n_deeper, 0, shift - step
            for place in range(n_due):
                i = simd.get(deeper, place)
                target = -2 - simd.get(answers, first + i)
                simd.put(deeper, n_deeper, i)
                simd.put(listed, n_listed, i)
                n_deeper += (target >= 0) & (target & 15 == 0)
                n_listed += (target >= 0) & (target & 15 != 0)
            for place in range(n_deeper):
                i = simd.get(deeper, place)
                slot = (-2 - simd.get(answers, first + i)) >> 4
                for j in range(d):
                    slot = slot << step | simd.get(ticks, i * d + j) >> shift & ((1 << step) - 1)
                simd.put(answers, first + i, simd.get(entries, top_size + slot))
            cycles += 5 * d * n_deeper

        for place in range(n_listed):
            i, at = simd.get(listed, place), squares + place * LANES
            simd.prefetch(lists, ((-2 - simd.get(answers, first + i)) >> 4) * LANES)
            simd.store(scaled, at, simd.splat(np.float32(0), LANES))
            for j in range(d):
                simd.put(scaled, at + j, (simd.get(rows, (first + i) * d + j) - origin[j]) * scale)
        for place in range(n_listed * (cold or len(points) > _CACHED_POINTS)):
            start = ((-2 - simd.get(answers, first + simd.get(listed, place))) >> 4) * LANES
            for at in range(start, start + LANES):
                simd.prefetch(points, np.int64(simd.get(lists, at)) * LANES)
                simd.prefetch(codes, simd.get(lists, at))
        for place in range(n_listed):
            i = first + simd.get(listed, place)
            target = -2 - simd.get(answers, i)
            start, size = (target >> 4) * LANES, (target & 15) * LANES
            row = simd.load(scaled, squares + place * LANES, LANES)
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
            cycles += 40 + 3 * size
            if found >= 0:
                simd.put(answers, i, simd.get(codes, simd.get(lists, start + found)))
                continue
            best, code = np.inf, UNANSWERED
            for at in range(size):
                site = simd.get(lists, start + at)
                if scaled[at] <= limit and site < len(sites):
                    square = exact_square(sites, site, rows, i)
                    if closer(square, codes[site], best, code):
                        best, code = square, codes[site]
            answers[i] = code
    return outcome(answers, cycles)
