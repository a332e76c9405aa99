"""What is searched, and what a search for neighbours finds."""

from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Metric
from voronet.core.validation import frozen
from voronet.core.vote import Vote
from voronet.support.arrays import row_hashes, row_keys

MIXED = -1  # the class of a group of points that holds several
NONE_EXCLUDED = -2  # a class that no point and no group has


class BasePoints(NamedTuple):
    """Row q is ``|(q - p) * weights|`` from the point p. Subtracting first rounds nothing away."""

    points: np.ndarray  # (n, d) float64
    codes: np.ndarray  # (n,) int64 class indices
    weights: np.ndarray  # (d,) float64
    power: int  # of the norm: 2, or 1 for Manhattan. A "square" is the square of either.

    @staticmethod
    def of(
        points: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None, power: int = 2
    ) -> "BasePoints":
        """The arrays as the kernels are compiled for them: read-only and in C order."""
        weights = np.ones(points.shape[1]) if weights is None else weights
        arrays = frozen(points, float), frozen(codes, np.int64), frozen(weights, float)
        return BasePoints(*arrays, power)

    def take(self, which: np.ndarray) -> "BasePoints":
        points = self.points[which]
        points.flags.writeable = False  # spares a second copy
        return BasePoints.of(points, self.codes[which], self.weights, self.power)


def without_spare_copies(points: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray | None:
    """The numbers of the points but for copies that rank behind `k` others, or None for all.

    No bound can tell a point from its copy, so each would be measured. For k = 1, repeats have
    been merged already.
    """
    if k == 1 or np.unique(row_hashes(points), return_counts=True)[1].max() <= k:
        return None
    groups = np.unique(row_keys(points), return_inverse=True)[1]
    order = np.lexsort((codes, groups))
    ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return np.sort(order[ranks < k])


class VoteQuery(NamedTuple):
    """A `Vote`, as the kernels take it."""

    k: int
    # The search may end once it is sure that so many of the k are of one class. Above k, it never
    # ends early.
    quorum: int
    falloff: int  # a vote is 1 / distance ** falloff
    max_square: float
    n_classes: int

    @staticmethod
    def of(vote: Vote, metric: Metric, n_classes: int) -> "VoteQuery":
        """The query for labels."""
        k = vote.n_neighbors
        falloff = 0
        quorum = k // 2 + 1
        max_square = np.inf
        if vote.weighs_by_distance:
            falloff = 2 if metric.normalises else 1  # 1 - cos is half the square of the chord
            quorum = k
        if vote.max_distance is not None:
            max_square = metric.squared(vote.max_distance)
            quorum = k + 1
        return VoteQuery(k, quorum, falloff, max_square, n_classes)

    def for_shares(self) -> "VoteQuery":
        return self._replace(quorum=max(self.quorum, self.k))

    def for_neighbours(self) -> "VoteQuery":
        return self._replace(quorum=self.k + 1)

    def is_nearest_label(self, base: BasePoints) -> bool:
        """Whether the `classify` kernels can answer it."""
        return self.k == self.quorum == 1 and base.power == 2


class Neighbours(NamedTuple):
    """Each row's nearest points: by distance, then by class, then by number."""

    squares: np.ndarray  # (rows, k) squared distances; infinite where there is no point
    indices: np.ndarray  # (rows, k) int64; -1 where there is no point

    @staticmethod
    def empty(n_rows: int, k: int) -> "Neighbours":
        return Neighbours(np.full((n_rows, k), np.inf), np.full((n_rows, k), -1, np.int64))

    def part(self, rows: slice) -> "Neighbours":
        return Neighbours(self.squares[rows], self.indices[rows])

    def put(self, which: np.ndarray | slice, found: "Neighbours") -> None:
        self.squares[which] = found.squares
        self.indices[which] = found.indices
