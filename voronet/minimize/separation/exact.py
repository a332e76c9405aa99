"""The exact search: whether k planes can meet a goal, as a set cover for HiGHS.

The model has a 0/1 variable for each split of some core rows, and asks that k splits cut each
pair of different classes. It holds no coordinates, so it assumes no margin. If the core needs
more than k planes, all the rows do. Otherwise rows that the cover gets wrong join the core.
"""

from collections.abc import Callable

import numpy as np

from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.hulls import widest_plane
from voronet.minimize.separation.splits import all_splits, n_steps

MOST_SPLITS = 30_000
MOST_CORE = 80
MOST_ENTRIES = 40_000
MOST_NODES = 300


class ExactSearch:
    """Looks for `k` planes that meet `goal`. `impossible` says that it proved there are none."""

    def __init__(self, goal: Separation, k: int, stop: Callable[[], bool]) -> None:
        self.goal, self.k, self.stop = goal, k, stop
        self.impossible = False
        self.spent = 0.0

    def run(self, pairs: np.ndarray, effort: float) -> np.ndarray | None:
        """Planes, if about `effort` operations find them. The first `pairs` start the core."""
        goal, end = self.goal, self.spent + effort
        rows = goal.frame.rows[:, np.ptp(goal.frame.rows, axis=0) > 0]
        core = np.union1d(pairs[: 2 * self.k + 2], pairs[goal.apart(pairs)][0])
        while len(core) <= MOST_CORE and not self.stop():
            steps = n_steps(len(core), rows.shape[1])
            cost = steps * (1e5 + 1e3 * len(core) * rows.shape[1])
            if steps > MOST_SPLITS or self.spent + cost > end:
                break
            self.spent += cost
            splits = all_splits(rows[core])
            splits = splits[goal.allows(splits, core)]
            a, b = np.nonzero(goal.codes[core, None] < goal.codes[core])
            chosen = self._cover(splits[:, a] != splits[:, b])
            if chosen is None:
                break
            fitted = [widest_plane(goal.units[core], on) for on in splits[chosen]]
            if any(plane is None for plane in fitted):  # it passes between rows too narrowly
                break
            planes = np.reshape(np.array(fitted), (-1, goal.units.shape[1]))
            faults = goal.faults(planes)
            if not len(faults):
                return planes
            gaps = np.linalg.norm(goal.units[faults[:, 0]] - goal.units[faults[:, 1]], axis=1)
            core = np.union1d(core, faults[np.argsort(gaps)[: 1 + len(core) // 10]])
        return None

    def _cover(self, cuts: np.ndarray) -> np.ndarray | None:
        """At most k rows of `cuts` (splits, pairs) that hold a True in each column, if found."""
        import highspy

        # A pair is implied by one that fewer splits cut, and a split by one that cuts more pairs.
        useful = _maximal(cuts)
        cuts = cuts[useful][:, _maximal(~cuts[useful].T)]
        kept = _maximal(cuts)
        cuts, useful = cuts[kept], useful[kept]
        if cuts.sum() > MOST_ENTRIES:
            return None
        solver = highspy.Highs()
        options: dict[str, int | str] = {
            "output_flag": False,
            "presolve": "off",
            "mip_max_nodes": MOST_NODES,
        }
        for option in options.items():
            solver.setOptionValue(*option)
        picks = solver.addBinaries(len(cuts))
        for cutters in cuts.T:
            solver.addRow(1, np.inf, cutters.sum(), np.flatnonzero(cutters), np.ones(cutters.sum()))
        solver.addConstr(picks.sum() <= self.k)
        solver.run()
        pivots = max(solver.getInfo().simplex_iteration_count, 0)
        self.spent += (pivots + 500) * (20 * cuts.sum() + 2e4)
        status = solver.getModelStatus()
        self.impossible = status == highspy.HighsModelStatus.kInfeasible
        if status != highspy.HighsModelStatus.kOptimal:
            return None
        return useful[np.array(solver.getSolution().col_value) > 0.5]


def _maximal(sets: np.ndarray) -> np.ndarray:
    """The rows of the Boolean table `sets` that no other contains; of equal ones, the first."""
    packed = np.packbits(np.pad(sets, ((0, 0), (0, -sets.shape[1] % 64))), axis=1)
    words = np.ascontiguousarray(packed).view(np.uint64)
    left, kept = np.argsort(-sets.sum(axis=1), kind="stable"), []
    while len(left):
        kept.append(left[0])
        left = left[(words[left] & ~words[left[0]]).any(axis=1)]
    return np.array(kept, dtype=np.int64)
