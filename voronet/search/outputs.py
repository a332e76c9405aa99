"""What a codebook says of users' rows beyond their labels: probabilities, distances, neighbours."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.validation import FLOAT64
from voronet.search import costs
from voronet.search.base_points import Neighbours
from voronet.search.batches import Labeller
from voronet.search.by_class import ClassSearch
from voronet.search.searcher import Searcher

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook


class Outputs:
    """`searcher` and `labeller` are those that give the codebook's labels."""

    def __init__(self, book: "Codebook", searcher: Searcher, labeller: Labeller) -> None:
        self._book = book
        self._metric = book.embedding.metric
        self._searcher = searcher
        self._labeller = labeller

    def probabilities(self, X: Any, n_jobs: int | None) -> np.ndarray:
        table, dtype = self._labeller.as_table(X)
        vote = self._book.vote
        shares = np.zeros((len(table), len(self._book.classes)))
        if vote.n_neighbors > 1:
            write = self._searcher.share_writer(len(table), dtype)
            cycles = max(self._searcher.cycles, costs.SHARES_ROW)
            self._labeller.in_pieces(
                table, n_jobs, cycles, lambda rows, at: write(rows, shares[at])
            )
            return shares
        self._searcher.expect(len(table), dtype)
        measure = vote.calibration and self._by_class.measurer(len(table))

        def work(rows: np.ndarray, part: slice) -> np.ndarray:
            codes = np.empty(len(rows), np.int64)
            if not self._searcher.fill(rows, codes):
                return codes
            known = np.flatnonzero(codes < shares.shape[1])
            own = known, codes[known]
            if vote.calibration and measure:
                shares[part][known] = vote.calibration.probabilities(measure(rows[known]))
                _make_largest(shares[part], *own)
            else:
                shares[part][own] = 1
            return codes

        cycles = self._by_class.cycles if measure else self._searcher.cycles
        self._labeller.in_pieces(table, n_jobs, cycles, work)
        return shares

    @cached_property
    def _by_class(self) -> ClassSearch:
        return ClassSearch(self._book)

    def class_distances(self, X: Any, n_jobs: int | None) -> np.ndarray:
        self._book.require_interior("class_distances")
        table, _ = self._labeller.as_table(X)
        distances = np.empty((len(table), len(self._book.classes)))
        measure = self._by_class.measurer(len(table))

        def work(rows: np.ndarray, part: slice) -> np.ndarray:
            distances[part] = self._metric.reported(measure(rows))
            return np.where(np.isfinite(rows).all(axis=1), 0, -1)

        self._labeller.in_pieces(table, n_jobs, self._by_class.cycles, work)
        return distances

    def neighbours(
        self, X: Any, k: int | None, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        book = self._book
        book.require_interior("kneighbors")
        k = book.vote.n_neighbors if k is None else k
        book.require_neighbours(k)
        table, dtype = self._labeller.as_table(X)
        searcher = self._searcher.for_neighbours(k)
        write = searcher.neighbour_writer(len(table), dtype)
        found = Neighbours(np.empty((len(table), k), FLOAT64), np.empty((len(table), k), np.int64))

        def work(rows: np.ndarray, part: slice) -> np.ndarray:
            squares, indices = theirs = found.part(part)
            write(rows, theirs)
            nearest = indices[:, 0].copy()
            squares[:] = self._metric.reported(np.sqrt(squares, out=squares))
            if book.table_rows is not None:
                indices[:] = book.table_rows[indices]
            return nearest

        self._labeller.in_pieces(table, n_jobs, max(searcher.cycles, costs.TREE_ROW), work)
        return found.squares, found.indices


def _make_largest(shares: np.ndarray, rows: np.ndarray, codes: np.ndarray) -> None:
    """Give each row's class the largest share, where rounding has left it level or behind."""
    behind = shares.argmax(axis=1)[rows] != codes
    rows, codes = rows[behind], codes[behind]
    shares[rows, codes] = np.nextafter(shares[rows].max(axis=1), 2)
