"""Keeps synthetic rows to what a real table could hold."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet.core.inputs import Categorical, InputStage, Numeric

# Takes synthetic rows, and the real row that each was made from, to valid rows.
Snap = Callable[[np.ndarray, np.ndarray], np.ndarray]


class NumberFeature(NamedTuple):
    """Where a raw column of numbers stands among the features."""

    feature: int
    indicator: int | None = None  # the feature that flags its missing cells

    def is_present(self, rows: np.ndarray) -> np.ndarray:
        if self.indicator is None:
            return np.ones(len(rows), bool)
        return rows[:, self.indicator] == 0


def number_features(stage: InputStage) -> dict[int, NumberFeature]:
    """The raw columns in which a new number changes one feature and no other."""
    indicators = {}
    valued = []
    for part, start in stage.placed_parts():
        if isinstance(part, Categorical) and not part.categories:
            indicators[part.column] = start
        else:
            valued.append((part, start))
    uses = Counter(part.column for part, _ in valued)
    return {
        part.column: NumberFeature(start, indicators.get(part.column))
        for part, start in valued
        if isinstance(part, Numeric) and uses[part.column] == 1
    }


def category_snap(stage: InputStage) -> Snap:
    """Each row keeps its real row's categories and missing cells. `stage` must not normalise."""
    numbers = number_features(stage).values()

    def snap(synthetic: np.ndarray, real: np.ndarray) -> np.ndarray:
        rows = real.copy()
        for number in numbers:
            present = number.is_present(real)
            rows[present, number.feature] = synthetic[present, number.feature]
        return rows

    return snap


def range_snap(rows: np.ndarray) -> Snap:
    """Each feature stays within its range in `rows`, and whole numbers stay whole.

    A feature with two values keeps its real row's, so that one-hot categories stay valid.
    """
    low, high = rows.min(axis=0), rows.max(axis=0)
    is_whole = ~(rows % 1).any(axis=0)
    is_flag = ((rows == low) | (rows == high)).all(axis=0)

    def snap(synthetic: np.ndarray, real: np.ndarray) -> np.ndarray:
        within = synthetic.clip(low, high)
        return np.where(is_flag, real, np.where(is_whole, np.rint(within), within))

    return snap
