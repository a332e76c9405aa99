"""Slow, plain answers to which Voronoi cells share a facet."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import Delaunay


def qhull_edges(X):
    """Right for well-scaled points in general position."""
    simplices = np.sort(Delaunay(X).simplices).tolist()
    return sorted({pair for simplex in simplices for pair in combinations(simplex, 2)})


def linprog_edges(X):
    """Pairs with a point on their bisector clear of every other cell. X is modest whole numbers."""
    X = X - X[0]
    squares, edges = (X * X).sum(axis=1), []
    for i, j in combinations(range(len(X)), 2):
        rest = np.setdiff1d(np.arange(len(X)), [i, j])
        result = linprog(
            np.r_[np.zeros(X.shape[1]), -1],
            np.c_[2 * (X[rest] - X[i]), np.ones(len(rest))],
            squares[rest] - squares[i],
            [np.r_[2 * (X[j] - X[i]), 0]],
            [squares[j] - squares[i]],
            bounds=[(None, None)] * X.shape[1] + [(None, 1)],
        )
        if result.fun < -1e-6:
            edges.append((i, j))
    return edges


def rational_edges(X):
    """In the plane, exactly: the other points leave an open interval of the pair's bisector."""
    points, edges = [(Fraction(a), Fraction(b)) for a, b in X.tolist()], []
    for (i, (ax, ay)), (j, (bx, by)) in combinations(enumerate(points), 2):
        low, high = -np.inf, np.inf
        for x, y in points[:i] + points[i + 1 : j] + points[j + 1 :]:
            # At middle + t * normal, the pair is nearer than (x, y) if slope * t < room.
            slope = 2 * ((x - ax) * (ay - by) + (y - ay) * (bx - ax))
            room = (x - ax) * (x - bx) + (y - ay) * (y - by)
            if slope > 0:
                high = min(high, room / slope)
            elif slope < 0:
                low = max(low, room / slope)
            elif room <= 0:
                high = -np.inf
            if low >= high:
                break
        else:
            edges.append((i, j))
    return edges


def rational_sign(corners, rank):
    """The sign of the determinant that `voronet.tessellation.delaunay.predicates` describes."""
    *rows, last = [[Fraction(value) for value in row] for row in corners.tolist()]
    steps = [[a - b for a, b in zip(row, last, strict=True)] for row in rows]
    matrix = [[*step[:rank], sum(v * v for v in step)][: len(rows)] for step in steps]
    sign = 1
    while matrix:
        at = next((at for at, row in enumerate(matrix) if row[0]), None)
        if at is None:
            return 0
        pivot = matrix.pop(at)
        sign *= (-1) ** at * (1 if pivot[0] > 0 else -1)
        matrix = [
            [a - b * row[0] / pivot[0] for a, b in zip(row[1:], pivot[1:], strict=True)]
            for row in matrix
        ]
    return sign
