"""Adam (Kingma and Ba 2015), for training loops written in NumPy."""

import numpy as np


class Adam:
    """The moments of one array's gradient. The first is not debiased, which warms the steps up."""

    def __init__(
        self, like: np.ndarray, beta1: float = 0.9, beta2: float = 0.99, floor: float = 1e-8
    ) -> None:
        self._beta1, self._beta2, self._floor = beta1, beta2, floor
        self._mean = np.zeros_like(like)
        self._square = np.zeros_like(like)
        self._steps = 0

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """Take in a gradient, and return the step uphill for a learning rate of 1."""
        self._steps += 1
        self._mean += (1 - self._beta1) * (gradient - self._mean)
        self._square += max(1 - self._beta2, 1 / self._steps) * (gradient**2 - self._square)
        return self._mean / (np.sqrt(self._square) + self._floor)
