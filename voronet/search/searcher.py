"""The nearest base points of rows, and their vote."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.embedding import EUCLIDEAN, Metric
from voronet.core.precision import NO_CLASS
from voronet.core.vote import Vote
from voronet.search import costs
from voronet.search.base_points import BasePoints, Neighbours, VoteQuery, without_spare_copies
from voronet.search.engine import Engine, Stage
from voronet.search.fallback import Fallback
from voronet.search.indexes import Index, Plan, aligned
from voronet.support.arrays import chunks, thinned

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook

_NEAREST = Vote()


class Searcher(Engine):
    """Searches `points` (n, d), whose class indices are `codes` (n,), for the k that `vote`.

    A distance is the `metric`'s norm of ``(row - point) * weights``. An outlier's answer is
    `n_classes`. The indexes are built when first needed, unless a `plan` that was made for the
    same search is given. They are tuned for rows like the points, and like a `sample`.
    """

    def __init__(
        self,
        points: np.ndarray,
        codes: np.ndarray,
        plan: Plan | None = None,
        sample: np.ndarray | None = None,
        *,
        weights: np.ndarray | None = None,
        metric: Metric = EUCLIDEAN,
        vote: Vote = _NEAREST,
        n_classes: int | None = None,
    ) -> None:
        self._all = BasePoints.of(points, codes, weights, metric.power)
        self._metric = metric
        self._vote = vote
        self.query = VoteQuery.of(vote, metric, n_classes or int(codes.max()) + 1)
        self._numbers = without_spare_copies(points, codes, vote.n_neighbors)
        self.base = self._all if self._numbers is None else self._all.take(self._numbers)
        n, d = self.base.points.shape
        self.cycles = n * (d * costs.NUMPY_COORDINATE + costs.NUMPY_POINT)
        super().__init__(self.cycles)
        self.plan = plan
        n_rows = n if sample is None else len(sample)
        self._is_worth_storing = plan is not None or n_rows >= costs.STORED_ROWS
        self._sample = None if sample is None else thinned(sample, costs.SAMPLE_ROWS).copy()
        self._general = plan and plan.general
        self._other: Searcher | None = None  # for the last other number of neighbours
        self._bound: dict[Any, list[Callable[..., float]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_bound": {}, "_other": None}

    @staticmethod
    def of(
        book: "Codebook", plan: Plan | None = None, table: np.ndarray | None = None
    ) -> "Searcher":
        """The search in a codebook's `search_space`, tuned for users' rows like the `table`."""
        embedding, points, weights = book.search_space
        return Searcher(
            points,
            book.codes,
            plan,
            None if table is None else embedding.apply(table),
            weights=weights,
            metric=embedding.metric,
            vote=book.vote,
            n_classes=len(book.classes),
        )

    def for_neighbours(self, k: int) -> "Searcher":
        """The search for `k` neighbours among the same points."""
        points, codes, weights, _ = self._all
        if not 1 <= k <= len(points):
            raise ValueError(f"k must be from 1 to the {len(points)} points, not {k}")
        if k == self.query.k:
            return self
        other = self._other
        if other is None or other.query.k != k:
            other = Searcher(points, codes, weights=weights, metric=self._metric, vote=Vote(k))
            if other._numbers is None and self._numbers is None:
                other._general = self._general
            self._other = other
        return other

    def make_plan(self) -> Plan:
        """Choose and build the indexes, once."""
        sample = self._sample
        if self.plan is None:
            from voronet.search.planner import make_plan

            self.plan = make_plan(self.base, self.query, sample)
            self._sample = None
        return self.plan

    def plan_to_store(self) -> Plan | None:
        if not self._is_worth_storing or not self._suits_kernels:
            return None
        plan = self.make_plan()
        return plan if plan.is_storable else None

    @property
    def _suits_kernels(self) -> bool:
        return self.query.k <= costs.MOST_NEIGHBOURS

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        from voronet.search.dispatch import bind_labels

        if not self._suits_kernels:
            return []
        plan = self.make_plan()
        if not self.stages:
            self.plan = plan = plan._replace(indexes=tuple(map(aligned, plan.indexes)))
            self._general = plan.general
        self.cycles = plan.cycles
        return [bind_labels(index, self.base, self.query, dtype) for index in plan.indexes]

    @cached_property
    def _fallback(self) -> Fallback:
        return Fallback(self.base, partial(Searcher, metric=self._metric))

    def _classify_rest(self, rows: np.ndarray) -> np.ndarray:
        return self._vote_in_numpy(rows, None)

    def _vote_in_numpy(self, rows: np.ndarray, shares: np.ndarray | None) -> np.ndarray:
        k, _, _, max_square, n_classes = self.query
        squares, indices = self._fallback.nearest(rows, k, None, are_far=bool(self.stages))
        codes = self.base.codes[indices]
        is_outlier = squares[:, 0] > max_square
        answers = codes[:, 0].copy()
        if k > 1 or shares is not None:
            for part in chunks(len(rows), n_classes):
                distances = self._metric.reported(np.sqrt(squares[part]))
                found = self._vote.shares(distances, codes[part], n_classes)
                answers[part] = found.argmax(axis=1)
                if shares is not None:
                    shares[part] = np.where(is_outlier[part, None], 0, found)
        answers[is_outlier] = n_classes
        answers[indices[:, 0] < 0] = NO_CLASS
        return answers

    def _wants_kernels(self, n_rows: int) -> bool:
        """Count these rows. Whether they and all before repay loading kernels and an index."""
        if not (self._patience.is_spent(n_rows) or self.stages) or not self._suits_kernels:
            return False
        return self._general is not None or self._patience.rows >= costs.NEIGHBOUR_ROWS

    def share_writer(
        self, n_rows: int, dtype: np.dtype
    ) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """For so many rows to come, ``write(rows, shares)``, which fills in the zeros
        (rows, classes) with the shares of the vote and returns the answers."""
        key = "shares", dtype
        if key not in self._bound and self._wants_kernels(n_rows):
            from voronet.search.dispatch import bind_nearest

            self.prepare(dtype)
            query = self.query.for_shares()
            bind = partial(bind_nearest, base=self.base, query=query, dtype=dtype, shares=True)
            self._bound[key] = [bind(index) for index in self._share_indexes]
        return partial(self._write_shares, self._bound.get(key, []))

    @cached_property
    def _share_indexes(self) -> tuple[Index, ...]:
        from voronet.search.planner import with_grid

        query = self.query.for_shares()
        if query == self.query or self._general is None:
            return self.make_plan().indexes
        return tuple(map(aligned, with_grid(self._general, self.base, query)))

    def _write_shares(
        self, stages: list[Callable[..., float]], rows: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        if not stages:
            return self._vote_in_numpy(rows, shares)
        answers = np.empty(len(rows), np.int64)
        if stages[0](shares, None, None, rows, answers) < 0:
            left = np.flatnonzero(answers < 0)
            later = np.zeros((len(left), shares.shape[1]))
            answers[left] = self._write_shares(stages[1:], rows.take(left, axis=0), later)
            shares[left] = later
        return answers

    def neighbour_writer(
        self, n_rows: int, dtype: np.dtype, excludes: bool = False
    ) -> Callable[..., None]:
        """For so many rows to come, ``write(rows, found, excluded=None)``, which fills in the
        `Neighbours`, passing over the points of each row's `excluded` class."""
        key = "neighbours", dtype, excludes
        if key not in self._bound and self._wants_kernels(n_rows):
            from voronet.search.dispatch import bind_nearest
            from voronet.search.planner import general_index

            query = self.query.for_neighbours()
            if self.stages and not excludes:
                indexes = self._neighbour_indexes
            else:
                self._general = self._general or general_index(self.base, query)[0]
                indexes = (self._general,)
            bind = partial(bind_nearest, base=self.base, query=query, dtype=dtype, found=True)
            self._bound[key] = [bind(index, excluded=excludes) for index in indexes]
        return partial(self._write_neighbours, self._bound.get(key, []))

    @cached_property
    def _neighbour_indexes(self) -> tuple[Index, ...]:
        """A prepared model gets indexes of its own for this: those for labels favour classes."""
        from voronet.search.planner import general_index, with_grid

        query = self.query.for_neighbours()
        general = general_index(self.base, query)[0]
        return tuple(map(aligned, with_grid(general, self.base, query)))

    def _write_neighbours(
        self,
        stages: list[Callable[..., float]],
        rows: np.ndarray,
        found: Neighbours,
        excluded: np.ndarray | None = None,
    ) -> None:
        self._find(stages, rows, found, excluded, are_far=bool(stages))
        if self._numbers is not None:
            found.indices[:] = np.where(found.indices < 0, -1, self._numbers[found.indices])

    def _find(
        self,
        stages: list[Callable[..., float]],
        rows: np.ndarray,
        found: Neighbours,
        excluded: np.ndarray | None,
        are_far: bool,
    ) -> None:
        if not stages:
            found.put(np.s_[:], self._fallback.nearest(rows, self.query.k, excluded, are_far))
            return
        answers = np.empty(len(rows), np.int64)
        if stages[0](None, found, excluded, rows, answers) < 0:
            left = np.flatnonzero(answers < 0)
            later = Neighbours.empty(len(left), self.query.k)
            theirs = None if excluded is None else excluded[left]
            self._find(stages[1:], rows.take(left, axis=0), later, theirs, are_far)
            found.put(left, later)

    def nearest(
        self, rows: np.ndarray, k: int = 1, excluded: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances (rows, k) to each row's `k` nearest points, and those points' numbers.

        The nearest comes first; ties go by class, then by number. With k = 1, a row may pass over
        the points of an `excluded` class. Where none is left, or the row is not finite, come
        infinity and -1.
        """
        d = self.base.points.shape[1]
        if rows.shape[1:] != (d,):
            raise ValueError(f"rows must have shape (rows, {d}), not {rows.shape}")
        if excluded is not None and k > 1:
            raise ValueError("a class can be excluded only from the search for one neighbour")
        write = self.for_neighbours(k).neighbour_writer(
            len(rows), np.dtype(float), excluded is not None
        )
        found = Neighbours.empty(len(rows), k)
        for part in chunks(len(rows), d, 1 << 20):
            theirs = None if excluded is None else np.ascontiguousarray(excluded[part], np.int64)
            write(np.ascontiguousarray(rows[part], float), found.part(part), theirs)
        return np.sqrt(found.squares), found.indices
