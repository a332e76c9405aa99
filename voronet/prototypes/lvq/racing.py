"""Racing: cross-validation in which candidates drop out as soon as they are clearly behind."""

from collections.abc import Callable, Sequence

import numpy as np

from voronet.prototypes.cells import subsample
from voronet.prototypes.settings import ELIMINATION_ERRORS, FOLDS, MOST_HELD_OUT
from voronet.support.arrays import LabelledRows
from voronet.support.holdout import mcnemar, stratified_folds


def select_by_racing(
    data: LabelledRows,
    shares: Sequence[float],
    evaluate: Callable[[LabelledRows, LabelledRows, list[int]], list[np.ndarray]],
    rng: np.random.Generator,
    slack: float,
) -> int:
    """The number of the first candidate within `slack` standard errors of the most accurate.

    ``evaluate(training, held_out, candidates)`` marks the held-out rows that each gets right, and
    spends ``shares[k]`` of the budget on candidate k. After each fold, those that are clearly
    behind drop out, and then the worst, until the next fold takes at most half of what is left.
    So a small table, whose folds are cheap and tell little, is cross-validated in full.
    """
    costs = np.array(shares)
    alive = np.arange(len(shares))
    right = np.empty((len(alive), 0), dtype=bool)
    choice = 0
    budget = 1.0
    for held in stratified_folds(data.codes, FOLDS, rng):
        held_out = subsample(data.take(held), MOST_HELD_OUT, rng)
        if len(alive) < 2:
            break
        right = np.hstack([right, evaluate(data.take(~held), held_out, alive.tolist())])
        budget -= costs[alive].sum()
        deficit = mcnemar(right[right.sum(axis=1).argmax()], right)
        choice = int(alive[np.argmax(~deficit.exceeds(slack))])
        ranked = np.lexsort((deficit.lead, alive != choice))
        ranked = ranked[~deficit.exceeds(ELIMINATION_ERRORS)[ranked]]
        kept = np.sort(ranked[costs[alive[ranked]].cumsum() <= budget / 2])
        alive, right = alive[kept], right[kept]
    return choice
