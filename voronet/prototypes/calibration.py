"""Temperature scaling: the softmax of class distances that is likeliest on held-out rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from voronet.core.codebook import Codebook
from voronet.core.vote import Calibration
from voronet.search.by_class import ClassSearch
from voronet.support.arrays import LabelledRows

ENOUGH_ROWS = 1000  # for two parameters
_FLOOR = 0.05  # of the median squared distance to the nearest point
_PRIOR = 10.0  # the deviation of each weight, which keeps it finite where no row is misclassified
_FURTHEST = 1e6  # in the same unit; a no-data value must not overflow the sums


def class_distances(points: LabelledRows, rows: np.ndarray, n_classes: int) -> np.ndarray:
    """The Euclidean distance (rows, classes) to each class's nearest of `points`."""
    book = Codebook(*points, classes=np.arange(n_classes))
    return ClassSearch(book).measurer(len(rows))(rows)


class CalibrationFold(NamedTuple):
    """Rows' class distances (rows, classes), and their classes."""

    held_out: np.ndarray  # to points that were placed without these rows
    final: np.ndarray  # to the points that are being calibrated
    codes: np.ndarray


def calibrate(distances: np.ndarray, codes: np.ndarray) -> Calibration:
    """Fit to the class `distances` (rows, classes) of held-out rows, whose classes are `codes`.

    With no rows, a class's odds are one over its squared distance.
    """
    return calibrate_across([CalibrationFold(distances, distances, codes)])


def calibrate_across(folds: list[CalibrationFold]) -> Calibration:
    """Calibrate points that have seen every row, by others that were trained as they were.

    One boundary can come from points close together or far apart, and training settles on either.
    So each fold's leads of one class over the next are first stretched to those of the final
    points, which takes no labels.
    """
    unit = _unit(np.vstack([fold.final for fold in folds]))
    parts = []
    for held_out, final, _ in folds:
        own = _features(held_out, _unit(held_out))
        parts.append(own * _stretch(own, _features(final, unit)))
    distances = np.vstack([fold.held_out for fold in folds])
    codes = np.concatenate([fold.codes for fold in folds])
    possible = np.isfinite(distances[np.arange(len(codes)), codes])
    absent = np.where(np.isinf(distances[possible]), -np.inf, 0)
    weights = _likeliest(np.hstack(parts)[:, possible], absent, codes[possible])
    return Calibration(float(weights[0] / unit), float(weights[1]), _FLOOR * unit)


def _unit(distances: np.ndarray) -> float:
    least = np.square(distances.min(axis=1))
    least = least[(least > 0) & np.isfinite(least)]
    return float(np.median(least)) if len(least) else 1.0


def _features(distances: np.ndarray, unit: float) -> np.ndarray:
    """The two penalties (2, rows, classes), each 0 for the nearest class."""
    relative = (np.square(distances) / unit).clip(max=_FURTHEST)
    features = np.stack([relative, np.log(relative + _FLOOR)])
    return features - features.min(axis=2, keepdims=True)


def _stretch(features: np.ndarray, target: np.ndarray) -> Any:
    """The factors that make the median penalties of the second class those of `target`."""
    if not features[:, :, 1:].size:
        return 1
    given, wanted = (np.median(np.sort(each)[:, :, 1], axis=1) for each in (features, target))
    return (wanted / given)[:, None, None] if given.all() and wanted.all() else 1


def _likeliest(features: np.ndarray, absent: np.ndarray, codes: np.ndarray) -> np.ndarray:
    own = features[:, np.arange(len(codes)), codes].sum(axis=1)
    start = np.array([0.0, 1.0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(absent - np.tensordot(weights, features, 1), axis=1)
        expected = np.tensordot(features, np.exp(logs), 2)
        pull = (weights - start) / _PRIOR
        value = pull @ pull / 2 - logs[np.arange(len(codes)), codes].sum()
        return value, own - expected + pull / _PRIOR

    if not len(codes):
        return start
    return minimize(loss, start, jac=True, bounds=[(0, None), (1e-3, None)]).x
