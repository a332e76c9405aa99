"""Choose among settings by their accuracy on held-out rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from voronet.prototypes.data import Labelled

# Given training and held-out rows, a way to learn which of the latter option k gets right.
Examiner = Callable[[Labelled, Labelled], Callable[[int], np.ndarray]]

FOLDS = 5
_MOST_HELD_OUT = 20_000
_CLEARLY = 2.5  # standard errors


def folds(data: Labelled, rng: np.random.Generator) -> Iterator[tuple[Labelled, Labelled]]:
    """Training and held-out rows, by class in proportion. A class's only row is never held out."""
    n = len(data.codes)
    fold = np.empty(n, dtype=int)
    fold[np.lexsort((rng.random(n), data.codes))] = np.arange(n) % FOLDS
    fold[np.bincount(data.codes)[data.codes] == 1] = -1
    for number in np.unique(fold[fold >= 0]):
        held = np.flatnonzero(fold == number)
        yield data.take(np.flatnonzero(fold != number)), data.take(held).sample(_MOST_HELD_OUT, rng)


def race(
    data: Labelled,
    shares: Sequence[float],
    examiner: Examiner,
    rng: np.random.Generator,
    *,
    slack: float,
) -> int:
    """The number of the first option that is within `slack` standard errors of the most accurate.

    A trial of option k spends ``shares[k]`` of the budget. Every option is tried on one fold.
    After each fold, those that are clearly behind drop out, and then the worst, until the next
    fold takes at most half of what is left. So a small table, whose folds are cheap and tell
    little, is cross-validated in full.
    """
    costs, alive, choice, left = np.array(shares), np.arange(len(shares)), 0, 1.0
    marks = np.empty((len(alive), 0), dtype=bool)
    for training, held_out in folds(data, rng):
        if len(alive) < 2:
            break
        examine = examiner(training, held_out)
        marks = np.hstack([marks, [examine(k) for k in alive.tolist()]])
        left -= costs[alive].sum()
        totals = marks.sum(axis=1)
        behind = totals.max() - totals
        # Rows on which two options agree add nothing to the variance of their difference.
        errors = np.sqrt((marks != marks[totals.argmax()]).sum(axis=1))
        choice = int(alive[np.argmax(behind <= slack * errors)])
        ranked = np.lexsort((behind, alive != choice))
        ranked = ranked[behind[ranked] <= _CLEARLY * errors[ranked]]
        kept = np.sort(ranked[costs[alive[ranked]].cumsum() <= left / 2])
        alive, marks = alive[kept], marks[kept]
    return choice
