"""An algorithm portfolio: the methods try for fewer planes in turn, the cheapest first."""

from collections.abc import Iterator

import numpy as np

from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.local_search import LocalSearch
from voronet.minimize.separation.set_cover import SetCoverSearch
from voronet.minimize.separation.settings import (
    EFFORT,
    INTERPRETED_EFFORT,
    MOST_FITTED_PLANES,
    TURN_EFFORT,
)
from voronet.minimize.separation.smooth import fit_smooth, smooth_cost
from voronet.support.cancellation import checkpoint


class Portfolio:
    """Searches for ever fewer planes than `planes`, which meet `goal`, but not below `least`."""

    def __init__(self, goal: Separation, planes: np.ndarray, least: int) -> None:
        self.goal = goal
        self.least = least
        self.local = LocalSearch(goal, planes)
        self.solutions = [planes]  # each has fewer planes than the one before
        self.proved = False  # whether the set cover has shown that the last is the smallest
        self._spent = 0.0  # outside the local search

    @property
    def spent(self) -> float:
        return self._spent + self.local.spent

    def run(self) -> None:
        """Add to `solutions` until the effort or the methods are spent."""
        while len(self.solutions[-1]) > self.least:
            for planes in self._attempts(self.solutions[-1]):
                if planes is not None:
                    self.solutions.append(planes)
                    break
                if self.proved or self.spent >= EFFORT:
                    return
            else:
                return

    def _attempts(self, planes: np.ndarray) -> Iterator[np.ndarray | None]:
        """For each attempt, fewer planes that meet the goal, or None."""
        local = self.local
        n, width = self.goal.units.shape
        k = len(planes) - 1
        smooth = width > 4 and self.least <= MOST_FITTED_PLANES
        checkpoint()
        local.drop_one(planes)
        if self.spent < INTERPRETED_EFFORT:
            effort = min(INTERPRETED_EFFORT / 4, INTERPRETED_EFFORT - self.spent)
            yield local.repair(effort, interpreted=True)
            if n <= 200:
                yield self._set_cover(k, INTERPRETED_EFFORT / 2)
        if smooth:
            yield self._smooth(k)
        # Few unknowns are soon exhausted.
        end = min(self.spent + TURN_EFFORT / 6 + 1.2e6 * (k * width) ** 3, EFFORT)
        yield local.repair(min(TURN_EFFORT, end - self.spent))
        turns = 3 if k * width <= 20 else 0.3
        yield self._set_cover(k, min(TURN_EFFORT * turns, EFFORT - self.spent))
        # The more rows each unknown must serve, the more a smooth fit has to go on.
        share = min(n / (k * width) / 20, 1) if width < 10 else 2
        while self.spent < end:
            until = min(self.spent + share * TURN_EFFORT, end)
            while smooth and self.spent < until:
                yield self._smooth(k)
            yield local.repair(min(TURN_EFFORT, end - self.spent))

    def _set_cover(self, k: int, effort: float) -> np.ndarray | None:
        search = SetCoverSearch(self.goal, k)
        planes = search.run(self.local.heaviest_pairs(), effort)
        self._spent += search.spent
        self.proved = search.impossible
        return planes

    def _smooth(self, k: int) -> np.ndarray | None:
        """A smooth fit of at most `k` planes, which the local search may finish."""
        k = min(k, MOST_FITTED_PLANES)
        if self.goal.rng.random() < 0.5:  # spare planes can mislead, and cost twice as much each
            k = int(self.goal.rng.integers(self.least, k + 1))
        cost = smooth_cost(self.goal, k)
        self._spent += cost
        held = self.local.planes
        self.local.planes = fit_smooth(self.goal, k)
        planes = self.local.repair(cost / 4, interpreted=self.spent < 2 * INTERPRETED_EFFORT)
        self.local.planes = held
        return planes
