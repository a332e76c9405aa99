"""The search that needs no index and no compiler: every distance, from float64 differences."""

import numpy as np

_CELLS = 1 << 16  # differences held at once


def classify(sites: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The class of each row's nearest site, the first class on a tie, and -1 if not finite."""
    n, d = sites.shape
    slab = max(1, _CELLS // d)
    step = max(1, _CELLS // (n * d))
    answers = np.empty(len(rows), dtype=np.int64)
    for at in range(0, len(rows), step):
        some = rows[at : at + step, None]
        squares = np.empty((len(some), n))
        with np.errstate(all="ignore"):
            for first in range(0, n, slab):
                gaps = some - sites[first : first + slab]
                squares[:, first : first + slab] = np.einsum("ijk,ijk->ij", gaps, gaps)
        nearest = squares == squares.min(axis=1, keepdims=True)
        answers[at : at + step] = np.where(nearest, codes, np.iinfo(np.int64).max).min(axis=1)
    answers[~np.isfinite(rows).all(axis=1)] = -1
    return answers
