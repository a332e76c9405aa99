"""What both back ends need to know of a codebook."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import CONDENSED_DIMENSIONS, ROUNDOFF64, round_origin
from voronet.core.summary import Summary
from voronet.search.queries import nearest_rival
from voronet.support.arrays import lengths


def require_sum_of_squares(book: Codebook) -> None:
    """Refuse a metric that exported files would take for the Euclidean one."""
    metric = book.embedding.metric
    if metric.power != 2:
        raise ValueError(
            f"the {metric.name} metric cannot be exported; use the euclidean or cosine metric"
        )


def is_condensed(book: Codebook, summary: Summary) -> bool:
    """Whether interior points may have been dropped.

    A row may then be near a dropped point and far from all that are left, so that nearly the
    nearest of those is not good enough. Of two points p and b at nearly one distance from a row
    q, the nearer is told by the sign of their bisector, in which nothing large cancels:

        |p - q|² - |b - q|² = Σ (p - b)((p - q) + (b - q))
    """
    n, d = book.sites.shape
    return d <= CONDENSED_DIMENSIONS and (summary.rows or 0) > n


def rival_gaps(book: Codebook) -> np.ndarray:
    """At most the distance from each base point to the nearest of another class."""
    _, points, weights = book.search_space
    if weights is None:
        return nearest_rival(points, book.codes)[0]
    weighed = (points - round_origin(points)) * weights
    return nearest_rival(weighed, book.codes)[0] - 8 * ROUNDOFF64 * lengths(weighed)
