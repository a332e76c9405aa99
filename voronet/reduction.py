"""Fewer base points with the same boundary: repeats are merged, and interior points dropped."""

from dataclasses import replace

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.precision import (
    CONDENSED_DIMENSIONS,
    EPSILON,
    ROUNDOFF64,
    SMALLEST_VALUE,
    distinct_points,
    require_apart,
)
from voronet.search.queries import nearest_rival
from voronet.support.arrays import lengths, thinned

# Rounding moves each of a row and two points by 2u of its length, and half a gap must bear that.
_LEAST_GAP = 16 * ROUNDOFF64 / min(EPSILON.values())


def merge_repeats(book: Codebook) -> tuple[Codebook, int]:
    """Each distinct point once, with its majority class; and how many had several classes.

    In a vote, each copy counts. A quantiser keeps them too, since its labels are their numbers.
    """
    _require_measurable(book)
    _require_faithful_map(book)
    if book.vote.n_neighbors > 1:
        return book, 0
    rows, codes, conflicts = distinct_points(book.search_space.points, book.codes)
    is_quantiser = np.array_equal(book.labels, np.arange(len(book.labels)))
    if is_quantiser or len(rows) == len(book.points):
        return book, conflicts
    return book.select(rows, codes), conflicts


def condense(book: Codebook) -> Codebook:
    """Voronoi condensing: only the distinct points whose cells touch another class's."""
    if not book.vote.is_nearest_label or book.vote.calibration:
        return book
    rows = _boundary_points(book)
    if rows is None or len(rows) == len(book.points):
        return book
    return replace(book.select(rows, book.codes[rows]), condensed=True)


def _boundary_points(book: Codebook) -> np.ndarray | None:
    """The points that draw the boundary, or None if they cannot be told from the others."""
    if (book.codes == book.codes[0]).all():
        return np.arange(1)
    if book.sites.shape[1] > CONDENSED_DIMENSIONS or not book.embedding.metric.has_planar_bisectors:
        return None
    from voronet.tessellation import relevant_points

    space = book.search_space
    is_rounded = space.weights is not None and book.n_features > 1  # on a line, only order counts
    points = book.sites if is_rounded else space.points
    if len(distinct_points(points, book.codes).rows) < len(points):
        return None
    rows = np.arange(len(points))[relevant_points(points, book.codes)]
    return None if is_rounded and _is_blurred(points[rows], book.codes[rows]) else rows


def _is_blurred(points: np.ndarray, codes: np.ndarray) -> bool:
    """Whether rounding these points may have changed which cells touch, by more than epsilon."""
    gaps, _ = nearest_rival(points, codes)
    return bool((gaps < _LEAST_GAP * lengths(points)).any())


def _require_measurable(book: Codebook) -> None:
    sites = book.sites
    if (tiny := (sites < SMALLEST_VALUE) & (sites > -SMALLEST_VALUE) & (sites != 0)).any():
        require_apart(sites, np.where(tiny, 0, sites), book.codes, "scale the features up")


def _require_faithful_map(book: Codebook) -> None:
    """Refuse a map whose rounding changes many gaps between classes by more than epsilon.

    That happens in a cluster far from the shift. Mapping a gap itself rounds much less.
    """
    embedding = book.search_space.embedding
    if book.mapped or embedding.matrix is None or embedding.metric.normalises:
        return
    rows = thinned(np.arange(len(book.points)), 2000)
    rows = rows[np.argsort(book.sites[rows].sum(axis=1))]  # a cluster's points follow one another
    steps = np.diff(book.points[rows], axis=0)
    errors = lengths(np.diff(book.sites[rows], axis=0) - embedding.linear(steps))
    gaps = lengths(Embedding(matrix=embedding.matrix).magnitudes(steps))
    blurred = (errors > min(EPSILON.values()) * gaps) & (gaps > 0)
    if np.count_nonzero(blurred & (np.diff(book.codes[rows]) != 0)) > max(len(rows) / 20, 1):
        raise ValueError(
            "the map's matrix rounds away the gaps between points that lie far from its shift; "
            "replace no-data values, subtract an offset, or leave out the features that it ignores"
        )
