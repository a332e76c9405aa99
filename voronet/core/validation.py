"""Users' rows and labels become plain arrays here, or are refused with the cause."""

from typing import Any

import numpy as np

from voronet import limits
from voronet.core import frames
from voronet.core.frames import Names as Names
from voronet.core.frames import as_names as as_names
from voronet.core.frames import column_names as column_names

FLOAT32, FLOAT64 = np.dtype("float32"), np.dtype("float64")
_FEWEST_MEASUREMENTS = 8  # fewer labels may each occur once and still be classes


class RowError(ValueError):
    """One row is at fault. `row` counts from 0; `column` is a name, a number or None."""

    def __init__(self, row: int, column: str | int | None, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column!r}"
        return f"row {self.row}{column}: {self.problem}"


def as_dtype(dtype: Any, choices: tuple[np.dtype, ...] = (FLOAT32, FLOAT64)) -> np.dtype:
    """Check a model's input type."""
    for allowed in choices:
        if allowed == dtype:
            return allowed
    raise ValueError(f"dtype must be {' or '.join(map(str, choices))}, not {dtype!r}")


def as_table(X: Any, names: Names = None, width: int | None = None) -> np.ndarray:
    """`X` as a 2-d array of any type, copied only if need be; a frame's columns go by `names`."""
    if frames.is_frame(X):
        if names is None and width is not None:
            frames.require_in_order(X)
        X = frames.select_features(X, names)
        frames.require_no_times(X)
    if hasattr(X, "toarray"):
        raise ValueError("sparse input is not supported; pass X.toarray()")
    if np.ma.is_masked(X):
        X = X.astype(float).filled(np.nan)
    try:
        table = np.asarray(X)
    except ValueError as error:
        raise ValueError("the rows differ in length") from error
    if table.ndim != 2:
        raise ValueError(
            f"expected a table of shape (rows, features), got shape {table.shape}; "
            "write one row as [[a, b]] and one feature as [[a], [b]]"
        )
    if width is not None and table.shape[1] != width:
        raise ValueError(f"the rows have {table.shape[1]} features, but the model takes {width}")
    return table


def as_floats(table: np.ndarray, names: Names = None, first_row: int = 0) -> np.ndarray:
    """`table` in C order: float32 if it is that already, otherwise float64."""
    if table.dtype.kind in "cmMV":
        raise ValueError(f"features must be real numbers, not {table.dtype}")
    try:
        return np.ascontiguousarray(table, FLOAT32 if table.dtype == FLOAT32 else FLOAT64)
    except (TypeError, ValueError, OverflowError):
        for (row, column), value in np.ndenumerate(table.astype(object)):
            try:
                float(value)
            except (TypeError, ValueError, OverflowError):
                where = names[column] if names else column
                raise RowError(first_row + row, where, f"{value!r} is not a number") from None
        raise


def require_finite(rows: np.ndarray, names: Names = None, first_row: int = 0) -> None:
    """Refuse NaN and infinity, naming the first."""
    finite = np.isfinite(rows)
    if not finite.all():
        row, column = map(int, np.unravel_index(finite.argmin(), finite.shape))
        value = "NaN (a missing value)" if np.isnan(rows[row, column]) else "infinity"
        where = names[column] if names else column
        raise RowError(first_row + row, where, f"{value} is not a finite number")


def as_rows(X: Any, names: Names = None, width: int | None = None) -> np.ndarray:
    """`X` as a finite float table in C order."""
    shown = names or column_names(X)
    rows = as_floats(as_table(X, names, width), shown)
    require_finite(rows, shown)
    return rows


def as_labels(y: Any, n_rows: int | None = None) -> np.ndarray:
    """`y` as a 1-d array; text and numbers get a native type rather than `object`."""
    labels = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"labels must have shape (rows,), got shape {labels.shape}")
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"there are {len(labels)} labels for {n_rows} rows")
    if labels.dtype.kind in "OT":
        labels = _native(labels.astype(object))
    if labels.dtype.kind in "fmM" and np.isnan(labels).any():
        raise RowError(int(np.isnan(labels).argmax()), None, "the label is missing")
    return labels


def _native(labels: np.ndarray) -> np.ndarray:
    values = labels.tolist()
    kinds = set(map(type, values))
    if all(issubclass(kind, str | bytes) for kind in kinds):
        for value in set(values):
            if value[-1:] in ("\0", b"\0"):  # NumPy would drop it, and so merge two classes
                raise RowError(values.index(value), None, f"the label {value!r} ends in NUL")
    if all(issubclass(kind, str) for kind in kinds):
        return np.array([str.__str__(value) for value in values], dtype=str)
    for row, value in enumerate(values):
        # pandas' NA compares to NA rather than to a truth value.
        if value is None or not isinstance(same := value == value, bool | np.bool_) or not same:
            raise RowError(row, None, "the label is missing")
    try:
        sorted(set(values))
    except TypeError:
        found = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise ValueError(f"labels of type {found} cannot be sorted; give them one type") from None
    if all(issubclass(kind, int | float | bytes | np.generic) for kind in kinds):
        unsigned = kinds == {int} and min(values) >= 0 and 2**63 <= max(values) < 2**64
        native = np.array(values, dtype=np.uint64 if unsigned else None)
        if native.tolist() == values:
            return native
    return labels


def frozen(values: Any, dtype: Any = None) -> np.ndarray:
    """A read-only array in C order that no later change to `values` can reach."""
    shareable = (
        isinstance(values, np.ndarray) and values.base is None and not values.flags.writeable
    )
    array = np.array(values, dtype=dtype, order="C", copy=None if shareable else True)
    array.flags.writeable = False
    return array


def as_parameter(name: str, values: Any, *shapes: tuple[int, ...]) -> np.ndarray:
    """A model's parameter as a frozen, finite float64 array that has one of `shapes`."""
    array = frozen(values, FLOAT64)
    if array.shape not in shapes:
        raise ValueError(f"{name} has shape {array.shape}, not {' or '.join(map(str, shapes))}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def as_classes(classes: Any) -> np.ndarray:
    """Check a model's list of labels."""
    limits.check_classes(np.size(classes))
    labels = frozen(as_labels(classes))
    if not len(labels) or not np.array_equal(labels, np.unique(labels)):
        raise ValueError("classes must hold at least one label, sorted and without repeats")
    if labels.dtype.kind == "U":
        _require_characters(labels)
    return labels


def _require_characters(labels: np.ndarray) -> None:
    """Refuse lone surrogates, which stand for undecoded bytes and which no file can hold."""
    for label in labels.tolist():
        try:
            label.encode()
        except UnicodeEncodeError:
            cure = "read its file in the right encoding"
            raise ValueError(f"the label {label!r} is not valid text; {cure}") from None


def as_outlier_label(label: Any) -> str | int | float:
    """Check the label of outliers. Unlike a class, it may be NaN."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, float):
        return label
    if not isinstance(label, str | int):
        raise ValueError(f"outlier_label must be text or a number, not {label!r}")
    return as_classes([label]).item()


def require_categorical(labels: np.ndarray) -> None:
    """Refuse labels that are measurements: fractions, most of which occur once."""
    if labels.dtype.kind != "f" or len(labels) < _FEWEST_MEASUREMENTS or not (labels % 1).any():
        return
    once = np.count_nonzero(np.unique(labels, return_counts=True)[1] == 1)
    if 2 * once > len(labels):
        raise ValueError(
            f"the labels look like measurements, not classes: {once:,} of {len(labels):,} occur "
            "only once. voronet classifies; put them in bins, or give them as text if each is "
            "meant as a class"
        )
