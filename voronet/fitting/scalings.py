"""The scalings of features that are compared. None of them looks at the labels."""

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.precision import round_origin
from voronet.core.scaling import standardiser
from voronet.prototypes.lvq.gmlvq import spreads

STANDARD = "standardised"
UNSCALED = "unscaled"
_ALIKE = 1.3  # two scalings are one if they weigh all features alike to within this factor
_MOST_UNLIKE = 1e6  # without scaling, a feature so much narrower than another would be lost
_NARROWEST = 1e30  # one over the spread of a feature whose squares could underflow


def scalings(rows: np.ndarray) -> dict[str, Embedding]:
    """The distinct scalings by name. Features that do not vary get the weight 0.

    A feature of two values, such as a one-hot category, is scaled to a step of 1: its deviation
    would give most weight to the rarest.
    """
    low, high = rows.min(axis=0), rows.max(axis=0)
    varies = high > low
    if not varies.any():
        raise ValueError("all rows are the same, so nothing tells the classes apart")
    standard = standardiser(rows).matrix
    assert standard is not None
    is_flag = ((rows == low) | (rows == high)).all(axis=0)
    by_range = 1 / np.where(varies, high.astype(np.float64) - low, 1)
    found = {STANDARD: np.where(is_flag, by_range, standard)}
    units = found[STANDARD][varies]
    if units.max() < min(_MOST_UNLIKE * units.min(), _NARROWEST):
        found = {UNSCALED: np.ones(len(low))} | found
    found["robustly scaled"] = np.where(is_flag, by_range, 1.6 / spreads(rows))
    found["min-max scaled"] = by_range
    origin = round_origin(rows).astype(np.float64)
    distinct: dict[str, np.ndarray] = {}
    for name, weights in found.items():
        ratios = (weights[varies] / other[varies] for other in distinct.values())
        if all(ratio.max() > _ALIKE * ratio.min() for ratio in ratios):
            distinct[name] = weights
    return {name: Embedding(origin, weights * varies) for name, weights in distinct.items()}
