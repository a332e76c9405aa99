"""Filter and refine: lower bounds rule blocks of points out, and the rest are measured exactly.

With the origin amid the data, |q - p|² = |q|² + |p|(|p| - 2|q| cos). After any stage, cos is at
most the int16 product so far, plus the product of the two residual norms, plus the rounding. Rows
go through in tiles, each block serving all the rows that need it while it is in the cache.
"""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search import costs
from voronet.search.base_points import NONE_EXCLUDED, BasePoints, Neighbours, VoteQuery
from voronet.search.filtered import tiles
from voronet.search.filtered.blocks import RowTile, filter_stage, lower_bounds
from voronet.search.filtered.index import LANES, FilteredScan
from voronet.search.filtered.tiles import TileState
from voronet.search.kernels import selection
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import (
    INFINITY,
    LANE,
    ZERO,
    is_padding,
    last_square,
    offer,
    outcome,
)
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

# The passes: the block with the nearest centre; the others, but for the leading class's; and
# that class's too, for the rows at which it lacks the quorum.
_SEED, _OTHERS, _REST = range(3)
_CARRIED = NONE_EXCLUDED - 1  # less a class that has the quorum, this is the class of no block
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
    skipped: np.ndarray,
    excludes: bool,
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
            # A row that went to all of a group's blocks meets each in its own pass alone.
            is_put_off = simd.get(index.classes, block) == simd.get(skipped, i)
            is_seed = block == simd.get(seed, i)
            if phase != _SEED and (is_seed or is_put_off != (phase == _REST)):
                continue
            sums = simd.load(tile.products, place * LANES, LANES)
            lower = lower_bounds(index, tile, block, len(index.ends) - 1, i, sums)
            while simd.least(lower) <= simd.get(tile.limits, 3 * i + 1):
                slot = simd.lowest_bit(simd.bits(lower == simd.least(lower)))
                lower = simd.where(simd.load(LANE, 0, LANES) == slot, INFINITY, lower)
                point = np.int64(simd.get(index.members, block * LANES + slot))
                if is_padding(index.members, block, slot):
                    continue
                if excludes and simd.get(base.codes, point) == simd.get(skipped, i):
                    continue
                cycles += costs.FILTER_REFINE + rows.shape[1]
                if offer(base, point, rows, i, found, i, found.indices.shape[1]):
                    tiles.tighten(index, tile, i, last_square(found, i, index.scale), length[i])
    return cycles


@inline_no_refcount
def _seed_bit(seed: np.ndarray, i: int, group: int) -> int:
    """The bit of the row's seed among the blocks of a group, or 0 if it is in another."""
    block = simd.get(seed, i)
    return 1 << (block & (LANES - 1)) if block // LANES == group else 0


@inline_no_refcount
def _has_quorum(query: VoteQuery, codes: np.ndarray, voters: Neighbours, i: int, code: int) -> bool:
    votes = 0
    for at in range(i * query.k, (i + 1) * query.k):
        point = simd.get(voters.indices, at)
        votes += point >= 0 and simd.get(codes, point) == code
    return votes >= query.quorum


@kernel
def nearest(
    bound: BoundArguments,
    shares: np.ndarray | None,
    found: Neighbours | None,
    excluded: np.ndarray | None,
    rows: np.ndarray,
    answers: np.ndarray,
) -> float:
    """Puts off the blocks of the seed's class, since they can only add to its votes."""
    index, base, query = unpack(bound)
    boxes = index.boxes
    tile, state = tiles.allocate(index, len(rows))
    length, _, _, _, leading, seed, queues, queued = state
    size = len(length)
    room = selection.allocate(query, size)
    voters = room.voters
    excludes = excluded is not None
    may_stop = query.quorum <= query.k
    cycles = 0.0
    for first in range(0, len(rows), size):
        some = rows[first : first + size]
        skipped = answers[first : first + size]  # the class put off, until the answer is known
        cycles += tiles.load_rows(index, base.weights, some, tile, state)
        for i in range(len(some)):
            selection.forget(voters, i)
            skipped[i] = NONE_EXCLUDED
            if excluded is not None:
                skipped[i] = excluded[first + i]
        for step in range((3 if may_stop else 2) * len(boxes)):
            phase, group = divmod(step, len(boxes))
            for i in range(len(some) if may_stop and phase and not group else 0):
                leader = simd.get(voters.indices, i * query.k)
                if phase == _OTHERS and leader >= 0:
                    skipped[i] = simd.get(base.codes, leader)
                elif phase == _REST and _has_quorum(query, base.codes, voters, i, skipped[i]):
                    skipped[i] = _CARRIED - skipped[i]
            tiles.clear_queues(queued)
            kinds = simd.load(index.classes, group * LANES, LANES)
            for i in range(len(some)):
                due = _seed_bit(seed, i, group)
                if phase != _SEED:
                    own = simd.bits(kinds == simd.get(skipped, i))
                    due = ~due & (own if phase == _REST else ~own & _ALL)
                    if due:
                        due &= tiles.boxes_within(boxes, group, leading, i, tile.limits[i, 2])
                        cycles += costs.FILTER_STEP + costs.FILTER_BOX_AXIS * boxes.shape[1]
                if due and length[i] >= 0:
                    tiles.enqueue(queues, queued, i, due)
            cycles += _search_group(
                index, base, tile, state, group, phase, some, skipped, excludes, voters
            )
        for i in range(len(some)):
            if length[i] < 0:
                code = np.int64(NO_CLASS)
            elif skipped[i] <= _CARRIED:
                code = selection.carry(query, _CARRIED - skipped[i], shares, first + i)
            else:
                code = selection.conclude(query, base.codes, room, i, shares, found, first + i)
            answers[first + i] = code
    return outcome(answers, cycles)
