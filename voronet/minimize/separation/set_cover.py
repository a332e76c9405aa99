"""Set cover with row generation, solved by HiGHS: whether k planes can meet a goal.

The model has a 0/1 variable for each split of a working set of rows, and asks that k splits cut
each pair of different classes. It holds no coordinates, so it assumes no margin. If the working
set needs more than k planes, all the rows do. Otherwise rows that the cover gets wrong join it.
"""

from typing import Any

import numpy as np

from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.settings import (
    MOST_BRANCH_NODES,
    MOST_COVER_ENTRIES,
    MOST_SPLITS,
    MOST_WORKING_ROWS,
)
from voronet.minimize.separation.splits import all_splits, n_steps
from voronet.support.cancellation import Cancelled, checkpoint
from voronet.support.max_margin import max_margin_normal


class SetCoverSearch:
    """Looks for `k` planes that meet `goal`. `impossible` says that it proved there are none."""

    def __init__(self, goal: Separation, k: int) -> None:
        self.goal = goal
        self.k = k
        self.impossible = False
        self.spent = 0.0

    def run(self, pairs: np.ndarray, effort: float) -> np.ndarray | None:
        """Planes, if about `effort` operations find them. The first `pairs` start the set."""
        goal = self.goal
        end = self.spent + effort
        rows = goal.forster.rows[:, np.ptp(goal.forster.rows, axis=0) > 0]
        working = np.union1d(pairs[: 2 * self.k + 2], pairs[goal.apart(pairs)][0])
        while len(working) <= MOST_WORKING_ROWS:
            steps = n_steps(len(working), rows.shape[1])
            cost = steps * (1e5 + 1e3 * len(working) * rows.shape[1])
            if steps > MOST_SPLITS or self.spent + cost > end:
                break
            self.spent += cost
            splits = all_splits(rows[working])
            splits = splits[goal.allows(splits, working)]
            a, b = np.nonzero(goal.codes[working, None] < goal.codes[working])
            chosen = self._cover(splits[:, a] != splits[:, b])
            if chosen is None:
                break
            fitted = [max_margin_normal(goal.units[working], on) for on in splits[chosen]]
            if any(plane is None for plane in fitted):  # it passes between rows too narrowly
                break
            planes = np.reshape(np.array(fitted), (-1, goal.units.shape[1]))
            violated = goal.violated_pairs(planes)
            if not len(violated):
                return planes
            gaps = np.linalg.norm(goal.units[violated[:, 0]] - goal.units[violated[:, 1]], axis=1)
            working = np.union1d(working, violated[np.argsort(gaps)[: 1 + len(working) // 10]])
        return None

    def _cover(self, cuts: np.ndarray) -> np.ndarray | None:
        """At most k rows of `cuts` (splits, pairs) that hold a True in each column, if found."""
        import highspy

        # A pair is implied by one that fewer splits cut, and a split by one that cuts more pairs.
        useful = _maximal(cuts)
        cuts = cuts[useful][:, _maximal(~cuts[useful].T)]
        kept = _maximal(cuts)
        cuts, useful = cuts[kept], useful[kept]
        if cuts.sum() > MOST_COVER_ENTRIES:
            return None
        solver = highspy.Highs()
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("presolve", "off")
        solver.setOptionValue("mip_max_nodes", MOST_BRANCH_NODES)
        solver.cbMipInterrupt.subscribe(_interrupt_if_cancelled)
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


def _interrupt_if_cancelled(event: Any) -> None:
    try:
        checkpoint()
    except Cancelled:
        event.interrupt()


def _maximal(sets: np.ndarray) -> np.ndarray:
    """The rows of the Boolean table `sets` that no other contains; of equal ones, the first."""
    packed = np.packbits(np.pad(sets, ((0, 0), (0, -sets.shape[1] % 64))), axis=1)
    words = np.ascontiguousarray(packed).view(np.uint64)
    left = np.argsort(-sets.sum(axis=1), kind="stable")
    kept = []
    while len(left):
        checkpoint()
        kept.append(left[0])
        left = left[(words[left] & ~words[left[0]]).any(axis=1)]
    return np.array(kept, dtype=np.int64)
