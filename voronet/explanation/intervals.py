"""A radius for any vote and metric, certified by interval arithmetic on the distances.

A step that moves the mapped row by s changes no distance by more than s, and any form of the
model may misjudge each by a factor of 1 + ε. That gives each distance an interval. The label's
class gets its fewest votes with its own points at their far ends and all others at their near
ends; a rival gets its most the other way round. The label holds while its fewest beat each
rival's most, and the largest such s is found by bisection.
"""

from bisect import bisect_left

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON, ROUNDOFF64
from voronet.explanation.distances import divisor, moves, operator_norm, term_size

_FLOATS = range(0, 0x7FF0 << 48 | 1, 1 << 32)  # the bits of float64 from 0 to infinity, thinned


class IntervalBound:
    """`distances` are the row's to the base points, whose classes are `codes`; nearest first."""

    def __init__(
        self,
        book: Codebook,
        row: np.ndarray,
        distances: np.ndarray,
        codes: np.ndarray,
        free: np.ndarray,
    ) -> None:
        self.vote = book.vote
        self.metric = book.embedding.metric
        self.n_classes = len(book.classes)
        self.factor = 1 + EPSILON[book.dtype]
        self.stretch = operator_norm(moves(book.embedding, free)) / divisor(book.embedding, row)
        roundoff = 4 * (len(row) + book.sites.shape[1] + 4) * ROUNDOFF64
        self.map_error = roundoff * term_size(book.embedding, row)
        # Only the k nearest of a class can ever vote.
        voting = _like_before(codes, np.arange(len(codes))) < self.vote.n_neighbors
        self.distances = distances[voting]
        self.codes = codes[voting]
        self.ranks = _like_before(self.codes, np.arange(len(self.codes)))

    def vote_radius(self, code: int) -> float:
        """How far the row may move while the class `code` wins the vote."""
        failing = bisect_left(_FLOATS, True, key=lambda bits: not self._wins(code, _float(bits)))
        return self._in_user_units(_float(_FLOATS[max(failing - 1, 0)]))

    def outlier_radius(self) -> float:
        """How far the row may move and stay on its side of `max_distance`."""
        if self.vote.max_distance is None:
            return np.inf
        limit = self.metric.measured(self.vote.max_distance)
        nearest = self.distances[0]
        room = max(limit / self.factor - nearest, nearest - limit * self.factor)
        return self._in_user_units(max(room - self.map_error, 0))

    @np.errstate(divide="ignore", over="ignore", invalid="ignore")
    def _wins(self, code: int, step: float) -> bool:
        k = self.vote.n_neighbors
        own = self.codes == code
        near = (self.distances - step - self.map_error).clip(min=0) / self.factor
        far = (self.distances + step + self.map_error) * self.factor
        surely = own & (self._place(np.searchsorted(near, far, "right")) < k)
        possibly = ~own & (self._place(np.searchsorted(far, near)) < k)
        possibly &= self.ranks < k - surely.sum()
        if not self.vote.weighs_by_distance:
            most = np.bincount(self.codes[possibly], minlength=self.n_classes)
            most[:code] += 1  # an earlier class wins a tie
            return bool(surely.sum() >= max(most.max(), 1))
        votes = 1 / self.metric.reported(near[possibly])
        fewest = np.sum(1 / self.metric.reported(far[surely]))
        return not len(votes) or bool(fewest > np.bincount(self.codes[possibly], votes).max())

    def _place(self, ahead: np.ndarray) -> np.ndarray:
        """Each point's place, if the other classes' points among the first `ahead` precede it."""
        return self.ranks + ahead - _like_before(self.codes, ahead)

    def _in_user_units(self, step: float) -> float:
        if self.metric.normalises and step < np.inf:
            # The step is a chord. To turn a unit vector by its angle takes a move of the sine.
            step = np.sin(2 * np.arcsin(min(step / 2, 0.5**0.5)))
        return float(step / self.stretch * (1 - 1e-9)) if self.stretch else np.inf


def _like_before(codes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each i, how many of ``codes[:ends[i]]`` equal ``codes[i]``."""
    starts = codes * (len(codes) + 1)
    keys = np.sort(starts + np.arange(len(codes)))
    return np.searchsorted(keys, starts + ends) - np.searchsorted(keys, starts)


def _float(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))
