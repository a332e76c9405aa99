"""The pairs of cells that share a facet, by whichever method suits the points."""

import numpy as np

from voronet import progress
from voronet.support.parameters import require_choice
from voronet.tessellation.delaunay.edges import MOST_DELAUNAY_DIMENSIONS, delaunay_edges
from voronet.tessellation.lp import FacetTests
from voronet.tessellation.span import affine_span

METHODS = ("auto", "delaunay", "lp")

# The most points and the most effort for LP tests.
LP_POINTS = 2_000
TESSELLATION_LP_STEPS = 3e11

FEWER = "use fewer base points, such as the prototypes of voronet.LVQ"


def find_edges(points: np.ndarray, method: str = "auto") -> tuple[np.ndarray, str]:
    """The sorted pairs i < j of distinct `points` whose cells share a facet, and the method."""
    require_choice("method", method, METHODS)
    n = len(points)
    if method != "lp":
        span = affine_span(points, MOST_DELAUNAY_DIMENSIONS)
        if span is None and method == "delaunay":
            most = MOST_DELAUNAY_DIMENSIONS
            raise ValueError(f"method='delaunay' takes up to {most} dimensions; use method='lp'")
        if span is not None:
            if (edges := delaunay_edges(span)) is None:
                raise ValueError(
                    f"the triangulation of {n:,} points in {span.rank} dimensions is too big; "
                    + FEWER
                )
            return edges, "delaunay"
    if n > LP_POINTS:
        raise ValueError(
            f"{n:,} points have {n * (n - 1) // 2:,} pairs, and LP tests take up to "
            f"{LP_POINTS:,} points; {FEWER}"
        )
    return _tested_edges(points), "lp"


def _tested_edges(points: np.ndarray) -> np.ndarray:
    n = len(points)
    # Each pair brings its share of the steps, so that a job too long is refused at its start.
    tests = FacetTests(points, TESSELLATION_LP_STEPS / 1000)
    share = TESSELLATION_LP_STEPS / max(n * (n - 1) / 2, 1)
    touch = ~np.eye(n, dtype=bool)
    with progress.bar("Testing pairs", n - 1) as advance:
        for point in range(n - 1):
            rivals = np.flatnonzero(touch[point])
            tests.steps += share * (n - 1 - point)
            found = tests.facets(point, rivals, rivals > point)
            touch[point + 1 :, point] = np.isin(np.arange(point + 1, n), found)
            if tests.gave_up:
                raise ValueError(f"the LP tests of {n:,} points take too many steps; {FEWER}")
            advance(1)
    return np.argwhere(np.tril(touch).T)
