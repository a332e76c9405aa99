"""Standardisation (z-scores): what ``scale=True`` means everywhere."""

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.core.precision import round_origin

_ROUNDING_STEPS = 16  # units in the last place over which a sum of some hundred terms strays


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
    if np.array_equal(narrow, values) and not whole:
        values = narrow
    step = np.spacing(abs(values).max())
    counted_exactly = whole and step <= 1
    return not counted_exactly and bool(np.ptp(values) <= _ROUNDING_STEPS * step)
