"""How a row's nearest base points become its label and its probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voronet.support.choices import VOTE_WEIGHTS
from voronet.support.parameters import require_choice, require_count, require_non_negative


@dataclass(frozen=True)
class Calibration:
    """Probabilities from the distance d to each class's nearest base point.

    They are the softmax of ``-quadratic * d² - logarithmic * log(d² + floor)``, with d measured
    between `Codebook.sites`. That falls as d grows, so the largest is the label's.
    """

    quadratic: float
    logarithmic: float
    floor: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require_non_negative(name, value, most=np.finfo(np.float64).max)
        if not self.floor or not (self.quadratic or self.logarithmic):
            raise ValueError("a calibration needs a floor and a weight above 0")

    @np.errstate(over="ignore", invalid="ignore")
    def logits(self, distances: np.ndarray) -> np.ndarray:
        """Log-probabilities (rows, classes), the nearest class's being 0."""
        squares = np.square(distances)
        least = squares.min(axis=1, keepdims=True)
        penalty = self.quadratic * (squares - least)
        penalty += self.logarithmic * np.log((squares + self.floor) / (least + self.floor))
        penalty[squares == least] = 0
        return -np.nan_to_num(penalty, nan=np.inf, posinf=np.inf)

    def probabilities(self, distances: np.ndarray) -> np.ndarray:
        odds = np.exp(self.logits(distances))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Vote:
    """The k-nearest-neighbour rule, with a reject option.

    Neighbours are ranked by distance, then by class, and a tied vote goes to the first class.
    Distances here are in scikit-learn's units for the metric: see `Metric.reported`.
    """

    n_neighbors: int = 1
    weights: str = "uniform"
    max_distance: float | None = None  # a row further than this from every point is an outlier
    outlier_label: Any = None
    calibration: Calibration | None = None  # for one neighbour, in place of shares of 0 and 1

    def __post_init__(self) -> None:
        require_count("n_neighbors", self.n_neighbors)
        require_choice("weights", self.weights, VOTE_WEIGHTS)
        vars(self).update(n_neighbors=int(self.n_neighbors))
        if self.max_distance is not None:
            require_non_negative("max_distance", self.max_distance, np.finfo(np.float64).max)
            vars(self).update(max_distance=float(self.max_distance))
        elif self.outlier_label is not None:
            raise ValueError("outlier_label needs a max_distance, beyond which a row gets it")
        if self.calibration is not None and self.n_neighbors > 1:
            raise ValueError("a vote of several neighbours gives its shares, and is not calibrated")

    @property
    def is_nearest_label(self) -> bool:
        """Whether every row simply gets the label of its nearest base point."""
        return self.n_neighbors == 1 and self.max_distance is None

    @property
    def weighs_by_distance(self) -> bool:
        return self.weights == "distance" and self.n_neighbors > 1

    def shares(self, distances: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
        """Each class's share (rows, classes) of the votes of neighbours (rows, k), nearest first.

        By distance a vote is 1 / d; or if some neighbours are at distance 0, only those count.
        """
        votes = np.ones(codes.shape)
        if self.weighs_by_distance:
            # Relative to the nearest, so that nothing overflows.
            nearest = distances[:, :1]
            np.divide(nearest, distances, out=votes, where=distances > nearest)
        cells = np.arange(len(codes))[:, None] * n_classes + codes
        totals = np.bincount(cells.ravel(), votes.ravel(), len(codes) * n_classes)
        return totals.reshape(-1, n_classes) / votes.sum(axis=1, keepdims=True)
