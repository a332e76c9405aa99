"""Why a row gets its label, and how far it may move without losing it."""

from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.explanation.cells import explain_by_cell
from voronet.explanation.points import explain_by_point
from voronet.explanation.result import BasePoint, Explanation, Inequality

__all__ = ["BasePoint", "Explanation", "Inequality", "explain_row"]


def explain_row(source: Codebook | Network, x: Any) -> Explanation:
    """Explain one row: a sequence, a mapping or series by column name, or a table of one row."""
    row = as_row(x, source.feature_names, source.n_features)
    names = source.feature_names or tuple(f"x{j}" for j in range(len(row)))
    if isinstance(source, Codebook):
        return explain_by_point(source, row, names)
    return explain_by_cell(source, row, names)


def as_row(x: Any, names: validation.Names, width: int) -> np.ndarray:
    """One finite float64 row, in the order of `names`."""
    if hasattr(x, "keys") and not hasattr(x, "columns"):
        values = dict(x)
        if names is not None and any(isinstance(key, str) for key in values):
            if missing := [name for name in names if name not in values]:
                raise ValueError(f"columns are missing: {', '.join(map(repr, missing))}")
            values = {name: values[name] for name in names}
        x = list(values.values())
    if validation.column_names(x) is None and np.ndim(x) < 2:
        x = np.ma.atleast_2d(x)
    rows = validation.as_rows(x, names, width)
    if len(rows) != 1:
        raise ValueError(f"expected one row, not {len(rows)}")
    return rows[0].astype(np.float64)
