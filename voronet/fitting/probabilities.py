"""Probabilities for the final prototypes, which have seen every row, from those of the folds."""

import numpy as np

from voronet.core.vote import Calibration
from voronet.fitting.recipes import PrototypeRecipe
from voronet.fitting.trials import Trials
from voronet.prototypes.calibration import CalibrationFold, calibrate_across, class_distances
from voronet.support.arrays import LabelledRows, thinned

_MOST_ROWS = 2000  # a fold
_MOST_DISTANCES = 300_000  # rows times classes, likewise


def calibration_of(
    final: LabelledRows, trials: Trials, recipe: PrototypeRecipe, n_folds: int
) -> Calibration:
    """Calibrate on each fold's held-out rows, and carry the result over to `final`."""
    n_classes = int(max(final.codes.max(), trials.truth(n_folds).max())) + 1
    most = min(_MOST_ROWS, _MOST_DISTANCES // n_classes)

    def distances(rows: np.ndarray, fold: int | None) -> np.ndarray:
        points = final if fold is None else trials.prototypes[recipe, fold]
        embedded = trials.embedding(recipe.space, fold).apply(rows)
        return class_distances(points, embedded, n_classes)

    folds = []
    for number, fold in enumerate(trials.folds[:n_folds]):
        rows = thinned(fold.held.rows, most)
        codes = thinned(fold.held.codes, most)
        folds.append(CalibrationFold(distances(rows, number), distances(rows, None), codes))
    return calibrate_across(folds)
