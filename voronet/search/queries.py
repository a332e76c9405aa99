"""Exact nearest-neighbour queries over plain arrays. Only a large job loads numba."""

import numpy as np

from voronet.core.embedding import EUCLIDEAN, MANHATTAN
from voronet.search.searcher import Searcher


def nearest(
    points: np.ndarray,
    rows: np.ndarray,
    k: int = 1,
    *,
    codes: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    power: int = 2,
) -> tuple[np.ndarray, np.ndarray]:
    """The distances (rows, k) to each row's `k` nearest `points`, and those points' numbers.

    The nearest comes first. Ties go by class, if there are `codes`, and then by number.
    A distance is the norm of ``(row - point) * weights``: Euclidean, or with `power` 1 Manhattan.
    """
    codes = np.zeros(len(points), np.int64) if codes is None else codes
    metric = {2: EUCLIDEAN, 1: MANHATTAN}[power]
    return Searcher(points, codes, weights=weights, metric=metric).nearest(rows, k)


def nearest_rival(points: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance (n,) from each point to the nearest of another class, and that one's number.

    They are infinity and -1 if there is one class only.
    """
    distances, indices = Searcher(points, codes).nearest(points, excluded=codes)
    return distances[:, 0], indices[:, 0]
