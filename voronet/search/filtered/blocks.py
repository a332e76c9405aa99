"""The filter's inner loop: one stage of one block, for all the rows queued for it."""

from typing import NamedTuple

import numpy as np

from voronet.search.filtered.index import LANES, UNIT, FilteredScan
from voronet.search.kernels.refine import ZERO
from voronet.support import simd
from voronet.support.jit import has_wide_vectors, inline_no_refcount

_PER_UNIT = np.float32(1 / UNIT**2)
# Rows that go together: enough sums to hide a product's latency, yet all in registers.
_ROWS = 4 if has_wide_vectors() else 2


class RowTile(NamedTuple):
    """Some rows, ready to be compared."""

    pairs: np.ndarray  # (rows, axes / 2) int32: two int16 coordinates each
    residuals: np.ndarray  # (rows, stages): the residual norm of the direction
    limits: np.ndarray  # (rows, 3): -2|q|, and the limits on a point's bound less |q|², a box's
    products: np.ndarray  # (rows, LANES) int32: the sums so far, by place in the queue
    slack: np.float32  # how far rounding may move a cosine


@inline_no_refcount
def lower_bounds(
    index: FilteredScan, tile: RowTile, block: int, stage: int, i: int, sums: simd.Vector
) -> simd.Vector:
    """The least that each of the block's points can be from row `i`, squared and less |q|²."""
    n_stages = len(index.ends)
    at = block * (1 + n_stages) * LANES
    rest = simd.load(index.lengths, at + (1 + stage) * LANES, LANES)
    cosine = simd.fma(rest, simd.get(tile.residuals, i * n_stages + stage), tile.slack)
    cosine = simd.fma(simd.convert(sums, np.float32), _PER_UNIT, cosine)
    size = simd.load(index.lengths, at, LANES)
    return size * simd.fma(cosine, simd.get(tile.limits, 3 * i), size)


@inline_no_refcount
def _keep(
    index: FilteredScan,
    tile: RowTile,
    block: int,
    stage: int,
    queue: np.ndarray,
    n: int,
    i: int,
    sums: simd.Vector,
) -> int:
    """Put row `i` at place `n`, and return 1, if some point may still be its nearest."""
    lower = lower_bounds(index, tile, block, stage, i, sums)
    alive = simd.bits(lower <= simd.get(tile.limits, 3 * i + 1)) != 0
    # Few rows outlast the last stage; before it, a branch could not be predicted.
    if stage + 1 < len(index.ends) or alive:
        simd.store(tile.products, n * LANES, sums)
        simd.put(queue, n, i)
    return int(alive)


@inline_no_refcount
def filter_stage(
    index: FilteredScan, tile: RowTile, block: int, stage: int, queue: np.ndarray, n_due: int
) -> int:
    """Read one more stage, and close up the queue on the rows that some point may still be for."""
    directions = index.directions
    pairs, _, _, products, _ = tile
    width = pairs.shape[1]
    start = index.ends[stage - 1] // 2 if stage else 0
    end = index.ends[stage] // 2
    last = n_due - 1
    n = ZERO
    for p0 in range(0, n_due, _ROWS):
        p1, p2, p3 = min(p0 + 1, last), min(p0 + 2, last), min(p0 + 3, last)
        i0, i1 = np.int64(simd.get(queue, p0)), np.int64(simd.get(queue, p1))
        i2, i3 = np.int64(simd.get(queue, p2)), np.int64(simd.get(queue, p3))
        s0 = s1 = s2 = s3 = simd.splat(np.int32(0), LANES)
        if stage:
            s0, s1 = simd.load(products, p0 * LANES, LANES), simd.load(products, p1 * LANES, LANES)
            s2, s3 = simd.load(products, p2 * LANES, LANES), simd.load(products, p3 * LANES, LANES)
        for j in range(start, end):
            column = simd.load(directions, (block * directions.shape[1] + j) * 2 * LANES, 64)
            s0 = s0 + simd.pair_products(column, simd.get(pairs, i0 * width + j))
            s1 = s1 + simd.pair_products(column, simd.get(pairs, i1 * width + j))
            if _ROWS == 4:
                s2 = s2 + simd.pair_products(column, simd.get(pairs, i2 * width + j))
                s3 = s3 + simd.pair_products(column, simd.get(pairs, i3 * width + j))
        n += _keep(index, tile, block, stage, queue, n, i0, s0)
        if p1 > p0:
            n += _keep(index, tile, block, stage, queue, n, i1, s1)
        if _ROWS == 4 and p2 > p1:
            n += _keep(index, tile, block, stage, queue, n, i2, s2)
        if _ROWS == 4 and p3 > p2:
            n += _keep(index, tile, block, stage, queue, n, i3, s3)
    return n
