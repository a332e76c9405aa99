"""Probabilities for the final prototypes, which have seen every row, from those of the folds."""

from dataclasses import replace

import numpy as np

from voronet.core.vote import Calibration
from voronet.fitting.recipes import PrototypeRecipe
from voronet.fitting.trials import Trials
from voronet.prototypes.calibration import calibrate, class_distances
from voronet.support.arrays import LabelledRows, thinned

_MOST_ROWS = 2000  # a fold
_MOST_DISTANCES = 300_000  # rows times classes, likewise


def calibration_of(
    final: LabelledRows, trials: Trials, recipe: PrototypeRecipe, n_folds: int
) -> Calibration:
    """Calibrate on each fold's held-out rows, and carry the result over to `final`.

    Longer training moves prototypes apart, which would make them too sure. So the temperature is
    set such that they lead by as much on their training rows as the folds' did on theirs.
    """
    n_classes = int(max(final.codes.max(), trials.truth(n_folds).max())) + 1
    most = min(_MOST_ROWS, _MOST_DISTANCES // n_classes)

    def distances(rows: np.ndarray, fold: int | None) -> np.ndarray:
        points = final if fold is None else trials.prototypes[recipe, fold]
        embedded = trials.embedding(recipe.space, fold).apply(rows)
        return class_distances(points, embedded, n_classes)

    folds = list(enumerate(trials.folds[:n_folds]))
    held = [distances(thinned(fold.held.rows, most), number) for number, fold in folds]
    codes = [thinned(fold.held.codes, most) for _, fold in folds]
    calibration = calibrate(np.vstack(held), np.concatenate(codes))
    rows = trials.data.rows
    seen = [distances(rows[thinned(fold.training, most)], number) for number, fold in folds]
    before = _usual_lead(calibration, np.vstack(seen))
    after = _usual_lead(calibration, distances(thinned(rows, most), None))
    if not (0 < before < np.inf and 0 < after < np.inf):
        return calibration
    factor = before / after
    quadratic, logarithmic = factor * calibration.quadratic, factor * calibration.logarithmic
    return replace(calibration, quadratic=quadratic, logarithmic=logarithmic)


def _usual_lead(calibration: Calibration, distances: np.ndarray) -> float:
    """The median log-odds of the likeliest class against the next."""
    return float(np.median(-np.sort(calibration.logits(distances), axis=1)[:, -2]))
