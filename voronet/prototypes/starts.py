"""Where LVQ's prototypes start: k-means++ and Lloyd's steps, with Sainte-Laguë apportionment."""

import heapq
from math import isqrt

import numpy as np

from voronet.core.precision import majorities
from voronet.prototypes.cells import by_cell, cell_sums, outlier_cap, robust_weights, subsample
from voronet.prototypes.distances import correct, nearest
from voronet.prototypes.settings import LLOYD_STEPS, ROWS_PER_CENTRE
from voronet.prototypes.som.lattice import Lattice
from voronet.prototypes.som.training import organise, principal_plane
from voronet.support.arrays import LabelledRows, sample_indices


def place(data: LabelledRows, n: int, init: str, rng: np.random.Generator) -> LabelledRows:
    """`n` prototypes, at least one a class. A class gets no more than it has distinct rows."""
    if init == "som":
        lattice = Lattice(n // isqrt(n), isqrt(n))
        units = principal_plane(data.rows, lattice, rng)
        return adopt(data, organise(data.rows, units, lattice, rng, sigma=0.3), n, rng)
    sizes = np.bincount(data.codes)
    # A first share by size shows which classes are confused; those need the other prototypes.
    counts = _apportion(np.sqrt(sizes), np.minimum(sizes, 1), sizes, n // 2)
    sample = subsample(data, ROWS_PER_CENTRE * n, rng)
    missed = sample.codes[~correct(sample, _per_class(data, counts, init, rng))]
    needs = np.sqrt(np.bincount(missed, minlength=len(sizes)) + sizes / len(data.codes))
    return _per_class(data, _apportion(needs, counts, sizes, n), init, rng)


def adopt(data: LabelledRows, points: np.ndarray, n: int, rng: np.random.Generator) -> LabelledRows:
    """Label `points` by vote, and make them up to `n` prototypes with one for every class.

    Points that win no row are dropped, and so are the least used if a class needs their place.
    """
    winners, _ = nearest(data.rows, points)
    kept, codes, _ = majorities(winners, data.codes)
    sizes = np.bincount(data.codes)
    lacking = (sizes > 0) & (np.bincount(codes, minlength=len(sizes)) == 0)
    busiest = np.argsort(-np.bincount(winners)[kept], kind="stable")
    spare = np.ones(len(kept), dtype=bool)
    spare[np.unique(codes[busiest], return_index=True)[1]] = False
    stay = np.sort(busiest[np.argsort(spare, kind="stable")[: n - lacking.sum()]])
    voted = LabelledRows(points[kept[stay]], codes[stay].astype(np.int32))
    missed = data.take(~correct(data, voted))
    if not len(missed.codes):
        return voted
    errors = np.bincount(missed.codes)
    counts = _apportion(errors, lacking[: len(errors)].astype(int), errors, n - len(stay))
    return voted.joined(_per_class(missed, counts, "kmeans", rng))


def _apportion(needs: np.ndarray, counts: np.ndarray, limits: np.ndarray, total: int) -> np.ndarray:
    """Sainte-Laguë: raise `counts` to `total`, always where need / (count + 1/2) is greatest."""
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
    data: LabelledRows, counts: np.ndarray, init: str, rng: np.random.Generator
) -> LabelledRows:
    members = np.split(by_cell(data.codes), np.bincount(data.codes).cumsum()[:-1])
    choose = _k_means_plus_plus if init == "sample" else _k_means
    parts = []
    for own, count in zip(members, counts, strict=True):
        rows = data.rows[own[sample_indices(len(own), max(2000, ROWS_PER_CENTRE * count), rng)]]
        parts.append(choose(rows, count, rng) if count else rows[:0])
    codes = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part) for part in parts])
    return LabelledRows(np.vstack(parts), codes)


def _k_means_plus_plus(rows: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `n` distinct rows, drawn in rounds by their capped squared distance to earlier ones."""
    seeds = rows[rng.integers(len(rows), size=1)]
    _, squares = nearest(rows, seeds)
    while len(seeds) < n and squares.any():
        odds = np.minimum(squares, outlier_cap(squares)) / rng.exponential(size=len(rows))
        size = min(n - len(seeds), len(seeds) // 4 + 1, np.count_nonzero(squares))
        drawn = np.unique(rows[np.argsort(-odds)[:size]], axis=0)
        squares = np.minimum(squares, nearest(rows, drawn)[1])
        seeds = np.vstack([seeds, drawn])
    return seeds


def _k_means(rows: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `n` centres by Lloyd's steps. Unlike in plain k-means, outliers do not draw them."""
    centres = _k_means_plus_plus(rows, n, rng)
    for _ in range(LLOYD_STEPS if n > 1 else 3):
        cells, squares = nearest(rows, centres)
        weights = robust_weights(squares, outlier_cap(squares))
        sums, totals = cell_sums(rows, cells, len(centres), weights)
        np.divide(sums, totals, out=centres, where=totals > 0, casting="same_kind")
    return centres
