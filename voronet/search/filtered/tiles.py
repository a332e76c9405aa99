"""A tile of rows on its way through the filter: the steps that all queries share."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search import costs
from voronet.search.filtered.blocks import RowTile
from voronet.search.filtered.directions import quantise, rotate, rotation_error, to_unit
from voronet.search.filtered.index import LANES, UNIT, FilteredScan
from voronet.search.kernels.refine import INFINITY, LANE, LARGEST
from voronet.support import simd
from voronet.support.jit import inline, inline_no_refcount

_TILE = 512
_DENSE = 27  # a row that is due at more of a group's blocks goes to all, which spares queueing it


class TileState(NamedTuple):
    """What a search knows of a tile's rows, beside the `RowTile` that the inner loop reads."""

    length: np.ndarray  # (rows,) float64; -1 for a row that is given up
    units: np.ndarray  # (rows, d or more): directions
    rotated: np.ndarray  # (rows, k): those along the index's axes
    whole: np.ndarray  # the tile's `pairs`, as int16
    leading: np.ndarray  # (rows, box axes)
    seed: np.ndarray  # (rows,): the block with the nearest centre
    queues: np.ndarray  # (LANES + 1, rows): the rows due at each block of a group, then at all
    queued: np.ndarray  # (LANES + 1,): how many those are


