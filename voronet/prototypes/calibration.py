"""Temperature scaling: the softmax of class distances that is likeliest on held-out rows."""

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


def calibrate(distances: np.ndarray, codes: np.ndarray) -> Calibration:
    """Fit to the class `distances` (rows, classes) of held-out rows, whose classes are `codes`.

    With no rows, a class's odds are one over its squared distance.
    """
    possible = np.isfinite(distances[np.arange(len(codes)), codes])
    squares, codes = np.square(distances[possible]), codes[possible]
    least = squares.min(axis=1, keepdims=True)
    unit = float(np.median(least[least > 0])) if least.any() else 1.0
    relative = (squares / unit).clip(max=_FURTHEST)
    features = np.stack([relative, np.log(relative + _FLOOR)])
    features -= features.min(axis=2, keepdims=True)
    own = features[:, np.arange(len(codes)), codes].sum(axis=1)
    absent = np.where(np.isinf(squares), -np.inf, 0)
    start = np.array([0.0, 1.0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(absent - np.tensordot(weights, features, 1), axis=1)
        expected = np.tensordot(features, np.exp(logs), 2)
        pull = (weights - start) / _PRIOR
        value = pull @ pull / 2 - logs[np.arange(len(codes)), codes].sum()
        return value, own - expected + pull / _PRIOR

    weights = start
    if len(codes):
        weights = minimize(loss, start, jac=True, bounds=[(0, None), (1e-3, None)]).x
    return Calibration(float(weights[0] / unit), float(weights[1]), _FLOOR * unit)
