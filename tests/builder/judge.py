"""Small tables, hard queries, and the oracle's verdict on a network's answers."""

import numpy as np
from scipy.spatial import QhullError, Voronoi
from scipy.spatial.distance import cdist

from tests.oracle import Oracle, probes, run_network


def voronoi_vertices(X, most=300):
    """Where rounding opens holes between cells; none if Qhull cannot take the table."""
    centre, scale = np.median(X, axis=0), np.ptp(X, axis=0).max()
    if not 2 <= X.shape[1] <= 5 or not scale:
        return X[:0]
    try:
        found = Voronoi((X - centre) / scale).vertices
    except QhullError:
        return X[:0]
    return found[:: len(found) // most + 1] * scale + centre


def hard_queries(X, y):
    """The rows, their Voronoi vertices and the floats next to those, and both sides of borders."""
    vertices = voronoi_vertices(X)
    rng = np.random.default_rng(0)
    nudged = vertices + np.spacing(vertices) * rng.integers(-2, 3, vertices.shape)
    step = X[(cdist(X, X) + np.where(y[:, None] == y, np.inf, 0)).argmin(axis=1)] - X
    beside = [X + share * step for share in (0, 0.49999, 0.5, 0.50001)]
    return np.vstack([probes(X, 60), vertices, nudged, *beside])


def wrong_answers(network, points, y, Q, embed=lambda rows: rows):
    """The rows of Q whose answer has no point within 1 + 1e-6 of the nearest distance."""
    return Oracle(points, y).wrong(embed(Q), run_network(network, Q), 1e-6, first_of_ties=False)


def noise(n, d, classes=3, seed=0):
    rng = np.random.default_rng([n, d, seed])
    return rng.normal(size=(n, d)), rng.permutation(n) % classes


def lattice(side, d):
    return np.indices((side,) * d).reshape(d, -1).T.astype(float)
