"""Where LVQ's prototypes start, and how many each class gets."""

import heapq
from math import isqrt

import numpy as np

from voronet.core.precision import majorities
from voronet.prototypes import maps
from voronet.prototypes.data import Labelled, cell_sums, outlier_cap, right, tempered
from voronet.prototypes.frame import some_rows
from voronet.prototypes.grid import Grid
from voronet.prototypes.tiles import nearest

INITS = ("kmeans", "som", "sample")

_ROWS_PER_CENTRE = 200
_LLOYD_STEPS = 10


def place(data: Labelled, n: int, init: str, rng: np.random.Generator) -> Labelled:
    """`n` prototypes, at least one a class. A class gets no more than it has distinct rows."""
    if init == "som":
        return _from_map(data, n, rng)
    members = data.by_class()
    sizes = np.bincount(data.codes)
    # A first share by size shows which classes are confused; those need the other prototypes.
    counts = share_out(np.sqrt(sizes), np.minimum(sizes, 1), sizes, n // 2)
    sample = data.sample(_ROWS_PER_CENTRE * n, rng)
    missed = sample.codes[~right(sample, _per_class(data, members, counts, init, rng))]
    needs = np.sqrt(np.bincount(missed, minlength=len(sizes)) + sizes / len(data.codes))
    return _per_class(data, members, share_out(needs, counts, sizes, n), init, rng)


def share_out(needs: np.ndarray, counts: np.ndarray, limits: np.ndarray, total: int) -> np.ndarray:
    """Raise `counts` to `total`, each time where the need per prototype is greatest."""
    counts = counts.copy()
    queue = [(-needs[c] / (counts[c] + 0.5), c) for c in np.flatnonzero(counts < limits)]
    heapq.heapify(queue)
    for _ in range(min(total, limits.sum()) - counts.sum()):
        c = heapq.heappop(queue)[1]
        counts[c] += 1
        if counts[c] < limits[c]:
            heapq.heappush(queue, (-needs[c] / (counts[c] + 0.5), c))
    return counts


def _per_class(
    data: Labelled, members: list, counts: np.ndarray, init: str, rng: np.random.Generator
) -> Labelled:
    parts = []
    for own, count in zip(members, counts, strict=True):
        rows = data.points[own[some_rows(len(own), max(2000, _ROWS_PER_CENTRE * count), rng)]]
        if count:
            rows = _seeds(rows, count, rng) if init == "sample" else k_means(rows, count, rng)
        parts.append(rows[:count])
    codes = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
    return Labelled(np.vstack(parts), codes)


def _seeds(rows: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `n` distinct rows, drawn in rounds that favour those far from the ones before."""
    seeds = rows[rng.integers(len(rows), size=1)]
    squares = nearest(rows, seeds)[1][0]
    while len(seeds) < n and squares.any():
        odds = np.minimum(squares, outlier_cap(squares)) / rng.exponential(size=len(rows))
        size = min(n - len(seeds), len(seeds) // 4 + 1, np.count_nonzero(squares))
        drawn = np.unique(rows[np.argsort(-odds)[:size]], axis=0)
        squares = np.minimum(squares, nearest(rows, drawn)[1][0])
        seeds = np.vstack([seeds, drawn])
    return seeds


def k_means(rows: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `n` centres by Lloyd's steps. Unlike in plain k-means, outliers do not draw them."""
    centres = _seeds(rows, n, rng)
    for _ in range(_LLOYD_STEPS if n > 1 else 3):
        (cells,), (squares,) = nearest(rows, centres)
        sums, weights = cell_sums(rows, cells, len(centres), tempered(squares))
        np.divide(sums, weights, out=centres, where=weights > 0, casting="same_kind")
    return centres


def _from_map(data: Labelled, n: int, rng: np.random.Generator) -> Labelled:
    grid = Grid(n // isqrt(n), isqrt(n))
    units = maps.principal_plane(data.points, grid, rng)
    units = maps.organise(data.points, units, grid, rng, sigma=0.3)
    return adopt(data, units, n, rng)


def adopt(data: Labelled, points: np.ndarray, n: int, rng: np.random.Generator) -> Labelled:
    """Label `points` by vote, and make them up to `n` prototypes with one for every class.

    Points that win no row are dropped, and so are the least used if a class needs their place.
    """
    (winners,), _ = nearest(data.points, points)
    kept, codes, _ = majorities(winners, data.codes)
    sizes = np.bincount(data.codes)
    lacking = (sizes > 0) & (np.bincount(codes, minlength=len(sizes)) == 0)
    busiest = np.argsort(-np.bincount(winners)[kept], kind="stable")
    spare = np.ones(len(kept), dtype=bool)
    spare[np.unique(codes[busiest], return_index=True)[1]] = False
    stay = np.sort(busiest[np.argsort(spare, kind="stable")[: n - lacking.sum()]])
    voted = Labelled(points[kept[stay]], codes[stay].astype(np.int32))
    missed = data.take(~right(data, voted))
    if not len(missed.codes):
        return voted
    errors = np.bincount(missed.codes)
    counts = share_out(errors, lacking[: len(errors)].astype(int), errors, n - len(stay))
    return voted.joined(_per_class(missed, missed.by_class(), counts, "kmeans", rng))
