"""The nearest base points of rows, and the nearest one's class."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search import brute, costs, layout
from voronet.search.base_points import NONE_EXCLUDED, BasePoints, Neighbours
from voronet.search.engine import Engine, Stage
from voronet.search.indexes import GeneralIndex, Plan, aligned
from voronet.support.arrays import chunks, thinned

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook


_COPIED_VALUES = 1 << 20


class Searcher(Engine):
    """Searches `points` (n, d), whose class indices are `codes` (n,).

    A distance is ``|(row - point) * weights|``, and an exact tie goes to the first class. The
    indexes are built when first needed, unless a `plan` that was made for the same points is
    given. They are tuned for rows like the points, and like a `sample` if there is one.
    """

    def __init__(
        self,
        points: np.ndarray,
        codes: np.ndarray,
        plan: Plan | None = None,
        sample: np.ndarray | None = None,
        *,
        weights: np.ndarray | None = None,
    ) -> None:
        self.base = BasePoints.of(points, codes, weights)
        n, d = self.base.points.shape
        self.cycles = n * (d * costs.NUMPY_COORDINATE + costs.NUMPY_POINT)
        super().__init__(self.cycles)
        self.plan = plan
        n_rows = n if sample is None else len(sample)
        self._is_worth_storing = plan is not None or n_rows >= costs.STORED_ROWS
        self._sample = None if sample is None else thinned(sample, costs.SAMPLE_ROWS).copy()
        self._neighbour_index: GeneralIndex | None = None

    @staticmethod
    def of(
        book: "Codebook", plan: Plan | None = None, table: np.ndarray | None = None
    ) -> "Searcher":
        """The search in a codebook's `search_space`, tuned for users' rows like the `table`."""
        embedding, points, weights = book.search_space
        sample = None if table is None else embedding.apply(table)
        return Searcher(points, book.codes, plan, sample, weights=weights)

    def make_plan(self) -> Plan:
        """Choose and build the indexes, once."""
        sample = self._sample
        if self.plan is None:
            from voronet.search.planner import make_plan

            self.plan = make_plan(self.base, sample)
            self._sample = None
        return self.plan

    def plan_to_store(self) -> Plan | None:
        return self.make_plan() if self._is_worth_storing else None

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        from voronet.search.dispatch import bind_index

        plan = self.make_plan()
        if not self.stages:
            self.plan = plan = plan._replace(indexes=tuple(map(aligned, plan.indexes)))
        self.cycles = plan.cycles
        return [bind_index(index, self.base, dtype) for index in plan.indexes]

    def _classify_rest(self, rows: np.ndarray) -> np.ndarray:
        if self.stages:
            found = self._search_far(rows, 1, np.full(len(rows), NONE_EXCLUDED))
        else:
            found = brute.nearest(self.base, rows, 1)
        nearest = found.indices[:, 0]
        return np.where(nearest < 0, NO_CLASS, self.base.codes[nearest])

    def nearest(
        self, rows: np.ndarray, k: int = 1, excluded: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances (rows, k) to each row's `k` nearest points, and those points' numbers.

        The nearest comes first; ties go by class, then by number. A row passes over the points of
        its `excluded` class. Where too few are left, or the row is not finite, come inf and -1.
        """
        n, d = self.base.points.shape
        if not 1 <= k <= n:
            raise ValueError(f"k must be from 1 to the {n} points, not {k}")
        if rows.shape[1:] != (d,):
            raise ValueError(f"rows must have shape (rows, {d}), not {rows.shape}")
        squares, indices = self._search(rows, k, excluded)
        # Bisectors order points whose rounded squares may say otherwise.
        return np.sqrt(np.maximum.accumulate(squares, axis=1)), indices

    def _search(self, rows: np.ndarray, k: int, excluded: np.ndarray | None) -> Neighbours:
        index = self._index_for(len(rows), k)
        if index is None:
            return brute.nearest(self.base, rows, k, excluded)
        from voronet.search.dispatch import bind_neighbours

        search = bind_neighbours(index, self.base)
        excluded = np.full(len(rows), NONE_EXCLUDED) if excluded is None else excluded
        found = Neighbours.empty(len(rows), k)
        for part in chunks(len(rows), rows.shape[1], _COPIED_VALUES):
            search(rows[part], excluded[part], Neighbours(found.squares[part], found.indices[part]))
        left = np.flatnonzero(found.indices[:, 0] < 0)
        if len(left):
            found.put(left, self._search_far(rows[left], k, excluded[left]))
        return found

    def _index_for(self, n_rows: int, k: int) -> GeneralIndex | None:
        """The index in which to look for neighbours, or None if NumPy is quicker for now."""
        if not self._repays_kernels(n_rows):
            return None
        if self.plan is not None:
            return self.plan.general
        n_asked = self._spent / self._numpy_cycles
        if self._neighbour_index is None and n_asked >= costs.NEIGHBOUR_ROWS:
            from voronet.search.planner import index_for_neighbours

            self._neighbour_index = index_for_neighbours(self.base, k)
        return self._neighbour_index

    @cached_property
    def _outliers(self) -> tuple[layout.IndexFrame, np.ndarray, "Searcher | None"]:
        """The indexes' frame; the points a quarter of the way to far rows or more; their search."""
        frame = layout.IndexFrame.fit(self.base)
        far = np.flatnonzero(frame.lengths(self.base.points) > layout.FAR / 4)
        if not len(far):
            return frame, far, None
        points, codes, weights = self.base.take(far)
        return frame, far, Searcher(points, codes, weights=weights)

    @np.errstate(all="ignore")
    def _search_far(self, rows: np.ndarray, k: int, excluded: np.ndarray) -> Neighbours:
        """Search for rows that the indexes gave up, such as those with a no-data value.

        Only outliers can be within half of such a row's own distance from the origin. They have
        a search of their own, in a frame of their own.
        """
        frame, far, searcher = self._outliers
        if searcher is None or len(far) < k:
            return brute.nearest(self.base, rows, k, excluded)
        squares, places = searcher._search(rows, k, excluded)
        found = Neighbours(squares, far[places])
        lengths = frame.lengths(rows)
        is_sure = (lengths > layout.FAR * 0.9) & (
            np.sqrt(squares[:, -1]) * frame.scale < lengths / 2
        )
        found.put(~is_sure, brute.nearest(self.base, rows[~is_sure], k, excluded[~is_sure]))
        return found
