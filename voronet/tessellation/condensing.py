"""Voronoi condensing: the points whose cells border on another class."""

import numpy as np

from voronet.tessellation.delaunay.edges import edges_if_cheap

# A point is remote if it is this many times further from the relevant ones than they are wide.
REMOTE = 2.0**9


def relevant_points(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The ascending rows of the distinct `points` that border on another class, or are `remote`.

    Dropping the others changes no answer and no set of tied classes. One class gives one row.
    Where there is no triangulation of a reasonable size, all rows are kept.
    """
    if (codes == codes[0]).all():
        return np.zeros(1, np.int64)
    edges = edges_if_cheap(points, codes)
    if edges is None:
        return np.arange(len(points))
    relevant = np.unique(edges)
    return np.union1d(relevant, remote(points, relevant))


def remote(points: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """The row of the furthest point if it is remote from the `relevant` rows, else no row.

    Far from the relevant points all of them are about as near, so a network need not trace the
    boundary there. A remote point shows how far out the table itself still tells classes apart.
    """
    distances = abs(points - points[relevant[0]]).max(axis=1)
    extent = np.ptp(points[relevant], axis=0).max()
    planes_can_cross = points.shape[1] > 1
    if planes_can_cross and distances.max() > REMOTE * extent:
        return distances.argmax(keepdims=True)
    return relevant[:0]
