"""The distance from a row to each class's nearest base point."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.search import brute, costs
from voronet.search.base_points import BasePoints, Neighbours
from voronet.search.engine import Patience
from voronet.search.searcher import Searcher
from voronet.support.arrays import chunks

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook


class ClassSearch:
    """A large class has a search of its own. All points of the others are measured."""

    def __init__(self, book: "Codebook") -> None:
        embedding, points, weights = book.search_space
        base = BasePoints.of(points, book.codes, weights, embedding.metric.power)
        order = np.argsort(book.codes, kind="stable")
        sizes = np.bincount(book.codes)
        starts = sizes.cumsum() - sizes
        self._n_classes = len(book.classes)
        self._large = {}
        for code in np.flatnonzero(sizes > costs.MEASURED_CLASS).tolist():
            own = base.take(order[starts[code] : starts[code] + sizes[code]])
            self._large[code] = Searcher(*own[:2], weights=weights, metric=embedding.metric)
        self._small = base.take(order[sizes[book.codes[order]] <= costs.MEASURED_CLASS])
        small = self._small.points
        self.cycles = (
            small.size + len(small) * costs.MEASURE_POINT + len(self._large) * costs.TREE_ROW
        )
        self._patience = Patience(
            small.size * costs.NUMPY_COORDINATE + len(small) * costs.NUMPY_POINT
        )

    def measurer(self, n_rows: int) -> Callable[[np.ndarray], np.ndarray]:
        """For so many rows to come, the function that gives their distances (rows, classes)."""
        dtype = np.dtype(np.float64)
        writers = {code: each.neighbour_writer(n_rows, dtype) for code, each in self._large.items()}
        measure_small: Callable[..., Any] = _least_squares
        if len(self._small.points) and self._patience.is_spent(n_rows):
            from voronet.search.kernels.by_class import least_squares as measure_small
        return partial(self._measure, measure_small, writers)

    def _measure(
        self, measure_small: Callable[..., Any], writers: dict[int, Any], rows: np.ndarray
    ) -> np.ndarray:
        rows = np.array(rows, np.float64)
        squares = np.full((len(rows), self._n_classes), np.inf)
        if len(self._small.points):
            measure_small(self._small, rows, squares)
        found = Neighbours.empty(len(rows), 1)
        for code, write in writers.items():
            write(rows, found)
            squares[:, code] = found.squares[:, 0]
        return np.sqrt(squares, out=squares)


@np.errstate(all="ignore")
def _least_squares(base: BasePoints, rows: np.ndarray, squares: np.ndarray) -> None:
    """The points stand in the order of their classes."""
    codes, starts = np.unique(base.codes, return_index=True)
    for part in chunks(len(rows), base.points.size):
        squares[part, codes] = np.minimum.reduceat(
            brute.squares_of(base, rows[part]), starts, axis=1
        )
