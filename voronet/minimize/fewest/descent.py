"""The state of the local search: its planes, and the weighted pairs that it has met."""

from collections.abc import Callable

import numpy as np

from voronet.minimize.fewest.goals import Separation

# Operations between two looks at `stop`.
SLICE = 2e8
P = np.array([0.7, 0.05, 0.1, 0.2, 4, 1, 0.02, 0.5])


class Descent:
    """Tries to meet `goal` with one plane fewer than the last solution had."""

    def __init__(self, goal: Separation, stop: Callable[[], bool]) -> None:
        self.goal, self.stop = goal, stop
        self.columns = np.ascontiguousarray(goal.units.T)
        self.margins = goal.frame.noise + 1e-9
        self.planes = np.zeros((0, len(self.columns)))
        self.pairs, self.weights = np.zeros((0, 2), dtype=np.int64), np.zeros(0)
        self.spent = 0.0

    def drop_one(self, planes: np.ndarray) -> None:
        """Go on from `planes`, less the one that alone cuts the least weight."""
        sides = planes @ self.columns > 0
        cut = sides[:, self.pairs[:, 0]] != sides[:, self.pairs[:, 1]]
        loss = (cut & (cut.sum(axis=0) == 1)) @ self.weights
        self.planes = np.delete(planes, loss.argmin(), axis=0)

    def repair(self, improve: Callable[..., float], effort: float) -> bool:
        """Move the planes for about `effort` operations; return whether they meet the goal."""
        end, left = self.spent + effort, 1.0
        while self.spent < end and not self.stop():
            if left > 0:  # every known pair is right
                faults = self.goal.faults(self.planes)
                if not len(faults):
                    return True
                self._learn(faults)
            allowed = min(SLICE, end - self.spent)
            state = self.columns, self.margins, self.pairs, self.weights, self.planes
            left = improve(*state, allowed, self.goal.rng, P)
            self.spent += allowed - left + 1e6
        return False

    def _learn(self, faults: np.ndarray) -> None:
        pairs = np.r_[self.pairs, faults]
        weights = np.r_[self.weights, np.where(self.goal.apart(faults), 1.0, -1.0)]
        _, first = np.unique(pairs[:, 0] * len(self.margins) + pairs[:, 1], return_index=True)
        self.pairs, self.weights = pairs[first], weights[first]
