"""Working coordinates for training: centred, of about unit size, and as narrow as is safe."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.precision import LARGEST_VALUE, SMALLEST_VALUE, power_of_two, round_origin
from voronet.core.validation import FLOAT32, FLOAT64

_SAMPLE = 256  # rows that the size and the fineness of a table are judged by
_FINEST32 = 1e-4  # a gap this small beside the values still has 3 digits in float32
_LARGEST32 = 1e12  # squared distances stay well inside float32
_LARGEST64 = 1e100


class Frame(NamedTuple):
    """The map ``(x - origin) / scale``. With one scale for all features, it keeps the metric."""

    origin: np.ndarray
    scale: float | np.ndarray
    dtype: np.dtype

    def inward(self, rows: np.ndarray) -> np.ndarray:
        """The user's rows in working coordinates."""
        result = np.empty(rows.shape, self.dtype)
        for at in range(0, len(rows), 4096):
            result[at : at + 4096] = (rows[at : at + 4096] - self.origin) / self.scale
        return result

    def outward(self, points: np.ndarray) -> np.ndarray:
        """Working points in the user's coordinates."""
        return (points.astype(FLOAT64) * self.scale + self.origin).clip(
            -LARGEST_VALUE, LARGEST_VALUE
        )


def choose_frame(*tables: np.ndarray, units: np.ndarray | None = None) -> Frame:
    """A frame for these tables' rows: float32 unless that would blur neighbours or overflow.

    Given `units`, each feature is divided by its own, in float64.
    """
    origin = round_origin(tables[0]).astype(FLOAT64)
    reaches = abs(extent_of(*tables) - origin).max(axis=0)
    if units is not None:
        return Frame(origin, np.maximum(units, reaches / _LARGEST64), FLOAT64)
    reach = reaches.max()
    rng = np.random.default_rng(0)
    sample = np.vstack([rows[some_rows(len(rows), _SAMPLE, rng)] for rows in tables]) - origin
    sizes = abs(sample).max(axis=1)
    typical = np.median(sizes[sizes > 0]) if sizes.any() else reach
    if 0 < typical < SMALLEST_VALUE:
        raise ValueError(f"the rows differ by less than {SMALLEST_VALUE:g}; scale the features up")
    scale = power_of_two(max(typical, reach / _LARGEST64))
    gaps = cdist(sample, sample, "chebyshev")
    blurred = ((gaps > 0) & (gaps < _FINEST32 * sizes)).any(axis=0)
    narrow = blurred.mean() < 0.1 and reach / scale < _LARGEST32
    return Frame(origin, scale, FLOAT32 if narrow else FLOAT64)


def extent_of(*tables: np.ndarray) -> np.ndarray:
    """Each feature's least and greatest value in these tables, of shape (2, d)."""
    ends = np.array([end for rows in tables for end in (rows.min(axis=0), rows.max(axis=0))])
    return np.stack([ends.min(axis=0), ends.max(axis=0)])


def some_rows(n: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers below `n`, or a sorted sample of `most` of them if they are more."""
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))
