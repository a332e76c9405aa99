"""The state of the local search: its planes, and the weighted pairs that it has met."""

import numpy as np

from voronet.minimize.separation import moves
from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.settings import CHECKPOINT_EFFORT, MOST_VIOLATED, SLOWDOWN
from voronet.support.cancellation import checkpoint
from voronet.support.tiers import tiered


class LocalSearch:
    """Moves a fixed number of planes until they meet `goal`."""

    def __init__(self, goal: Separation, planes: np.ndarray) -> None:
        """`planes` meet the goal, and so show how near to each row a plane may have to come."""
        self.goal = goal
        self.planes = planes
        self.columns = np.ascontiguousarray(goal.units.T)
        clearance = abs(planes @ self.columns).min(axis=0, initial=1)
        self.margins = goal.forster.noise + np.minimum(clearance / 100, 1e-6)
        self.pairs, self.weights = np.zeros((0, 2), dtype=np.int64), np.zeros(0)
        self._learn(goal.violated_pairs(planes[:0]))
        self.spent = 0.0

    def heaviest_pairs(self) -> np.ndarray:
        """The pairs, from the one that was hardest to get right."""
        return self.pairs[np.argsort(-abs(self.weights), kind="stable")]

    def drop_one(self, planes: np.ndarray) -> None:
        """Go on from `planes`, less the one that alone cuts the least weight."""
        sides = planes @ self.columns > 0
        cut = sides[:, self.pairs[:, 0]] != sides[:, self.pairs[:, 1]]
        loss = (cut & (cut.sum(axis=0) == 1)) @ self.weights
        self.planes = np.delete(planes, loss.argmin(), axis=0)

    def repair(self, effort: float, *, interpreted: bool = False) -> np.ndarray | None:
        """The planes, if about `effort` operations make them meet the goal."""
        improve = tiered(moves.improve, not interpreted)
        slowdown = SLOWDOWN if interpreted else 1
        end = self.spent + effort
        k = len(self.planes)
        while True:
            violated = self.goal.violated_pairs(self.planes)
            if not len(violated):
                return self.planes.copy()
            self._learn(violated)
            start_up = slowdown * k * (self.columns.size + 4 * len(self.pairs))
            self.spent += start_up + 1e6 + 20 * len(self.margins) * (k + MOST_VIOLATED)
            if self.spent >= end:
                return None
            checkpoint()
            allowed = min(CHECKPOINT_EFFORT, end - self.spent) / slowdown
            state = self.columns, self.margins, self.pairs, self.weights, self.planes
            self.spent += slowdown * (allowed - improve(*state, allowed, self.goal.rng))

    def _learn(self, violated: np.ndarray) -> None:
        pairs = np.r_[self.pairs, violated]
        weights = np.r_[self.weights, np.where(self.goal.apart(violated), 1.0, -1.0)]
        _, first = np.unique(pairs[:, 0] * len(self.margins) + pairs[:, 1], return_index=True)
        self.pairs, self.weights = pairs[first], weights[first]
