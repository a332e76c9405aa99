"""Kohonen's self-organising map, trained in batches or row by row."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from voronet import progress
from voronet.prototypes.data import OUTLYING, cell_medians, cell_sums, outlier_cap, tempered
from voronet.prototypes.frame import some_rows
from voronet.prototypes.grid import REACH, Grid
from voronet.prototypes.tiles import LANES, Tiles, closest, measure, nearest, tiled, untiled
from voronet.support import simd
from voronet.support.jit import kernel

_ROWS_PER_UNIT = 50  # a pass over a large table samples this many
_LEAST_ROWS = 20_000
_FIRST_RATE = 0.5
_SMALLEST_CLUSTER = 5  # rows


def principal_plane(rows: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """Units spread over the first two principal components, the first along the longer side."""
    sample = rows[some_rows(len(rows), 4096, rng)].astype(float)
    centre = np.median(sample, axis=0)
    sample = (sample - centre) * tempered(np.square(sample - centre).sum(axis=1))[:, None]
    mean = sample.mean(axis=0)
    _, lengths, axes = randomized_svd(sample - mean, min(2, *sample.shape), random_state=0)
    places = grid.positions()[:, :: 1 if grid.height >= grid.width else -1]
    places = (places - places.mean(axis=0)) / places.std(axis=0).clip(min=0.5)
    spread = places[:, : len(axes)] * lengths / np.sqrt(len(sample))
    return (centre + mean + spread @ axes).astype(rows.dtype)


def organise(
    rows: np.ndarray,
    units: np.ndarray,
    grid: Grid,
    rng: np.random.Generator,
    *,
    online: bool = False,
    passes: int = 40,
    sigma: float = 0.9,
) -> np.ndarray:
    """Train `units` while the neighbourhood narrows from a third of the map to `sigma`."""
    widths = np.geomspace(sigma, max(sigma, grid.height / 3, grid.width / 3), passes * 3 // 4 or 1)
    most = max(_LEAST_ROWS, _ROWS_PER_UNIT * len(units))
    rates = np.linspace(1, 0, passes + 1) ** 2 * _FIRST_RATE
    with progress.bar("Training the map", passes) as advance:
        for done in range(passes):
            width = widths[max(0, len(widths) - 1 - done)]
            some = rows if len(rows) <= most else rows[some_rows(len(rows), most, rng)]
            if online:
                units = online_pass(rng.permutation(some), units, grid, width, rates[done:][:2])
            else:
                units = batch_pass(some, _parted(units, some, rng), grid, width)
            advance(1)
    return units


def _parted(units: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`units`, but those that coincide have moved a little towards random rows.

    If one unit wins a whole cluster, a batch pass puts its neighbours on top of it. Left there,
    they would lose every tie and never spread out.
    """
    _, group, sizes = np.unique(units.sum(axis=1), return_inverse=True, return_counts=True)
    twins, units = np.flatnonzero(sizes[group] > 1), units.copy()
    units[twins] += 0.01 * (rows[rng.integers(len(rows), size=len(twins))] - units[twins])
    return units


def _row_weights(winners: np.ndarray, squares: np.ndarray, n: int) -> np.ndarray:
    """1, but less for outliers. Far rows that are half a unit's share are a cluster instead."""
    far = squares > outlier_cap(squares)
    counts = np.bincount(winners[far], minlength=n)
    far &= counts[winners] >= max(_SMALLEST_CLUSTER, len(winners) / n / 2)
    weights, cells = tempered(squares), winners[far]
    caps = OUTLYING * cell_medians(squares[far], cells, n)[cells]
    weights[far] = caps / np.maximum(squares[far], caps)
    return weights


def batch_pass(rows: np.ndarray, units: np.ndarray, grid: Grid, sigma: float) -> np.ndarray:
    """Move each unit to the mean of the rows, weighted by how near on the grid their winner is."""
    (winners,), (squares,) = nearest(rows, units)
    totals = cell_sums(rows, winners, len(units), _row_weights(winners, squares, len(units)))
    blurred = grid.blur(np.hstack(totals), sigma)
    sums, weights = blurred[:, :-1], blurred[:, -1:]
    return np.divide(sums, weights, out=units.copy(), where=weights > 1e-200, casting="same_kind")


def online_pass(
    rows: np.ndarray, units: np.ndarray, grid: Grid, sigma: float, rates: np.ndarray
) -> np.ndarray:
    """For each row in turn, ``w += rate * exp(-gap² / 2 sigma²) * (x - w)`` for every unit."""
    tiles = tiled(units)
    steps = np.linspace(rates[0], rates[1], len(rows), endpoint=False)
    (winners,), (squares,) = nearest(rows, units)
    steps *= _row_weights(winners, squares, len(units))
    _follow(rows, steps, tiles, grid.positions() / sigma, np.zeros_like(tiles.squares))
    return untiled(tiles)


@kernel
def _follow(
    rows: np.ndarray, steps: np.ndarray, tiles: Tiles, places: np.ndarray, pulls: np.ndarray
) -> None:
    values, codes, squares = tiles
    d = rows.shape[1]
    for row in range(len(rows)):
        measure(values, squares, rows, row)
        winner = closest(squares, codes, 0, True)[0]
        for k in range(len(places)):
            down, across = places[k, 0] - places[winner, 0], places[k, 1] - places[winner, 1]
            near = max(abs(down), abs(across)) < REACH
            pulls[k] = steps[row] * np.exp(-0.5 * (down * down + across * across)) if near else 0
        for tile in range(len(values)):
            pull = simd.load(pulls, tile * LANES, LANES)
            moved = pull > 0
            if simd.bits(moved):
                for j in range(d):
                    at = (tile * d + j) * LANES
                    w = simd.load(values, at, LANES)
                    simd.store(values, at, simd.where(moved, w + pull * (rows[row, j] - w), w))
