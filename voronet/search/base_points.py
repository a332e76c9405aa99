"""What is searched, and what a search for neighbours finds."""

from typing import NamedTuple

import numpy as np

from voronet.core.validation import frozen

MIXED = -1  # the class of a group of points that holds several
NONE_EXCLUDED = -2  # a class that no point and no group has


class BasePoints(NamedTuple):
    """Row q is ``|(q - p) * weights|`` from the point p. Subtracting first rounds nothing away."""

    points: np.ndarray  # (n, d) float64
    codes: np.ndarray  # (n,) int64 class indices
    weights: np.ndarray  # (d,) float64

    @staticmethod
    def of(
        points: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None
    ) -> "BasePoints":
        """The arrays as the kernels are compiled for them: read-only and in C order."""
        weights = np.ones(points.shape[1]) if weights is None else weights
        return BasePoints(frozen(points, float), frozen(codes, np.int64), frozen(weights, float))

    def take(self, which: np.ndarray) -> "BasePoints":
        points = self.points[which]
        points.flags.writeable = False  # spares a second copy
        return BasePoints.of(points, self.codes[which], self.weights)


class Neighbours(NamedTuple):
    """Each row's nearest points: by distance, then by class, then by number."""

    squares: np.ndarray  # (rows, k) squared distances; infinite where there is no point
    indices: np.ndarray  # (rows, k) int64; -1 where there is no point

    @staticmethod
    def empty(n_rows: int, k: int) -> "Neighbours":
        return Neighbours(np.full((n_rows, k), np.inf), np.full((n_rows, k), -1, np.int64))

    def put(self, which: np.ndarray | slice, found: "Neighbours") -> None:
        self.squares[which] = found.squares
        self.indices[which] = found.indices
