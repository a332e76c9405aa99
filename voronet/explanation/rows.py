"""One row, however users write it; and a model's answers, as numbers."""

from itertools import repeat
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.frames import Names, column_names, is_frame, select_features


def as_one_row(x: Any, names: Names) -> Any:
    """A sequence, a mapping or series by name, or a table of one row, as a table."""
    if hasattr(x, "keys") and not is_frame(x):
        x = select_features(_Record(dict(x)), names).values
    if column_names(x) is None and np.ndim(x) < 2:
        return [x] if isinstance(x, list | tuple) else np.ma.atleast_2d(x)
    return x


def as_row(x: Any, names: Names, width: int) -> np.ndarray:
    """One row, written in any of those ways, as finite float64 values."""
    rows = validation.as_rows(as_one_row(x, names), names, width)
    if len(rows) != 1:
        raise ValueError(f"expected one row, not {len(rows)}")
    return rows[0].astype(np.float64)


def by_name(row: np.ndarray, names: Names) -> dict[str, float]:
    """The row's values under `names`, or else under x0, x1, ..."""
    return dict(zip(names or (f"x{j}" for j in range(len(row))), row.tolist(), strict=True))


def answer_codes(answers: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each answer's index in `classes`. The outliers' label, of whatever type, comes after them."""
    codes = {label: code for code, label in enumerate(classes.tolist())}
    return np.fromiter(map(codes.get, answers.tolist(), repeat(len(classes))), np.int64)


class _Record:
    """A mapping as a frame, so that its keys are matched as a frame's columns are."""

    def __init__(self, cells: dict[Any, Any]) -> None:
        self.columns, self.values = list(cells), list(cells.values())
        self._cells = cells

    def __getitem__(self, keys: list[Any]) -> "_Record":
        return _Record({key: self._cells[key] for key in keys})
