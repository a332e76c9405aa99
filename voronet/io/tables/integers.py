"""A file's integers beyond 2**53. They are used only where their rounding changes no label."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from voronet.core.precision import require_apart
from voronet.core.validation import RowError

LARGEST_EXACT = 2.0**53
_WHOLE = re.compile(r"([-+]?\d{16,309})(\.0*)?")
_CURE = "subtract an offset from the largest features"


def dropped_digits(values: np.ndarray, stored: Iterable[Any]) -> np.ndarray | None:
    """What `values` (n, d) lack of the integers in the `stored` columns, if anything."""
    if not values.size or max(values.max(), -values.min()) < LARGEST_EXACT:
        return None
    large = np.isfinite(values) & (abs(values) >= LARGEST_EXACT)
    dropped = np.zeros(values.shape)
    for column, array in enumerate(stored):
        rows = np.flatnonzero(large[:, column]).tolist()
        cells = array.tolist() if rows else []
        for row in rows:
            if not isinstance(cells[row], float) and (whole := _WHOLE.fullmatch(str(cells[row]))):
                dropped[row, column] = int(whole[1]) - int(values[row, column])
    return dropped if dropped.any() else None


def require_distinct(values: np.ndarray, dropped: np.ndarray | None, labels: np.ndarray) -> None:
    """Refuse training rows of different labels that rounding has made one."""
    if dropped is not None:
        require_apart(np.hstack([values, dropped[:, dropped.any(axis=0)]]), values, labels, _CURE)


def predict(model: Any, values: np.ndarray, dropped: np.ndarray | None) -> np.ndarray:
    """`model.predict`, unless a rounded row lies within its rounding of another label."""
    answers = model.predict(values)
    if dropped is None:
        return answers
    columns = np.flatnonzero(dropped.any(axis=0)).tolist()
    for column in columns:
        rows = np.flatnonzero(dropped[:, column])
        # Steps this long, one column at a time, span the box of one spacing in all the columns.
        step = len(columns) * np.spacing(values[rows, column])
        for sign in (-1, 1):
            moved = values[rows]
            moved[:, column] += sign * step
            if (changed := model.predict(moved) != answers[rows]).any():
                problem = "the label depends on digits of this integer that float64 cannot hold"
                cure = f"{_CURE}, in the training table too"
                raise RowError(int(rows[changed.argmax()]), column, f"{problem}; {cure}")
    return answers
