"""Leave-one-out cross-validation of a nearest-neighbour vote (Lachenbruch and Mickey 1968)."""

from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.core.precision import distinct_points, row_keys
from voronet.core.scaling import standardiser
from voronet.core.vote import Vote
from voronet.search import costs
from voronet.search.base_points import without_spare_copies
from voronet.search.queries import nearest
from voronet.support.arrays import chunks, sample_indices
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
    rows: np.ndarray,
    labels: np.ndarray,
    metric: str = "euclidean",
    scale: bool = False,
    vote: Vote | None = None,
) -> LeaveOneOut | None:
    """Estimate the accuracy of `compile` on new rows; None if too few rows differ.

    A row's copies are left out with it, since a row that finds itself proves nothing. A row that
    is taken for an outlier counts as wrong.
    """
    vote = vote or Vote()
    k = vote.n_neighbors
    codes = np.unique(labels, return_inverse=True)[1]
    distinct = distinct_points(rows, codes)
    has_copies = len(distinct.rows) < len(rows)
    points, point_codes = rows, codes
    if has_copies and k == 1:
        points, point_codes = rows[distinct.rows], distinct.codes
    elif has_copies and (kept := without_spare_copies(rows, codes, k)) is not None:
        points, point_codes = rows[kept], codes[kept]
    # No point has more than k copies now, so k others are among a row's 2k nearest.
    wanted = min(2 * k if has_copies else k + 1, len(points))
    most_copies = np.unique(row_keys(points), return_counts=True)[1].max() if has_copies else 1
    if len(points) - most_copies < k:
        return None
    sample = sample_indices(len(rows), _sample_size(*points.shape), generator(0))

    def hits(embedding: Embedding) -> np.ndarray:
        embedded = embedding.apply(points)
        if not np.isfinite(embedded).all():  # a row at the centre has no cosine distance
            return np.zeros(len(sample), bool)
        asked = embedding.apply(rows[sample])
        power = embedding.metric.power
        distances, found = nearest(embedded, asked, wanted, codes=point_codes, power=power)
        is_itself = np.transpose([(points[rank] == rows[sample]).all(axis=1) for rank in found.T])
        others = np.argsort(is_itself, axis=1, kind="stable")[:, :k]
        distances = embedding.metric.reported(np.take_along_axis(distances, others, axis=1))
        voters = point_codes[np.take_along_axis(found, others, axis=1)]
        answers = [
            vote.shares(distances[part], voters[part], n_classes).argmax(axis=1)
            for part in chunks(len(sample), n_classes)
        ]
        is_near = distances[:, 0] <= (np.inf if vote.max_distance is None else vote.max_distance)
        return (np.concatenate(answers) == codes[sample]) & is_near

    n_classes = codes.max() + 1
    right = hits(standardiser(rows, metric) if scale else Embedding(metric=Metric.named(metric)))
    if_scaled = None
    if not scale and vote.max_distance is None and _could_be_beaten(right):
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
