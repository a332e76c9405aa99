"""Qhull's Delaunay triangulation, certified by exact predicates. It needs nothing compiled."""

import numpy as np
from scipy.spatial import Delaunay, QhullError

from voronet.support.arrays import chunks
from voronet.support.cancellation import checkpoint
from voronet.tessellation.delaunay import predicates
from voronet.tessellation.delaunay.insertion import GHOST


def _signs(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The exact sign of the test in each row of `rows`."""
    rank = points.shape[1]
    scale = predicates.unit_scale(points)
    signs = np.zeros(len(rows), np.int64)
    for chunk in chunks(len(rows), 32):
        checkpoint()
        part, out = rows[chunk].T, signs[chunk]
        determinant, bound = predicates.evaluate(points[part], rank, scale)
        out[:] = np.sign(determinant)
        doubt = abs(determinant) <= predicates.expansion_error(bound, len(part) - 1, rank)
        out[doubt] = predicates.exact_signs(points, part[:, doubt], rank)
    return signs


def certified_qhull(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The fields of a `Triangulation` of about `most` simplices a point or fewer, if it is right.

    It is right if it uses every point, no simplex is flat, any two at a facet lie on its two
    sides and outside each other's spheres, and the hull is convex at each ridge and has one
    extreme point behind all its facets.
    """
    rank = points.shape[1]
    centred = (points - np.median(points, axis=0)) * predicates.unit_scale(points)
    try:
        # Qhull cannot be stopped, so a sample first shows whether the points lie along curves.
        sample = centred[::8]
        if len(sample) > 64 and Delaunay(sample).nsimplex > most * len(sample):
            return None
        found = Delaunay(centred)
    except QhullError:
        return None
    corners, across = found.simplices, found.neighbors
    if not np.array_equal(np.unique(corners), np.arange(len(points))):
        return None
    if not (turn := _signs(points, corners)).all():
        return None

    def beyond(simplex: np.ndarray, at: np.ndarray, point: np.ndarray) -> np.ndarray:
        rows = corners[simplex]
        rows[np.arange(len(rows)), at] = point
        return -turn[simplex] * _signs(points, rows)

    inner, at = np.nonzero(across > np.arange(len(corners))[:, None])
    outer = across[inner, at]
    point = corners[outer, (across[outer] == inner[:, None]).argmax(axis=1)]
    inside = turn[inner] * _signs(points, np.c_[corners[inner], point])
    if (inside > 0).any() or (beyond(inner, at, point) <= 0).any():
        return None
    ties = np.c_[inner, outer][inside == 0]

    owner, at = np.nonzero(across < 0)
    hull = np.sort(corners[owner][np.arange(rank + 1) != at[:, None]].reshape(-1, rank))
    ridges = np.concatenate([np.delete(hull, corner, axis=1) for corner in range(rank)])
    if (np.unique(ridges, axis=0, return_counts=True)[1] != 2).any():
        return None
    corner, facet = np.divmod(np.lexsort(ridges.T).reshape(-1, 2).T, len(hull))
    bend = beyond(owner[facet[0]], at[facet[0]], hull[facet[1], corner[1]])
    extreme = np.lexsort(points.T)[0]
    if (bend > 0).any() or (beyond(owner, at, np.full(len(hull), extreme)) > 0).any():
        return None
    ghosts = np.c_[hull, np.full(len(hull), GHOST)]
    return np.r_[corners, ghosts], np.r_[ties, facet.T[bend == 0] + len(corners)]
