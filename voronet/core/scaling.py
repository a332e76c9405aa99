"""Standardisation (z-scores): what ``scale=True`` means everywhere."""

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.core.precision import round_origin

_ROUNDING_STEPS = 16  # units in the last place over which a sum of some hundred terms strays
_LEAST_RESIDUE = 2.0**-70  # the last bit of a float64 of about 1e-5
_MOST_RESIDUE = 2.0**-36  # of about 1e5


def standardiser(rows: np.ndarray, metric: Metric | str = "euclidean") -> Embedding:
    """The map that divides each feature by its standard deviation, unless it is constant.

    Where distances do not depend on the centre, it is one that rounds little: outliers could draw
    the mean so far away that subtracting it would blur the other rows.
    """
    metric = Metric.named(metric) if isinstance(metric, str) else metric
    origin = round_origin(rows).astype(np.float64)
    with np.errstate(all="ignore"):
        # Centring first keeps the digits of a far feature; the unit keeps the squares in range.
        steps = rows - origin
        unit = np.ldexp(1.0, np.frexp(np.maximum(steps.max(axis=0), -steps.min(axis=0)))[1])
        steps /= unit
        mean = origin + steps.mean(axis=0) * unit
        weights = 1 / (steps.std(axis=0) * unit)
    low, high = rows.min(axis=0), rows.max(axis=0)
    weights[low == high] = 1
    for column in np.flatnonzero((low < high) & (high / 2 - low / 2 < 1e-5 * abs(high))):
        if _varies_by_rounding(rows[:, column]):
            weights[column] = 1 / max(1.0, abs(float(high[column])))
    sizes = np.maximum(high, -low)
    for column in np.flatnonzero((sizes > _LEAST_RESIDUE) & (sizes < _MOST_RESIDUE)):
        if _is_residue(rows[:, column]):
            weights[column] = 1
    if not (usable := np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(
            f"feature {usable.argmin()} is too small or too large for float64 to standardise; "
            "rescale it first"
        )
    return Embedding(mean if metric.normalises else origin, weights, None, metric)


def _varies_by_rounding(values: np.ndarray) -> bool:
    """Whether the values differ only in their last bits, as a total of shares does."""
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    whole = not (values % 1).any()
    # Large whole numbers, halves and quarters fit float32 without having been rounded to it.
    if np.array_equal(narrow, values) and (values % 2**-4).any():
        values = narrow
    step = np.spacing(abs(values).max())
    counted_exactly = whole and step <= 1
    return not counted_exactly and bool(np.ptp(values) <= _ROUNDING_STEPS * step)


def _is_residue(values: np.ndarray) -> bool:
    """Whether tiny values are what rounding leaves of 0, as in a total less its parts.

    Cancellation often leaves nothing, and otherwise a few bits. A measurement has all of its bits.
    """
    has_few_bits = not (np.frexp(values)[0] % 2**-8).any()
    return bool(has_few_bits and np.mean(values == 0) >= 0.25)
