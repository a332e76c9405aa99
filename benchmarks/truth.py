"""Which answers are right, by brute force in float64."""

import numpy as np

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
