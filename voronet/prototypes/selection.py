"""Choose among settings by their accuracy on held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from voronet.prototypes.data import Labelled

Option = TypeVar("Option")
# Given training and held-out rows, a way to learn which of the latter an option gets right.
Examiner = Callable[[Labelled, Labelled], Callable[[Option], np.ndarray]]

FOLDS = 5
_MOST_HELD_OUT = 20_000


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
    options: Sequence[Option],
    examiner: Examiner[Option],
    rng: np.random.Generator,
    *,
    slack: float = 0,
) -> Option:
    """The first option that is within `slack` standard errors of the most accurate.

    After each fold, the worse half drops out, and so does any that is clearly behind.
    """
    alive = list(options)
    marks = np.empty((len(alive), 0), dtype=bool)
    for training, held_out in folds(data, rng):
        if len(alive) == 1:
            break
        examine = examiner(training, held_out)
        marks = np.hstack([marks, [examine(option) for option in alive]])
        totals = marks.sum(axis=1)
        behind = totals.max() - totals
        # Rows on which two options agree add nothing to the variance of their difference.
        errors = np.sqrt((marks != marks[totals.argmax()]).sum(axis=1))
        favourite = int(np.argmax(behind <= slack * errors))
        ranked = np.argsort(behind, kind="stable")[: len(alive) // 2 + 1]
        kept = np.union1d(ranked[behind[ranked] <= 2.5 * errors[ranked]], [favourite])
        choice, alive, marks = alive[favourite], [alive[k] for k in kept], marks[kept]
    return choice if marks.size else alive[0]
