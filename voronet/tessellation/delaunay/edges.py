"""Which Voronoi cells share a facet, from the Delaunay triangulation."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from voronet.tessellation.delaunay.insertion import GHOST
from voronet.tessellation.delaunay.triangulation import Triangulation, triangulate
from voronet.tessellation.span import Span, affine_span

# Beyond this many dimensions, a point has thousands of simplices.
MOST_DELAUNAY_DIMENSIONS = 5

# The most points, by dimension. Up to three there is no limit.
MOST_DELAUNAY_POINTS = {4: 100_000, 5: 20_000}


def edges_if_cheap(points: np.ndarray, codes: np.ndarray | None = None) -> np.ndarray | None:
    """The `delaunay_edges` of distinct `points`, and None too if they span too many dimensions."""
    span = affine_span(points, MOST_DELAUNAY_DIMENSIONS)
    return None if span is None else delaunay_edges(span, codes)


def delaunay_edges(span: Span, codes: np.ndarray | None = None) -> np.ndarray | None:
    """The sorted pairs i < j whose cells share a facet; with `codes`, those between classes.

    None if the triangulation is too big.
    """
    n = len(span.points)
    codes = np.arange(n) if codes is None else codes
    if span.rank <= 1:
        order = np.lexsort(span.points.T[::-1]) if span.rank else np.arange(1)
        edges = np.sort(np.c_[order[:-1], order[1:]])
        edges = edges[np.lexsort(edges.T[::-1])]
        return edges[codes[edges[:, 0]] != codes[edges[:, 1]]]
    if n > MOST_DELAUNAY_POINTS.get(span.rank, n) or (found := triangulate(span)) is None:
        return None
    holds = _polytopes(found, n)
    keys = []
    for a, b in combinations(found.corners.T, 2):
        wanted = (a != GHOST) & (b != GHOST) & (codes[a] != codes[b])
        a, b = a[wanted].astype(np.int64), b[wanted].astype(np.int64)
        keys.append(_distinct(np.minimum(a, b) * n + np.maximum(a, b)))
    edges = np.c_[np.divmod(_distinct(np.concatenate(keys)), n)]
    return edges if holds is None else edges[_are_facets(edges, holds, span.rank)]


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


def _polytopes(found: Triangulation, n: int) -> sparse.csr_array | None:
    """Points x polytopes, each the simplices of one sphere together; None if all are alone."""
    if not len(found.ties):
        return None
    count = len(found.corners)
    tied = sparse.coo_array((np.ones(len(found.ties)), tuple(found.ties.T)), shape=(count, count))
    count, polytope = connected_components(tied, directed=False)
    real = found.corners != GHOST
    where = found.corners[real], polytope[np.nonzero(real)[0]]
    return sparse.csr_array((np.ones(real.sum(), bool), where), shape=(n, count)).astype(np.int32)


def _are_facets(edges: np.ndarray, holds: sparse.csr_array, rank: int) -> np.ndarray:
    """Tell edges of the polytopes from their diagonals, whose cells meet in less than a facet.

    An edge lies in `rank` polytopes at least, and no third point lies in all of them. Up to three
    dimensions the first condition is enough.
    """
    true = np.zeros(len(edges), bool)
    cost = np.cumsum(np.diff(holds.indptr)[edges].sum(axis=1)) // 2**20
    for part in np.split(np.arange(len(edges)), np.flatnonzero(np.diff(cost)) + 1):
        shared = holds[edges[part, 0]].multiply(holds[edges[part, 1]])
        count = shared.sum(axis=1)
        true[part] = count >= rank
        if rank > 3:
            common = (shared @ holds.T).tocoo()
            always = common.row[common.data == count[common.row]]
            true[part] &= np.bincount(always, minlength=len(part)) == 2
    return true
