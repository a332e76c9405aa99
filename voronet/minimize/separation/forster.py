"""Forster's transform: coordinates that hardly depend on the rows' offset, scale or rotation."""

import numpy as np

from voronet.core.precision import ROUNDOFF64


class ForsterTransform:
    """Rows as unit vectors, so that a plane is a vector too and a dot product gives the side.

    A linear map of ``(x, 1)`` and a positive factor for each row change no plane's sides. A few
    rounds of whitening and normalising spread the rows evenly, outliers included.
    Directions in which the rows differ only by rounding are left out.
    """

    def __init__(self, rows: np.ndarray, rounds: int = 4) -> None:
        self.rows = rows
        self.origin: np.ndarray = np.quantile(rows, 0.5, axis=0, method="nearest")
        steps = rows - self.origin
        scales = np.array([1 / np.median(c[c > 0]) if c.any() else 0.0 for c in abs(steps).T])
        scales /= np.sqrt(np.count_nonzero(scales) or 1)
        self.map = np.diag(np.append(scales, 1))
        lifted = np.c_[steps, np.ones(len(rows))]
        rounding = ROUNDOFF64 * np.c_[np.abs(rows) + np.abs(self.origin), np.ones(len(rows))]
        for _ in range(rounds):
            units, lengths = _normalised(lifted @ self.map)
            _, spread, axes = np.linalg.svd(units, full_matrices=False)
            noise = np.linalg.norm(rounding @ abs(self.map @ axes.T) / lengths, axis=0)
            kept = (spread > 4 * noise + 1e-13 * spread[0]) | (spread == spread[0])
            self.map = self.map @ (axes[kept].T * (spread[0] / spread[kept]))
        self.units, lengths = _normalised(lifted @ self.map)
        self._error = 2 * (rows.shape[1] + 2)
        # A plane of length 1 that is this far from a row has it on the same side in `export`.
        self.noise = 2 * self._error * np.linalg.norm(rounding @ abs(self.map) / lengths, axis=1)

    def export(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Weights and biases for the rows as given; None if rounding could change a row's side."""
        lifted = planes @ self.map.T
        weights = lifted[:, :-1]
        bias = lifted[:, -1] - weights @ self.origin
        values = (self.rows @ weights.T + bias) * np.sign(self.units @ planes.T)
        error = self._error * ROUNDOFF64 * (abs(self.rows) @ abs(weights.T) + abs(bias))
        return (weights, bias) if (values > error).all() else None


def _normalised(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.hypot.reduce(vectors, axis=1, keepdims=True, initial=0)
    return vectors / lengths, lengths
