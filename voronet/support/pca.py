"""Principal component analysis that outliers cannot steer."""

from typing import NamedTuple

import numpy as np

from voronet.support.arrays import lengths, thinned

_SAMPLE = 20_000
_USUAL = 0.9  # rows further from the median than this share of them are pulled in
_MOST_EXACT = 2048  # features; for more, the leading axes come from a randomised SVD
_EXACT_AN_AXIS = 128  # and so they do for more than this many features for each axis wanted


class Components(NamedTuple):
    centre: np.ndarray  # (d,)
    axes: np.ndarray  # (d, k) orthonormal columns, by falling variance
    deviations: np.ndarray  # (k,): the standard deviation along each
    total: float  # the root of the variance along all d axes


def principal_components(rows: np.ndarray, most: int | None = None) -> Components:
    """The `most` leading axes of a sample of the rows, or by default all d of them."""
    sample = thinned(rows, _SAMPLE)
    median = np.median(thinned(sample, 256), axis=0).astype(np.float64)
    sample = sample - median
    sizes = lengths(sample)
    unit = np.quantile(sizes, _USUAL) or sizes.max() or 1.0
    sample /= np.maximum(sizes, unit)[:, None]
    mean = sample.mean(axis=0)
    sample -= mean
    if most is None or rows.shape[1] <= min(_MOST_EXACT, _EXACT_AN_AXIS * most):
        squares, axes = np.linalg.eigh(sample.T @ sample)
        norms, axes = np.sqrt(squares.clip(min=0))[::-1], axes[:, ::-1]
    else:
        from sklearn.utils.extmath import randomized_svd

        _, norms, transposed = randomized_svd(sample, most, random_state=0)
        axes = transposed.T
    per_row = unit / np.sqrt(len(sample))
    total = float(np.linalg.norm(sample) * per_row)
    leading = np.ascontiguousarray(axes[:, :most])
    return Components(median + mean * unit, leading, norms[:most] * per_row, total)
