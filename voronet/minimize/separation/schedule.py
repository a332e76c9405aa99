"""The order in which the methods try for fewer planes, cheapest first, and the effort of each."""

from collections.abc import Callable, Iterator

import numpy as np

from voronet.minimize.separation.descent import Descent
from voronet.minimize.separation.exact import ExactSearch
from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.smooth import MOST_SMOOTH, fit_smooth, smooth_cost

# Simple operations: in all, before anything is compiled, and in one turn of a method.
EFFORT = 5e10
INTERPRETED = 1e9
TURN = 3e9


class Schedule:
    """Searches for ever fewer planes than `planes`, which meet `goal`, but not below `least`."""

    def __init__(
        self, goal: Separation, planes: np.ndarray, least: int, stop: Callable[[], bool]
    ) -> None:
        self.goal, self.least, self.stop = goal, least, stop
        self.descent = Descent(goal, planes, stop)
        self.solutions = [planes]  # each has fewer planes than the one before
        self.proved = False  # whether the exact search has shown that the last is the smallest
        self._spent = 0.0  # outside the descent

    @property
    def spent(self) -> float:
        return self._spent + self.descent.spent

    def run(self) -> None:
        """Add to `solutions` until the effort or the methods are spent, or `stop` says so."""
        while len(self.solutions[-1]) > self.least and not self.stop():
            for planes in self._attempts(self.solutions[-1]):
                if planes is not None:
                    self.solutions.append(planes)
                    break
                if self.proved or self.spent >= EFFORT or self.stop():
                    return
            else:
                return

    def _attempts(self, planes: np.ndarray) -> Iterator[np.ndarray | None]:
        """For each attempt, fewer planes that meet the goal, or None."""
        descent, (n, width), k = self.descent, self.goal.units.shape, len(planes) - 1
        smooth = width > 4 and self.least <= MOST_SMOOTH
        descent.drop_one(planes)
        if self.spent < INTERPRETED:
            yield descent.repair(min(INTERPRETED / 4, INTERPRETED - self.spent), interpreted=True)
            if n <= 200:
                yield self._exact(k, INTERPRETED / 2)
        if smooth:
            yield self._smooth(k)
        # Few unknowns are soon exhausted.
        end = min(self.spent + TURN / 6 + 1.2e6 * (k * width) ** 3, EFFORT)
        yield descent.repair(min(TURN, end - self.spent))
        yield self._exact(k, min(TURN * (3 if k * width <= 20 else 0.3), EFFORT - self.spent))
        # The more rows each unknown must serve, the more a smooth fit has to go on.
        share = min(n / (k * width) / 20, 1) if width < 10 else 2
        while self.spent < end:
            until = min(self.spent + share * TURN, end)
            while smooth and self.spent < until:
                yield self._smooth(k)
            yield descent.repair(min(TURN, end - self.spent))

    def _exact(self, k: int, effort: float) -> np.ndarray | None:
        search = ExactSearch(self.goal, k, self.stop)
        planes = search.run(self.descent.heaviest_pairs(), effort)
        self._spent += search.spent
        self.proved = search.impossible
        return planes

    def _smooth(self, k: int) -> np.ndarray | None:
        """A smooth fit of at most `k` planes, whose last few faults the descent may repair."""
        k = min(k, MOST_SMOOTH)
        if self.goal.rng.random() < 0.5:  # spare planes can mislead, and cost twice as much each
            k = int(self.goal.rng.integers(self.least, k + 1))
        cost = smooth_cost(self.goal, k)
        self._spent += cost
        held, self.descent.planes = self.descent.planes, fit_smooth(self.goal, k)
        planes = self.descent.repair(cost / 4, interpreted=self.spent < 2 * INTERPRETED)
        self.descent.planes = held
        return planes