@inline
def _table(room: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """A table at the start of `room`, and the room that is left."""
    return room[: rows * columns].reshape(rows, columns), room[rows * columns :]


@inline
def allocate(index: FilteredScan, n_rows: int) -> tuple[RowTile, TileState]:
    """Room for a tile. Two allocations serve for all, since each costs as much as a block does."""
    d = len(index.origin)
    axes = index.boxes.shape[1]
    size = min(_TILE, (max(n_rows, 1) + 3) // 4 * 4)
    k = (index.ends[-1] + 15) // 16 * 16
    reals = np.zeros(size * (max(d, k) + k + axes + len(index.ends) + 5), dtype=np.float32)
    length = reals[: 2 * size].view(np.float64)
    units, reals = _table(reals[2 * size :], size, max(d, k))
    rotated, reals = _table(reals, size, k)
    leading, reals = _table(reals, size, axes)
    residuals, reals = _table(reals, size, len(index.ends))
    limits, reals = _table(reals, size, 3)
    numbers = np.empty(size * (2 * LANES + k // 2 + 2) + 3 * LANES, dtype=np.int32)
    products, numbers = _table(numbers[-np.int64(numbers.ctypes.data) % 64 // 4 :], size, LANES)
    queues, numbers = _table(numbers, LANES + 1, size)
    whole = numbers[: size * k // 2].view(np.int16)
    pairs, numbers = _table(numbers, size, k // 2)
    error = rotation_error(index.basis, d, k) + np.sqrt(k) / UNIT
    tile = RowTile(pairs, residuals, limits, products, np.float32(1.02 * error + 64 * ROUNDOFF32))
    rotated = rotated if len(index.basis) else units
    seed, queued = numbers[:size], numbers[size:]
    return tile, TileState(length, units, rotated, whole, leading, seed, queues, queued)


@inline_no_refcount
def _nearest_centre(centres: np.ndarray, leading: np.ndarray, i: int) -> int:
    axes = centres.shape[1]
    least = simd.splat(INFINITY, LANES)
    groups = simd.splat(np.int32(0), LANES)
    for group in range(len(centres)):
        squares = simd.splat(np.float32(0), LANES)
        for j in range(axes):
            column = simd.load(centres, (group * axes + j) * LANES, LANES)
            squares = simd.add_square(squares, column - simd.get(leading, i * axes + j))
        groups = simd.where(squares < least, group, groups)
        least = simd.minimum(squares, least)
    blocks = groups * LANES + simd.load(LANE, 0, LANES)
    return simd.least(simd.where(least == simd.least(least), blocks, 0x7FFFFFFF))


@inline_no_refcount
def boxes_within(boxes: np.ndarray, group: int, leading: np.ndarray, i: int, limit: float) -> int:
    """A bit for each block of the group whose box is within `limit` of row `i`."""
    axes = boxes.shape[1]
    squares = simd.splat(np.float32(0), LANES)
    for j in range(axes):
        at = (group * axes + j) * 2 * LANES
        low, high = simd.load(boxes, at, LANES), simd.load(boxes, at + LANES, LANES)
        squares = simd.add_square(squares, simd.outside(simd.get(leading, i * axes + j), low, high))
    return simd.bits(squares <= limit)


@inline_no_refcount
def load_rows(
    index: FilteredScan,
    weights: np.ndarray,
    rows: np.ndarray,
    tile: RowTile,
    state: TileState,
) -> float:
    """Start a tile with these `rows`. Returns the cycles spent."""
    length, units, rotated, whole, leading, seed, _, _ = state
    d = rows.shape[1]
    axes = leading.shape[1]
    count = len(rows)
    for i in range(count):
        length[i] = to_unit(rows, i, index.origin, weights, index.scale, units[i])
    rotate(units, count, index.basis, rotated)
    error = rotation_error(index.basis, d, 2 * tile.pairs.shape[1])
    for i in range(count):
        quantise(rotated, i, index.ends, error, whole, tile.residuals)
        for j in range(axes):
            leading[i, j] = rotated[i, j] * length[i]
        seed[i] = _nearest_centre(index.centres, leading, i)
        tile.limits[i, 0] = -2 * length[i]
        tile.limits[i, 1] = tile.limits[i, 2] = LARGEST
    rotation = len(index.basis) * d * costs.FILTER_ROTATION
    centres = len(index.centres) * (costs.FILTER_STEP + costs.FILTER_CENTRE_AXIS * axes)
    return count * (costs.FILTER_ROW + 2 * d + rotation + centres)


@inline_no_refcount
def tighten(index: FilteredScan, tile: RowTile, i: int, square: float, length: float) -> None:
    """Set the bounds beyond which a point, and a box, are surely further than `square`."""
    d = len(index.origin)
    excess = square - length**2
    margin = 4 * ROUNDOFF32 * abs(excess) + d * 1e-15 * (square + length**2) + 1e-30
    box_error = rotation_error(index.basis, d, index.boxes.shape[1])
    root = np.sqrt(square) * (1 + 32 * ROUNDOFF32) + box_error * length + 1e-15
    simd.put(tile.limits, 3 * i + 1, min(excess + margin, LARGEST))
    simd.put(tile.limits, 3 * i + 2, min(root**2, LARGEST))


@inline_no_refcount
def clear_queues(queued: np.ndarray) -> None:
    simd.store(queued, 0, simd.splat(np.int32(0), LANES))
    simd.put(queued, LANES, 0)


@inline_no_refcount
def enqueue(queues: np.ndarray, queued: np.ndarray, i: int, due: int) -> None:
    """Queue row `i` at the blocks whose bits are set in `due`."""
    if simd.count_bits(due) > _DENSE:
        due = 1 << LANES
    while due:
        lane = simd.lowest_bit(due)
        due &= due - 1
        simd.put(queues, lane * queues.shape[1] + simd.get(queued, lane), i)
        simd.put(queued, lane, simd.get(queued, lane) + 1)


@inline_no_refcount
def wanted_blocks(queued: np.ndarray, n_blocks: int, group: int) -> int:
    """A bit for each block of the group at which some row is due."""
    if simd.get(queued, LANES):
        return (1 << min(LANES, n_blocks - group * LANES)) - 1
    return simd.bits(simd.load(queued, 0, LANES) > 0)


@inline_no_refcount
def add_dense_rows(queues: np.ndarray, queued: np.ndarray, lane: int) -> int:
    """Add to one block's queue the rows that are due at all blocks. Returns its length."""
    size = queues.shape[1]
    n_own = simd.get(queued, lane)
    n_dense = simd.get(queued, LANES)
    for place in range(n_dense):
        simd.put(queues, lane * size + n_own + place, simd.get(queues, LANES * size + place))
    return n_own + n_dense
