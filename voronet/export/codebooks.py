"""What both back ends need to know of a codebook."""

from voronet.core.codebook import Codebook
from voronet.core.precision import CONDENSED_DIMENSIONS
from voronet.core.summary import Summary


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
