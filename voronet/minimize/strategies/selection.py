"""Statistics for choosing among networks by the validation rows that each has right."""

from collections.abc import Callable

import numpy as np

from voronet.support.holdout import mcnemar

CLEARLY = 2.0  # standard errors
_RESAMPLES = 100


def loss_bound(right: np.ndarray, teacher_right: np.ndarray) -> np.ndarray:
    """An upper confidence bound on the accuracy lost, for each of `right` (..., rows).

    The variance counts one disagreement more than was seen, since few rows may show none.
    """
    lead, error = mcnemar(teacher_right, right)
    return (lead + CLEARLY * np.sqrt(error**2 + 1)) / len(teacher_right)


def corrected_accuracy(
    right: np.ndarray, chosen: int, choose: Callable[[np.ndarray], int]
) -> float:
    """The accuracy of `right[chosen]`, less the optimism of having chosen it (Efron's bootstrap).

    `choose` makes the choice again for a resample of the rows, given by their numbers. The
    optimism is how much better its choice does on the resample than on all rows.
    """
    n = right.shape[1]
    hits = right.sum(axis=1)
    rng = np.random.default_rng(0)
    optimism = 0.0
    for _ in range(_RESAMPLES):
        rows = rng.integers(n, size=(n,))
        pair = [choose(rows), chosen]
        luck = right[pair][:, rows].sum(axis=1) - hits[pair]
        # A fixed network's luck is 0 on average, so subtracting it only removes noise.
        optimism += (luck[0] - luck[1]) / _RESAMPLES
    return float(max(hits[chosen] - max(round(optimism), 0), 0) / n)
