"""Kohonen's self-organising map: the batch map and the online rule, with robust weights."""

import numpy as np

from voronet import progress
from voronet.prototypes import settings
from voronet.prototypes.cells import cell_medians, cell_sums, outlier_cap, robust_weights
from voronet.prototypes.distances import LANES, Tiles, closest, measure, nearest, tiled, untiled
from voronet.prototypes.som.lattice import REACH, Lattice
from voronet.support import simd
from voronet.support.arrays import sample_indices
from voronet.support.jit import kernel
from voronet.support.pca import principal_components


def principal_plane(rows: np.ndarray, lattice: Lattice, rng: np.random.Generator) -> np.ndarray:
    """Units spread over the first two principal components, the first along the longer side."""
    sample = rows[sample_indices(len(rows), 4096, rng)]
    pca = principal_components(sample, 2)
    # An eigenvector's sign is arbitrary, so each is turned towards its furthest row.
    along = (sample - pca.centre) @ pca.axes
    signs = np.where(along.max(axis=0) >= -along.min(axis=0), 1, -1)
    places = lattice.positions()[:, :: 1 if lattice.height >= lattice.width else -1]
    places = (places - places.mean(axis=0)) / places.std(axis=0).clip(min=0.5)
    scores = places[:, : len(pca.deviations)] * pca.deviations * signs
    return (pca.centre + scores @ pca.axes.T).astype(rows.dtype)


def organise(
    rows: np.ndarray,
    units: np.ndarray,
    lattice: Lattice,
    rng: np.random.Generator,
    sigma: float,
    method: str = "batch",
    passes: int = 40,
) -> np.ndarray:
    """Train `units` while the neighbourhood narrows from a third of the map to `sigma`."""
    widest = max(sigma, lattice.height / 3, lattice.width / 3)
    widths = np.geomspace(sigma, widest, passes * 3 // 4 or 1)
    most = max(settings.MAP_LEAST_ROWS, settings.MAP_ROWS_PER_UNIT * len(units))
    rates = np.linspace(1, 0, passes + 1) ** 2 * settings.MAP_FIRST_RATE
    with progress.bar("Training the map", passes) as advance:
        for done in range(passes):
            width = widths[max(0, len(widths) - 1 - done)]
            some = rows if len(rows) <= most else rows[sample_indices(len(rows), most, rng)]
            if method == "online":
                units = online_pass(rng.permutation(some), units, lattice, width, rates[done:][:2])
            else:
                units = batch_pass(some, _parted(units, some, rng), lattice, width)
            advance(1)
    return units


def _parted(units: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`units`, but those that coincide have moved a little towards random rows.

    If one unit wins a whole cluster, a batch pass puts its neighbours on top of it. Left there,
    they would lose every tie and never spread out.
    """
    _, group, sizes = np.unique(units.sum(axis=1), return_inverse=True, return_counts=True)
    twins = np.flatnonzero(sizes[group] > 1)
    units = units.copy()
    units[twins] += 0.01 * (rows[rng.integers(len(rows), size=len(twins))] - units[twins])
    return units


def _winners_and_weights(rows: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Outliers weigh less than 1. Far rows that are half a unit's share are a cluster instead."""
    winners, squares = nearest(rows, units)
    caps = np.full(len(rows), outlier_cap(squares))
    far = squares > caps
    counts = np.bincount(winners[far], minlength=len(units))
    far &= counts[winners] >= max(settings.SMALLEST_CLUSTER, len(rows) / len(units) / 2)
    medians = cell_medians(squares[far], winners[far], len(units))
    caps[far] = settings.OUTLIER_RATIO * medians[winners[far]]
    return winners, robust_weights(squares, caps)


def batch_pass(rows: np.ndarray, units: np.ndarray, lattice: Lattice, sigma: float) -> np.ndarray:
    """Move each unit to the mean of the rows, weighted by how near on the map their winner is."""
    winners, weights = _winners_and_weights(rows, units)
    blurred = lattice.blur(np.hstack(cell_sums(rows, winners, len(units), weights)), sigma)
    sums, totals = blurred[:, :-1], blurred[:, -1:]
    return np.divide(sums, totals, out=units.copy(), where=totals > 1e-200, casting="same_kind")


def online_pass(
    rows: np.ndarray, units: np.ndarray, lattice: Lattice, sigma: float, rates: np.ndarray
) -> np.ndarray:
    """For each row in turn, ``w += rate * exp(-gap² / 2 sigma²) * (x - w)`` for every unit."""
    tiles = tiled(units)
    steps = np.linspace(rates[0], rates[1], len(rows), endpoint=False)
    steps *= _winners_and_weights(rows, units)[1]
    _follow(rows, steps, tiles, lattice.positions() / sigma, np.zeros_like(tiles.squares))
    return untiled(tiles)


@kernel
def _follow(
    rows: np.ndarray, steps: np.ndarray, tiles: Tiles, places: np.ndarray, rates: np.ndarray
) -> None:
    values, codes, squares = tiles
    d = rows.shape[1]
    for row in range(len(rows)):
        measure(values, squares, rows, row)
        winner = closest(squares, codes, 0, True)[0]
        for k in range(len(places)):
            down, across = places[k, 0] - places[winner, 0], places[k, 1] - places[winner, 1]
            near = max(abs(down), abs(across)) < REACH
            rates[k] = steps[row] * np.exp(-0.5 * (down * down + across * across)) if near else 0
        for tile in range(len(values)):
            rate = simd.load(rates, tile * LANES, LANES)
            moved = rate > 0
            if simd.bits(moved):
                for j in range(d):
                    at = (tile * d + j) * LANES
                    w = simd.load(values, at, LANES)
                    simd.store(values, at, simd.where(moved, w + rate * (rows[row, j] - w), w))
