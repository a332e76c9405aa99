"""Whole numbers beyond 2**53, whose last digits float64 drops."""

from decimal import Decimal
from typing import Any

import numpy as np

from voronet.core import frames
from voronet.core.precision import require_apart

_LARGEST_EXACT = 2.0**53


def require_integers_apart(X: Any, rows: np.ndarray, labels: np.ndarray) -> None:
    """Refuse if rows of `X` with different labels became one as the floats `rows`."""
    if not rows.size or max(rows.max(), -rows.min()) < _LARGEST_EXACT:
        return
    large = np.flatnonzero(abs(rows).max(axis=0) >= _LARGEST_EXACT)
    if frames.is_frame(X):
        given = frames.columns(frames.select_features(X, None))
    elif isinstance(X, np.ndarray) and X.dtype.kind == "f":
        return
    else:
        given = list(np.asarray(X, dtype=None if isinstance(X, np.ndarray) else object).T)
    dropped = [_dropped_digits(np.asarray(given[column])) for column in large]
    cure = "subtract an offset from the largest features"
    require_apart(np.column_stack([rows, *dropped]), rows, labels, cure)


def _dropped_digits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        return np.zeros(len(values))
    return np.array([whole - int(float(whole)) for whole in map(_whole, values.tolist())], float)


def _whole(value: Any) -> int:
    """The whole part of a number of any type, or of its text."""
    text = value.decode() if isinstance(value, bytes) else value
    return int(Decimal(text) if isinstance(text, str) else value)
