"""The reject option: the distance beyond which a row is an outlier, by conformal prediction."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.search import Searcher
from voronet.support.arrays import sample_indices
from voronet.support.parameters import require_positive

_MOST_ROWS = 100_000  # that are left out in turn


def with_outliers(
    book: Codebook,
    max_distance: float | None,
    reject_rate: float | None,
    label: Any,
    X: Any = None,
) -> Codebook:
    """The codebook that rejects rows beyond `max_distance`, or `reject_rate` of rows like `X`."""
    if (max_distance is None) == (reject_rate is None):
        raise ValueError("outliers need either a max_distance or a reject_rate, and not both")
    if reject_rate is None and X is not None:
        raise ValueError("X is for choosing the distance by reject_rate; leave it out")
    book.require_interior("max_distance")
    if reject_rate is not None:
        require_positive("reject_rate", reject_rate, most=1)
        max_distance = _conformal_quantile(_nearest_distances(book, X), reject_rate)
    return replace(book, vote=replace(book.vote, max_distance=max_distance, outlier_label=label))


def _nearest_distances(book: Codebook, X: Any) -> np.ndarray:
    """Each row's distance to its nearest base point; without `X`, each point's to its next."""
    embedding, points, _ = book.search_space
    if X is None:
        rows = points[sample_indices(len(points), _MOST_ROWS, np.random.default_rng(0))]
        rank = min(2, len(points))
    else:
        rows = embedding.apply(validation.as_rows(X, book.feature_names, book.n_features))
        rank = 1
    distances = Searcher.of(book).nearest(rows, rank)[0][:, -1]
    if not (placed := np.isfinite(distances)).all():
        raise validation.RowError(int(placed.argmin()), None, embedding.fault)
    return embedding.metric.reported(distances)


def _conformal_quantile(distances: np.ndarray, rate: float) -> float:
    """The least of n distances that one more like them exceeds with a chance of at most `rate`."""
    n = len(distances)
    rank = max(ceil((n + 1) * (1 - rate) - 1e-9), 1)
    if rank > n:
        needed = ceil(1 / rate - 1)
        raise ValueError(f"reject_rate={rate} needs {needed:,} rows or more, and there are {n:,}")
    # A little more, so that rounding does not reject the rows at this very distance.
    return float(np.partition(distances, rank - 1)[rank - 1]) * (1 + 1e-12)
