"""Filter and refine: lower bounds rule blocks of points out, and the rest are measured exactly.

With the origin amid the data, |q - p|² = |q|² + |p|(|p| - 2|q| cos). After any stage, cos is at
most the int16 product so far, plus the product of the two residual norms, plus the rounding. Rows
go through in tiles, each block serving all the rows that need it while it is in the cache.
"""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search import costs
from voronet.search.base_points import NONE_EXCLUDED, BasePoints, Neighbours
from voronet.search.filtered import tiles
from voronet.search.filtered.blocks import RowTile, filter_stage, lower_bounds
from voronet.search.filtered.index import LANES, FilteredScan
from voronet.search.filtered.tiles import TileState
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import (
    INFINITY,
    LANE,
    NO_POINT,
    ZERO,
    is_padding,
    last_square,
    offer,
    outcome,
)
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

# The passes: the block with the nearest centre; the others, but for one class's; and, for labels,
# that class's too, for the rows that have left it.
_SEED, _OTHERS, _REST = range(3)
_ALL = (1 << LANES) - 1


@inline_no_refcount
def _search_group(
    index: FilteredScan,
    base: BasePoints,
    tile: RowTile,
    state: TileState,
    group: int,
    phase: int,
    rows: np.ndarray,
    excluded: np.ndarray,
    found: Neighbours,
) -> int:
    """Offer the tile's `rows` the points of a group that pass the filter. Returns the cycles."""
    length, _, _, _, _, seed, queues, queued = state
    cycles = 0
    wanted = tiles.wanted_blocks(queued, len(index.members), group)
    while wanted:
        lane = simd.lowest_bit(wanted)
        wanted &= wanted - 1
        block = group * LANES + lane
        queue = queues[lane]
        n_left = tiles.add_dense_rows(queues, queued, lane)
        stage = read = ZERO
        while n_left and stage < len(index.ends):
            end = simd.get(index.ends, stage)
            cycles += n_left * (costs.FILTER_STEP + end - read)
            n_left = filter_stage(index, tile, block, stage, queue, n_left)
            read = end
            stage += 1
        for place in range(n_left):
            i = np.int64(simd.get(queue, place))
            if phase != _SEED and block == simd.get(seed, i):
                continue  # a row that goes to all of a group's blocks meets its seed again
            sums = simd.load(tile.products, place * LANES, LANES)
            lower = lower_bounds(index, tile, block, len(index.ends) - 1, i, sums)
            while simd.least(lower) <= simd.get(tile.limits, 3 * i + 1):
                slot = simd.lowest_bit(simd.bits(lower == simd.least(lower)))
                lower = simd.where(simd.load(LANE, 0, LANES) == slot, INFINITY, lower)
                point = np.int64(simd.get(index.members, block * LANES + slot))
                is_excluded = simd.get(base.codes, point) == simd.get(excluded, i)
                if is_excluded or is_padding(index.members, block, slot):
                    continue
                cycles += costs.FILTER_REFINE + rows.shape[1]
                if offer(base, point, rows, i, found):
                    tiles.tighten(index, tile, i, last_square(found, i, index.scale), length[i])
    return cycles


@inline_no_refcount
def _seed_bit(seed: np.ndarray, i: int, group: int) -> int:
    """The bit of the row's seed among the blocks of a group, or 0 if it is in another."""
    block = simd.get(seed, i)
    return 1 << (block & (LANES - 1)) if block // LANES == group else 0


@inline_no_refcount
def _class_of(codes: np.ndarray, indices: np.ndarray, i: int) -> int:
    point = simd.get(indices, i)
    return NO_CLASS if point < 0 else simd.get(codes, point)


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    """Passes over the blocks of the seed's class, unless a rival turns out to be nearer."""
    index, base = unpack(bound)
    boxes = index.boxes
    tile, state = tiles.allocate(index, len(rows))
    length, _, _, _, leading, seed, queues, queued = state
    size = len(length)
    room = np.empty((4, size, 1), dtype=np.int64)
    seed_class, excluded, leaders = room[0], room[1], room[2]
    found = Neighbours(room[3].view(np.float64), leaders)
    cycles = 0.0
    for first in range(0, len(rows), size):
        some = rows[first : first + size]
        cycles += tiles.load_rows(index, base.weights, some, tile, state)
        for i in range(len(some)):
            simd.put(excluded, i, NONE_EXCLUDED)
            simd.put(leaders, i, NO_POINT)
            simd.put(found.squares, i, np.inf)
        for step in range(3 * len(boxes)):
            phase, group = divmod(step, len(boxes))
            if step == len(boxes):
                for i in range(len(some)):
                    simd.put(seed_class, i, _class_of(base.codes, leaders, i))
            tiles.clear_queues(queued)
            kinds = simd.load(index.classes, group * LANES, LANES)
            for i in range(len(some)):
                due = _seed_bit(seed, i, group)
                if phase != _SEED:
                    own = simd.bits(kinds == simd.get(seed_class, i))
                    if phase == _OTHERS:
                        due = ~due & ~own & _ALL
                    else:
                        has_left = _class_of(base.codes, leaders, i) != simd.get(seed_class, i)
                        due = ~due & own if has_left else 0
                    if due:
                        due &= tiles.boxes_within(boxes, group, leading, i, tile.limits[i, 2])
                        cycles += costs.FILTER_STEP + costs.FILTER_BOX_AXIS * boxes.shape[1]
                if due and length[i] >= 0:
                    tiles.enqueue(queues, queued, i, due)
            cycles += _search_group(index, base, tile, state, group, phase, some, excluded, found)
        for i in range(len(some)):
            answers[first + i] = _class_of(base.codes, leaders, i)
    return outcome(answers, cycles)


@kernel
def nearest(
    bound: BoundArguments, rows: np.ndarray, excluded: np.ndarray, found: Neighbours
) -> float:
    index, base = unpack(bound)
    boxes = index.boxes
    tile, state = tiles.allocate(index, len(rows))
    length, _, _, _, leading, seed, queues, queued = state
    cycles = 0.0
    for first in range(0, len(rows), len(length)):
        part = slice(first, first + len(length))
        some, skipped = rows[part], excluded[part]
        theirs = Neighbours(found.squares[part], found.indices[part])
        cycles += tiles.load_rows(index, base.weights, some, tile, state)
        for step in range(2 * len(boxes)):
            phase, group = divmod(step, len(boxes))
            tiles.clear_queues(queued)
            kinds = simd.load(index.classes, group * LANES, LANES)
            for i in range(len(some)):
                due = _seed_bit(seed, i, group)
                if phase != _SEED:
                    due = ~due & simd.bits(kinds != skipped[i])
                    due &= tiles.boxes_within(boxes, group, leading, i, tile.limits[i, 2])
                    cycles += costs.FILTER_STEP + costs.FILTER_BOX_AXIS * boxes.shape[1]
                if length[i] >= 0:
                    tiles.enqueue(queues, queued, i, due)
            cycles += _search_group(index, base, tile, state, group, phase, some, skipped, theirs)
    return cycles
