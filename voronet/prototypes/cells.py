"""Samples of the rows, and their sums, medians and robust weights in each prototype's cell."""

import numpy as np
from scipy import sparse

from voronet.prototypes.settings import OUTLIER_RATIO
from voronet.support.arrays import LabelledRows, sample_indices


def subsample(data: LabelledRows, most: int, rng: np.random.Generator) -> LabelledRows:
    """At most this many rows, drawn evenly."""
    return data if len(data.rows) <= most else data.take(sample_indices(len(data.rows), most, rng))


def cell_sums(
    rows: np.ndarray, cells: np.ndarray, n: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum (n, d) of the rows in each of `n` cells, and their total weight (n, 1)."""
    weights = weights.astype(rows.dtype)
    members = sparse.csc_array((weights, cells, np.arange(len(rows) + 1)), shape=(n, len(rows)))
    return members @ rows, np.bincount(cells, weights, n)[:, None]


def by_cell(cells: np.ndarray) -> np.ndarray:
    """A stable order of the rows by cell. NumPy sorts narrow integers in linear time."""
    return np.argsort(cells.astype(np.min_scalar_type(cells.max())), kind="stable")


def cell_medians(values: np.ndarray, cells: np.ndarray, n: int) -> np.ndarray:
    """The median of the positive `values` in each of `n` cells; that of all where it has none."""
    kept = (values > 0) & (values < np.inf)
    values, cells = values[kept], cells[kept]
    if not len(values):
        return np.ones(n)
    counts = np.bincount(cells, minlength=n)
    middles = (counts.cumsum() - counts + counts // 2).clip(max=len(values) - 1)
    rising = np.argsort(values)
    medians = values[rising[by_cell(cells[rising])[middles]]]
    return np.where(counts > 0, medians, values[rising[len(values) // 2]])


def outlier_cap(squares: np.ndarray) -> float:
    """The squared distance beyond which a row counts as an outlier among these."""
    if not len(positive := squares[squares > 0]):
        return 1.0
    return OUTLIER_RATIO * float(np.quantile(positive, 0.9, method="lower"))


def robust_weights(squares: np.ndarray, cap: float | np.ndarray) -> np.ndarray:
    """Weights for rows at these squared distances: 1 up to `cap`, and beyond it ever less."""
    return cap / np.maximum(squares, cap)
