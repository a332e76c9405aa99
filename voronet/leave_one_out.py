"""Leave-one-out cross-validation of the nearest-neighbour rule (Lachenbruch and Mickey 1968)."""

from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.core.precision import distinct_points
from voronet.core.scaling import standardiser
from voronet.search import costs
from voronet.search.queries import nearest
from voronet.support.arrays import sample_indices
from voronet.support.holdout import mcnemar
from voronet.support.seeds import generator

# The sample shrinks as the table grows, so that a scan for it takes about this many products.
_PRODUCTS = 10**10
_MOST_ROWS = 1000  # a standard error of at most 1.6 points
_FEWEST_ROWS = 200  # and of 3.5
_CLEAR_LEAD = 2.0  # standard errors


class LeaveOneOut(NamedTuple):
    accuracy: float
    rows: int  # how many were left out in turn
    has_copies: bool  # whether any rows repeat
    majority: float  # the share of the commonest class
    if_scaled: float | None  # the accuracy on standardised features, if that is clearly more


def leave_one_out(
    rows: np.ndarray, labels: np.ndarray, metric: str = "euclidean", scale: bool = False
) -> LeaveOneOut | None:
    """Estimate the accuracy of `compile` on new rows; None if the rows are all the same.

    A row's copies are left out with it, since a row that finds itself proves nothing.
    """
    codes = np.unique(labels, return_inverse=True)[1]
    distinct = distinct_points(rows, codes)
    if len(distinct.rows) < 2:
        return None
    has_copies = len(distinct.rows) < len(rows)
    points = rows[distinct.rows] if has_copies else rows
    sample = sample_indices(len(rows), _sample_size(*points.shape), generator(0))

    def hits(embedding: Embedding) -> np.ndarray:
        embedded = embedding.apply(points)
        if not np.isfinite(embedded).all():  # a row at the centre has no cosine distance
            return np.zeros(len(sample), bool)
        found = nearest(embedded, embedding.apply(rows[sample]), 2, codes=distinct.codes)[1]
        is_itself = (points[found[:, 0]] == rows[sample]).all(axis=1)
        return distinct.codes[np.where(is_itself, found[:, 1], found[:, 0])] == codes[sample]

    right = hits(standardiser(rows, metric) if scale else Embedding(metric=Metric.named(metric)))
    if_scaled = None
    if not scale and _could_be_beaten(right):
        try:
            rival = hits(standardiser(rows, metric))
        except ValueError:  # the features cannot be standardised
            rival = right
        if mcnemar(rival, right).exceeds(_CLEAR_LEAD):
            if_scaled = float(rival.mean())
    majority = float(np.bincount(codes).max() / len(codes))
    return LeaveOneOut(float(right.mean()), len(sample), has_copies, majority, if_scaled)


def _sample_size(n: int, d: int) -> int:
    """As many rows as NumPy can search before the kernels would load, if those are enough."""
    row_cycles = n * (d * costs.NUMPY_COORDINATE + costs.NUMPY_POINT)
    in_numpy = int(0.9 * costs.START_NUMBA / row_cycles)
    size = in_numpy if in_numpy >= _FEWEST_ROWS else _PRODUCTS // (n * d)
    return min(_MOST_ROWS, max(_FEWEST_ROWS, size))


def _could_be_beaten(right: np.ndarray) -> bool:
    return bool(mcnemar(np.ones_like(right), right).exceeds(_CLEAR_LEAD))
