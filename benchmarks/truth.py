"""Which answers are right, by brute force in float64."""

import numpy as np
from scipy.spatial.distance import cdist

SLACK = 1e-3  # float32 input: a point may be this much further, relatively, than the nearest


class Truth:
    """The right classes for the first rows of Q: 1,000 of them, or fewer on a large table."""

    def __init__(self, X: np.ndarray, y: np.ndarray, Q: np.ndarray) -> None:
        order = np.argsort(y, kind="stable")
        self.classes, starts = np.unique(y[order], return_index=True)
        centre = X.mean(axis=0, dtype=np.float64)
        points = X[order] - centre
        rows = Q[: max(50, min(1000, 10**10 // X.size, 10**8 // len(X)))] - centre
        lengths = np.einsum("ij,ij->i", points, points)
        parts = np.array_split(rows, len(rows) * len(X) // 4_000_000 + 1)
        least = [np.minimum.reduceat(lengths - 2 * p @ points.T, starts, axis=1) for p in parts]
        own = np.einsum("ij,ij->i", rows, rows)[:, None]
        squares = np.vstack(least) + own
        cancellation = 1e-14 * own
        self.right = squares <= squares.min(axis=1, keepdims=True) * (1 + SLACK) ** 2 + cancellation

    def wrong(self, answers: np.ndarray) -> int:
        """How many of the answers to the first rows are wrong."""
        given = answers[: len(self.right), None] == self.classes
        return int(np.sum(~(given & self.right[: len(given)]).any(axis=1)))


class VoteTruth(Truth):
    """The classes that can have the most of `k` votes, if rows within the slack trade places."""

    def __init__(self, X: np.ndarray, y: np.ndarray, Q: np.ndarray, k: int) -> None:
        self.classes, codes = np.unique(y, return_inverse=True)
        right = []
        for row in Q[: max(20, min(300, 10**9 // X.size))]:
            (distances,) = cdist([row], X)
            kth = np.partition(distances, k - 1)[k - 1]
            sure, possible = (
                np.bincount(codes[near], minlength=len(self.classes))
                for near in (distances < kth / (1 + SLACK), distances <= kth * (1 + SLACK))
            )
            right.append(np.minimum(possible, sure + k - sure.sum()) >= max(sure.max(), 1))
        self.right = np.array(right)
