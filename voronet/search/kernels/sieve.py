"""Filters blocks of sites by lower bounds, and measures exactly the few sites that get through.

With the origin amid the data, |q - p|² = |q|² + |p|(|p| - 2|q| cos). After any stage, cos is at
most the int16 product so far, plus the product of the two unread lengths, plus the rounding. Rows
go through in tiles, each block serving all the rows that need it while it is in the cache.
"""

from typing import Any

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search.indexes import SIEVE_LANES as LANES
from voronet.search.indexes import SIEVE_UNIT, UNANSWERED
from voronet.search.kernels.binding import Held, unpack
from voronet.search.kernels.blocks import Tile, lower_bounds, sift
from voronet.search.kernels.directions import quantise, rotate, rotation_error, to_unit
from voronet.search.kernels.settle import LANE, closer, exact_square, outcome
from voronet.support import simd
from voronet.support.jit import borrowing, inline, kernel

_TILE = 512
_KEEN = 27
_INFINITY, _LARGEST = np.float32(np.inf), np.float32(3e38)
# The three passes: the block with the nearest centre; all blocks but those of the class found
# there; and those too, for the rows that then changed class.
_SEED, _RIVALS, _REST = range(3)


@inline
def _table(room: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A table at the start of `room`, and the room that is left."""
    return room[: rows * columns].reshape(rows, columns), room[rows * columns :]


@borrowing
def _nearest_centre(centres: np.ndarray, leading: np.ndarray, i: int) -> int:
    axes = centres.shape[1]
    least, shelves = simd.splat(_INFINITY, LANES), simd.splat(np.int32(0), LANES)
    for shelf in range(len(centres)):
        squares = simd.splat(np.float32(0), LANES)
        for j in range(axes):
            column = simd.load(centres, (shelf * axes + j) * LANES, LANES)
            squares = simd.add_square(squares, column - simd.get(leading, i * axes + j))
        shelves = simd.where(squares < least, shelf, shelves)
        least = simd.minimum(squares, least)
    blocks = shelves * LANES + simd.load(LANE, 0, LANES)
    return simd.least(simd.where(least == simd.least(least), blocks, 0x7FFFFFFF))


@borrowing
def _boxes_within(boxes: np.ndarray, shelf: int, leading: np.ndarray, i: int, limit: float) -> int:
    axes, squares = boxes.shape[1], simd.splat(np.float32(0), LANES)
    for j in range(axes):
        at = (shelf * axes + j) * 2 * LANES
        low, high = simd.load(boxes, at, LANES), simd.load(boxes, at + LANES, LANES)
        squares = simd.add_square(squares, simd.outside(simd.get(leading, i * axes + j), low, high))
    return simd.bits(squares <= limit)


@borrowing
def _limits(square: float, length: float, d: int, box_error: float) -> tuple[Any, Any]:
    """The bounds beyond which a site, and a box, are surely further than `square`."""
    excess = square - length**2
    margin = 4 * ROUNDOFF32 * abs(excess) + d * 1e-15 * (square + length**2) + 1e-30
    root = np.sqrt(square) * (1 + 32 * ROUNDOFF32) + box_error * length + 1e-15
    return min(excess + margin, _LARGEST), min(root**2, _LARGEST)


@kernel
def classify(held: Held, rows: np.ndarray, answers: np.ndarray) -> float:
    index, sites, codes = unpack(held)
    origin, scale, basis, ends, _, _, members, boxes, centres, classes = index
    d, axes, n_stages = rows.shape[1], boxes.shape[1], len(ends)
    tile, k = min(_TILE, (max(len(rows), 1) + 3) // 4 * 4), (ends[-1] + 15) // 16 * 16
    error, box_error = rotation_error(basis, d, k), rotation_error(basis, d, axes)
    slack = np.float32(1.02 * (error + np.sqrt(k) / SIEVE_UNIT) + 64 * ROUNDOFF32)

    # Two allocations serve for all, since each costs as much as a block does.
    reals = np.zeros(tile * (max(d, k) + k + axes + n_stages + 7), dtype=np.float32)
    length, best = reals[: 2 * tile].view(np.float64), reals[2 * tile : 4 * tile].view(np.float64)
    units, reals = _table(reals[4 * tile :], tile, max(d, k))
    rotated, reals = _table(reals, tile, k)
    rotated = rotated if len(basis) else units
    leading, reals = _table(reals, tile, axes)
    unread, reals = _table(reals, tile, n_stages)
    limits, reals = _table(reals, tile, 3)
    numbers = np.empty(tile * (2 * LANES + k // 2 + 3) + 3 * LANES, dtype=np.int32)
    products, numbers = _table(numbers[-np.int64(numbers.ctypes.data) % 64 // 4 :], tile, LANES)
    queues, numbers = _table(numbers, LANES, tile)
    whole = numbers[: tile * k // 2].view(np.int16)
    pairs, numbers = _table(numbers, tile, k // 2)
    some = Tile(pairs, unread, limits, products, slack)
    seed, seed_class, queued = numbers[:tile], numbers[tile : 2 * tile], numbers[2 * tile :]
    keen = queued[LANES:]  # rows that want so many of a shelf's blocks that they get them all
    cycles = len(rows) * (300 + 2 * d + len(basis) * d * 1.2 + len(centres) * (20 + 4 * axes))

    for first in range(0, len(rows), tile):
        count = min(tile, len(rows) - first)
        for i in range(count):
            length[i] = to_unit(rows, first + i, origin, scale, units[i])
        rotate(units, count, basis, rotated)
        for i in range(count):
            quantise(rotated, i, ends, error, whole, unread)
            for j in range(axes):
                leading[i, j] = rotated[i, j] * length[i]
            seed[i] = _nearest_centre(centres, leading, i)
            limits[i, 0], limits[i, 1] = -2 * length[i], _LARGEST
            best[i], answers[first + i] = np.inf, UNANSWERED

        for step in range(3 * len(boxes)):
            phase, shelf = divmod(step, len(boxes))
            if step == len(boxes):
                for i in range(count):
                    seed_class[i] = answers[first + i]
            simd.store(queued, 0, simd.splat(np.int32(0), LANES))
            kinds, n_keen = simd.load(classes, shelf * LANES, LANES), 0
            for i in range(count):
                due = (seed[i] // LANES == shelf) << (seed[i] & (LANES - 1))
                if phase != _SEED:
                    own = simd.bits(kinds == seed_class[i])
                    if phase == _RIVALS:
                        due = ~due & ~own & ((1 << LANES) - 1)
                    else:
                        due = ~due & own if answers[first + i] != seed_class[i] else 0
                    if due and length[i] >= 0:
                        due &= _boxes_within(boxes, shelf, leading, i, limits[i, 2])
                        cycles += 20 + 6 * axes
                        if simd.count_bits(due) > _KEEN:
                            keen[n_keen], due = i, 0
                            n_keen += 1
                while due and length[i] >= 0:
                    lane, due = simd.lowest_bit(due), due & (due - 1)
                    simd.put(queues, lane * tile + simd.get(queued, lane), i)
                    simd.put(queued, lane, simd.get(queued, lane) + 1)

            wanted = simd.bits(simd.load(queued, 0, LANES) > 0)
            if n_keen:
                wanted = (1 << min(LANES, len(members) - shelf * LANES)) - 1
            while wanted:
                lane, wanted = simd.lowest_bit(wanted), wanted & (wanted - 1)
                block, queue, n_left = shelf * LANES + lane, lane * tile, np.int64(queued[lane])
                for place in range(n_keen):
                    simd.put(queues, queue + n_left + place, simd.get(keen, place))
                n_left += n_keen
                stage, waiting = 0, queues[lane]
                while n_left and stage < n_stages:
                    cycles += n_left * (20 + ends[stage] - (ends[stage - 1] if stage else 0))
                    n_left, stage = sift(index, some, block, stage, waiting, n_left), stage + 1
                for place in range(n_left):
                    i = np.int64(waiting[place])  # type: ignore[assignment]
                    sums = simd.load(products, place * LANES, LANES)
                    lower = lower_bounds(index, some, block, n_stages - 1, i, sums)
                    while simd.least(lower) <= limits[i, 1]:
                        slot = simd.lowest_bit(simd.bits(lower == simd.least(lower)))
                        lower = simd.where(simd.load(LANE, 0, LANES) == slot, _INFINITY, lower)
                        site = members[block, slot]
                        square = exact_square(sites, site, rows, first + i)
                        cycles += 120 + d
                        if closer(square, codes[site], best[i], answers[first + i]):
                            best[i], answers[first + i] = square, codes[site]
                            limits[i, 1], limits[i, 2] = _limits(
                                square * scale * scale, length[i], d, box_error
                            )
    return outcome(answers, cycles)
