"""Batches to train on: rows jittered along their neighbours, with labels or a teacher's answers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet.core.labels import one_hot
from voronet.integer.inputs import find_bulk
from voronet.search.queries import nearest
from voronet.support.arrays import LabelledRows, sample_indices

_NEIGHBOURS = 8
_NEIGHBOUR_WORK = 4e9  # rows times candidates times features, over all classes
_FEWEST_CANDIDATES = 256
_FAIR_ODDS = 4


class SoftRows(NamedTuple):
    """Inputs (n, d), and a teacher's probabilities (n, classes) for them."""

    rows: np.ndarray
    shares: np.ndarray


class Focus(NamedTuple):
    """How often each row is drawn, as running sums, and its weight in the loss."""

    ends: np.ndarray
    weights: np.ndarray


class Batches(NamedTuple):
    """Labelled int16 inputs, as float32, and what is known around them."""

    rows: np.ndarray
    codes: np.ndarray
    n_classes: int
    neighbours: np.ndarray  # (n, k): near rows of the same class
    taught: SoftRows | None = None
    focus: Focus | None = None

    @staticmethod
    def of(data: LabelledRows, n_classes: int, rng: np.random.Generator) -> "Batches":
        rows = data.rows.astype(np.float32)
        return Batches(rows, data.codes, n_classes, _find_neighbours(rows, data.codes, rng))

    def differences(self, picks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each picked row, the step to one of its neighbours."""
        which = rng.integers(self.neighbours.shape[1], size=len(picks))
        return self.rows[self.neighbours[picks, which]] - self.rows[picks]

    def jittered(
        self, picks: np.ndarray, jitter: float | np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The picked rows, moved at random along the steps to two neighbours each."""
        rows = self.rows[picks]
        for _ in range(2):
            sizes = jitter * rng.standard_normal((len(picks), 1), np.float32)
            rows += sizes * self.differences(picks, rng)
        return rows

    def focused(self, probabilities: Callable[[np.ndarray, int], np.ndarray]) -> "Batches":
        """These batches, drawing more often the rows that a model with `probabilities` gets wrong.

        This is importance sampling. Where errors are rare, most batches would hold none.
        """
        rows, targets = self.taught or (self.rows, one_hot(self.codes, self.n_classes))
        misses = abs(probabilities(rows, self.n_classes) - targets).sum(axis=1, dtype=np.float64)
        sizes = np.sqrt(misses) + 1e-9
        odds = (1 + sizes / sizes.mean()) / 2
        # The weights undo the odds, but only in part for the rarest rows, which gain by it.
        weights = 1 / np.minimum(odds, np.sqrt(_FAIR_ODDS * odds))
        return self._replace(focus=Focus(np.cumsum(odds), weights.astype(np.float32)))

    def draw(self, count: int, jitter: float, rng: np.random.Generator) -> SoftRows:
        """`count` rows with their weighted targets. A teacher's rows are jittered already."""
        if self.focus:
            ends = self.focus.ends
            picks = np.searchsorted(ends, rng.uniform(0, ends[-1], count))
        else:
            picks = rng.integers(len((self.taught or self).rows), size=count)
        if self.taught:
            rows = self.taught.rows[picks].astype(np.float32)
            shares = self.taught.shares[picks]
        else:
            rows = self.jittered(picks, jitter, rng)
            shares = one_hot(self.codes[picks], self.n_classes)
        return SoftRows(rows, shares * self.focus.weights[picks, None] if self.focus else shares)


def _find_neighbours(rows: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Near rows of each row's class, among a sample of it, with features in like units."""
    bulk = find_bulk(rows, 0.01)
    scaled = ((rows - bulk.centre) / np.where(bulk.reach > 0, bulk.reach, 1)).clip(-2, 2)
    most = max(_FEWEST_CANDIDATES, int(_NEIGHBOUR_WORK / rows.size))
    neighbours = np.empty((len(rows), _NEIGHBOURS), np.intp)
    for code in np.unique(codes):
        own = np.flatnonzero(codes == code)
        candidates = own[sample_indices(len(own), most, rng)]
        k = min(_NEIGHBOURS + 1, len(candidates))
        found = nearest(scaled[candidates], scaled[own], k)[1]
        others = found[:, 1:] if k > 1 else found
        neighbours[own] = candidates[others[:, np.arange(_NEIGHBOURS) % others.shape[1]]]
    return neighbours
