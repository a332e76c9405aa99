"""The affine map and the metric that stand between users' rows and their distances."""

from dataclasses import dataclass, replace

import numpy as np

from voronet.core.precision import LARGEST_VALUE
from voronet.support.arrays import chunks, lengths
from voronet.support.choices import METRIC_NAMES
from voronet.support.parameters import require_choice


@dataclass(frozen=True)
class Metric:
    """What code may assume of a distance. It asks these properties, and never the name."""

    name: str
    normalises: bool  # rows are scaled to unit length first, so the origin matters
    power: int  # p of the Minkowski distance that then ranks them

    @property
    def has_planar_bisectors(self) -> bool:
        return self.power == 2

    def reported(self, distances: np.ndarray) -> np.ndarray:
        """Distances between embedded rows in scikit-learn's units: a chord becomes 1 - cos."""
        return np.square(distances) / 2 if self.normalises else distances

    def measured(self, distance: float) -> float:
        """The reverse of `reported`."""
        return (2 * distance) ** 0.5 if self.normalises else distance

    def squared(self, distance: float) -> float:
        """The square of `measured`, with no root taken on the way."""
        return 2 * distance if self.normalises else distance * distance

    @staticmethod
    def named(name: str) -> "Metric":
        require_choice("metric", name, METRIC_NAMES)
        return METRICS[name]


EUCLIDEAN = Metric("euclidean", normalises=False, power=2)
COSINE = Metric("cosine", normalises=True, power=2)
MANHATTAN = Metric("manhattan", normalises=False, power=1)
METRICS = {metric.name: metric for metric in (EUCLIDEAN, COSINE, MANHATTAN)}


@dataclass(frozen=True, eq=False)
class Embedding:
    """The map ``z = (x - shift) @ matrix + offset``, and the metric on z.

    A part that is None is left out, and a 1-d `matrix` is a diagonal. This is also the type of
    every working frame: ``Embedding(origin, 1 / units)``.
    """

    shift: np.ndarray | None = None
    matrix: np.ndarray | None = None
    offset: np.ndarray | None = None
    metric: Metric = EUCLIDEAN

    @property
    def is_affine(self) -> bool:
        """Whether the map has any part."""
        return not (self.shift is None and self.matrix is None and self.offset is None)

    @property
    def is_identity(self) -> bool:
        """Whether `apply` leaves rows as they are."""
        return not (self.is_affine or self.metric.normalises)

    @property
    def mixes_features(self) -> bool:
        """Whether the matrix is a full one."""
        return self.matrix is not None and self.matrix.ndim == 2

    @property
    def fault(self) -> str:
        """Why a finite row comes out of `apply` unusable."""
        if self.metric.normalises:
            return "a zero vector has no cosine distance"
        return f"values beyond {LARGEST_VALUE:g} are too large; rescale the features"

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Float rows (n, d) where distances are measured. Invalid ones come out not finite."""
        return self.normalise(self.affine(rows))

    def apply_as(self, rows: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
        """`apply`, rounded to `dtype`, without a float64 copy of all the rows."""
        result: np.ndarray = np.empty((len(rows), self.apply(rows[:0]).shape[1]), dtype)
        for part in chunks(*rows.shape):
            result[part] = self.apply(rows[part])
        return result

    @np.errstate(all="ignore")
    def affine(self, rows: np.ndarray) -> np.ndarray:
        """The map alone."""
        if self.shift is not None:
            rows = rows - self.shift
        rows = self.linear(rows)
        return rows if self.offset is None else rows + self.offset

    def linear(self, steps: np.ndarray) -> np.ndarray:
        """What steps in x become in z."""
        if self.matrix is None:
            return steps
        return steps @ self.matrix if self.mixes_features else steps * self.matrix

    def pull_back(self, normals: np.ndarray) -> np.ndarray:
        """The normals in x of planes, or the gradients of functions, that are given in z."""
        if self.matrix is None:
            return normals
        return normals @ self.matrix.T if self.mixes_features else normals * self.matrix

    @np.errstate(all="ignore")
    def normalise(self, rows: np.ndarray) -> np.ndarray:
        """Mapped rows at unit length, if the metric asks for that."""
        if not self.metric.normalises:
            return rows
        # Dividing by the largest entry first keeps the squares in range.
        rows = np.divide(rows, abs(rows).max(axis=1, keepdims=True), dtype=np.float64)
        rows /= lengths(rows)[:, None]
        return rows

    def magnitudes(self, rows: np.ndarray) -> np.ndarray:
        """The sum of the sizes of the terms of each coordinate of z, which bounds its rounding."""
        centred = rows if self.shift is None else rows - self.shift
        matrix, offset = (None if p is None else abs(p) for p in (self.matrix, self.offset))
        return Embedding(None, matrix, offset).affine(abs(centred))

    def invert(self, points: np.ndarray) -> np.ndarray:
        """The rows nearest `shift` that the map takes closest to `points`."""
        rows = points if self.offset is None else points - self.offset
        if self.matrix is not None and self.mixes_features:
            rows = rows @ _pseudo_inverse(self.matrix)
        elif self.matrix is not None:
            rows = rows / np.where(self.matrix == 0, np.inf, self.matrix)
        return rows if self.shift is None else rows + self.shift

    def then(self, later: "Embedding") -> "Embedding":
        """The embedding that applies this map and then `later`. This one must have a matrix."""
        assert self.matrix is not None and not self.metric.normalises
        zero = np.zeros(self.matrix.shape[-1])
        shift = self.shift
        gap = zero if self.offset is None else self.offset
        gap = gap if later.shift is None else gap - later.shift
        if gap.any() and (shift is None or not shift.any()):
            # Far from the origin, x @ matrix - constant cancels. Subtract before multiplying.
            shift = Embedding(matrix=self.matrix).invert(-gap)
            gap = self.linear(shift) + gap
        widened = later.mixes_features and not self.mixes_features
        if widened and later.matrix is not None:
            matrix = self.matrix[:, None] * later.matrix
        else:
            matrix = later.linear(self.matrix)
        offset = replace(later, shift=None).affine(gap)
        return Embedding(shift, matrix, offset if offset.any() else None, later.metric)


def _decades(sizes: np.ndarray) -> float:
    return float(np.ptp(np.log10(sizes[sizes > 0]))) if sizes.any() else 0.0


def _pseudo_inverse(matrix: np.ndarray) -> np.ndarray:
    """The Moore-Penrose inverse, even where features or coordinates are in very unlike units.

    Scaling either side of a matrix of full rank on that side leaves its inverse the same.
    """
    columns, rows = (np.hypot.reduce(abs(matrix), axis, keepdims=True) for axis in (0, 1))
    # The shorter side has full rank. Of a square matrix, scale the side in more unlike units.
    units = min(rows, columns, key=lambda side: (np.count_nonzero(side), -_decades(side)))
    units[units == 0] = 1
    return np.linalg.pinv(matrix / units, rtol=max(matrix.shape) * 1e-15) / units.T
