"""The k-nearest-neighbour vote on one row, and what else it could give within a tolerance."""

from typing import NamedTuple

import numpy as np

from voronet.core.codebook import Codebook

_TOUCHING = 2.0**-900  # stands for a distance of 0: beside its vote, all others round away


class Tolerance(NamedTuple):
    """How far a distance may be misjudged."""

    relative: float = 0.0
    absolute: float = 0.0

    def above(self, distances: np.ndarray) -> np.ndarray:
        return distances * (1 + self.relative) + self.absolute

    def below(self, distances: np.ndarray) -> np.ndarray:
        return np.maximum(distances - self.absolute, 0) / (1 + self.relative)


EXACT = Tolerance()


class Ballot:
    """One row's `distances` to the points of `book`, whose class indices `codes` ascend."""

    def __init__(self, book: Codebook, codes: np.ndarray, distances: np.ndarray) -> None:
        self.vote = book.vote
        self.reported = book.embedding.metric.reported
        self.codes = codes
        self.distances = distances
        k = self.vote.n_neighbors
        self.last = np.partition(distances, k - 1)[k - 1] if k > 1 else distances.min()
        near = np.flatnonzero(distances <= self.last)
        self.voters = near[distances[near].argsort(kind="stable")[:k]]

    def winner(self) -> int:
        votes = self._votes(self.distances[self.voters])
        return int(np.bincount(self.codes[self.voters], votes).argmax())

    def may_be_outlier(self, tolerance: Tolerance) -> bool:
        return self._is_beyond(tolerance.above(self.distances[self.voters[0]]))

    def may_be_inlier(self, tolerance: Tolerance) -> bool:
        return not self._is_beyond(tolerance.below(self.distances[self.voters[0]]))

    def split(self, tolerance: Tolerance) -> tuple[np.ndarray, np.ndarray]:
        """The points that must vote, and those that may trade places at the k-th distance."""
        near = np.flatnonzero(self.distances <= tolerance.above(self.last))
        sure = tolerance.above(self.distances[near]) < self.last
        return near[sure], near[~sure]

    @np.errstate(over="ignore")
    def may_win(self, code: int, tolerance: Tolerance) -> bool:
        """Whether the class wins if it takes all the open places that it can, at their heaviest,
        and the other classes share the rest as thinly as they can."""
        if code > self.codes[-1]:
            return False
        low, high, contenders, places, lightest, heaviest = self._totals(tolerance)
        taken = min(places, contenders[code])
        leads = high[code] + taken * heaviest - low
        if not self.vote.weighs_by_distance:
            leads[:code] -= 1  # an earlier class wins a tie
        rivals = np.arange(len(leads)) != code
        room = np.minimum(np.floor(leads / lightest), contenders)[rivals]
        has_votes = taken > 0 or high[code] > 0
        return bool(has_votes and (room >= 0).all() and room.sum() >= places - taken)

    def vote_bounds(self, tolerance: Tolerance) -> tuple[np.ndarray, np.ndarray]:
        """The fewest and the most votes of each class."""
        low, high, contenders, places, lightest, heaviest = self._totals(tolerance)
        forced = np.maximum(places - (contenders.sum() - contenders), 0)
        return low + forced * lightest, high + np.minimum(places, contenders) * heaviest

    def class_distances(self, n_classes: int) -> np.ndarray:
        present, firsts = np.unique(self.codes, return_index=True)
        least = np.full(max(n_classes, present[-1] + 1), np.inf)
        least[present] = np.minimum.reduceat(self.distances, firsts)
        return least[:n_classes]

    def _totals(self, tolerance: Tolerance) -> "_Totals":
        sure, open_ = self.split(tolerance)
        size = self.codes[-1] + 1
        codes, distances = self.codes[sure], self.distances[sure]
        return _Totals(
            low=np.bincount(codes, self._votes(tolerance.above(distances)), size),
            high=np.bincount(codes, self._votes(tolerance.below(distances)), size),
            contenders=np.bincount(self.codes[open_], minlength=size),
            places=self.vote.n_neighbors - len(sure),
            lightest=self._votes(tolerance.above(self.distances[open_])).min(),
            heaviest=self._votes(tolerance.below(self.distances[open_])).max(),
        )

    def _votes(self, distances: np.ndarray) -> np.ndarray:
        if not self.vote.weighs_by_distance:
            return np.ones(len(distances))
        return 1 / np.maximum(self.reported(distances), _TOUCHING)

    def _is_beyond(self, distance: np.ndarray) -> bool:
        limit = self.vote.max_distance
        return limit is not None and bool(self.reported(distance) > limit)


class _Totals(NamedTuple):
    low: np.ndarray  # each class's votes from the points that must vote, at their lightest
    high: np.ndarray  # and at their heaviest
    contenders: np.ndarray  # each class's points that may take an open place
    places: int  # that are open
    lightest: float  # the vote of such a place
    heaviest: float
