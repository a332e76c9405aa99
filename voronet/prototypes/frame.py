"""Working coordinates for training: centred, of about unit size, and as narrow as is safe."""

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.embedding import Embedding
from voronet.core.precision import LARGEST_VALUE, SMALLEST_VALUE, power_of_two, round_origin
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.support.arrays import sample_indices

_SAMPLE = 256  # rows that the size and the fineness of a table are judged by
_FINEST32 = 1e-4  # a gap this small beside the values still has 3 digits in float32
_LARGEST32 = 1e12  # squared distances stay well inside float32
_LARGEST64 = 1e100


def training_frame(
    *tables: np.ndarray, units: np.ndarray | None = None
) -> tuple[Embedding, np.dtype]:
    """A frame for these tables' rows, and float32 unless that would blur neighbours or overflow.

    One scale for all features keeps the metric. Given `units`, each has its own, in float64.
    """
    origin = round_origin(tables[0]).astype(FLOAT64)
    reaches = abs(extent_of(*tables) - origin).max(axis=0)
    if units is not None:
        return Embedding(origin, 1 / np.maximum(units, reaches / _LARGEST64)), FLOAT64
    reach = reaches.max()
    rng = np.random.default_rng(0)
    sample = np.vstack([rows[sample_indices(len(rows), _SAMPLE, rng)] for rows in tables]) - origin
    sizes = abs(sample).max(axis=1)
    typical = np.median(sizes[sizes > 0]) if sizes.any() else reach
    if 0 < typical < SMALLEST_VALUE:
        raise ValueError(f"the rows differ by less than {SMALLEST_VALUE:g}; scale the features up")
    scale = power_of_two(max(typical, reach / _LARGEST64))
    gaps = cdist(sample, sample, "chebyshev")
    blurred = ((gaps > 0) & (gaps < _FINEST32 * sizes)).any(axis=0)
    narrow = blurred.mean() < 0.1 and reach / scale < _LARGEST32
    return Embedding(origin, np.full(len(origin), 1 / scale)), FLOAT32 if narrow else FLOAT64


def restored(frame: Embedding, points: np.ndarray) -> np.ndarray:
    """Trained points in the user's coordinates, within the range that can be compiled."""
    return frame.invert(points).clip(-LARGEST_VALUE, LARGEST_VALUE)


def extent_of(*tables: np.ndarray) -> np.ndarray:
    """Each feature's least and greatest value in these tables, of shape (2, d)."""
    ends = np.array([end for rows in tables for end in (rows.min(axis=0), rows.max(axis=0))])
    return np.stack([ends.min(axis=0), ends.max(axis=0)])
