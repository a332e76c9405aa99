"""Exact nearest-neighbour queries over plain arrays."""

import numpy as np

from voronet.support.arrays import chunks


def nearest(
    points: np.ndarray,
    rows: np.ndarray,
    k: int = 1,
    *,
    codes: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The distances (rows, k) to each row's `k` nearest `points`, and those points' numbers.

    The nearest comes first. Ties go by class, if there are `codes`, and then by number.
    A distance is ``|(row - point) * weights|``.
    """
    if not 1 <= k <= len(points):
        raise ValueError(f"k must be from 1 to the {len(points)} points, not {k}")
    order = np.arange(len(points)) if codes is None else np.argsort(codes, kind="stable")
    points = np.asarray(points, np.float64)[order]
    distances = np.empty((len(rows), k))
    indices = np.empty((len(rows), k), np.int64)
    for part in chunks(len(rows), points.size):
        gaps = (rows[part, None] - points) * (1.0 if weights is None else weights)
        squares = np.einsum("ijk,ijk->ij", gaps, gaps)
        ranked = np.argsort(squares, axis=1, kind="stable")[:, :k]
        distances[part] = np.sqrt(np.take_along_axis(squares, ranked, axis=1))
        indices[part] = order[ranked]
    return distances, indices


def nearest_rival(points: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance (n,) from each point to the nearest of another class, and that one's number.

    They are infinity and -1 if there is one class only.
    """
    distances = np.full(len(points), np.inf)
    indices = np.full(len(points), -1)
    for code in np.unique(codes):
        own = codes == code
        others = np.flatnonzero(~own)
        if len(others):
            found, places = nearest(points[others], points[own], codes=codes[others])
            distances[own] = found[:, 0]
            indices[own] = others[places[:, 0]]
    return distances, indices
