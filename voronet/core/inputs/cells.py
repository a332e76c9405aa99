"""Raw columns of any library, read as floats: a number, a category's index, or NaN if missing."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from voronet.core import frames, validation
from voronet.core.labels import identity

UNKNOWN = -1.0  # the index of text that is none of a column's categories
_TRUTHS = {"true": 1.0, "false": 0.0}


def raw_columns(X: Any, names: frames.Names, width: int) -> list[Any]:
    """The columns of `X`, each of its own type. A frame's go by `names`."""
    if not frames.is_frame(X):
        # NumPy would turn a list's numbers into text, and its NaN into a word.
        rows = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        return list(validation.as_table(rows, names, width).T)
    if names is None:
        frames.require_in_order(X)
    columns = frames.columns(frames.select_features(X, names))
    if len(columns) != width:
        raise ValueError(f"the rows have {len(columns)} columns, but the model takes {width}")
    return columns


def cut(column: Any, part: slice) -> np.ndarray:
    """Some rows of a column, as an array."""
    piece = getattr(column, "iloc", column)[part]
    if hasattr(getattr(piece, "type", None), "index_type"):
        piece = piece.cast(piece.type.value_type)  # NumPy does not see an Arrow dictionary's nulls
    return np.asarray(piece)


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, pandas' NA or empty text."""
    if isinstance(cell, str):
        return not cell
    # NA compares to NA rather than to a truth value.
    return cell is None or not isinstance(same := cell == cell, bool | np.bool_) or not same


def _as_number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return _TRUTHS.get(cell.strip().lower()) if isinstance(cell, str) else None


def bare(text: str) -> str:
    """Text without spaces around it, and with composed accents."""
    return identity(text.strip())


def text_values(categories: Sequence[str], marks: Sequence[str]) -> dict[str, float]:
    """Each category's index, and NaN for text that is missing.

    With `marks` the text was typed, and readers of files differ in what they make of it: one keeps
    the space after a comma, another drops it. The usual other spellings then count too.
    """
    exact = dict.fromkeys(("", *marks), np.nan)
    exact |= {category: float(index) for index, category in enumerate(categories)}
    if not marks:
        return exact
    others = {
        space + unicodedata.normalize(form, text.strip()): value
        for text, value in exact.items()
        for form in ("NFC", "NFD")
        for space in ("", " ")
    }
    return others | exact


class _Memo(dict[Any, float]):
    def __init__(self, read: Callable[[Any], float]) -> None:
        self._read = read

    def __missing__(self, cell: Any) -> float:
        self[cell] = self._read(cell)
        return self[cell]


class ColumnReader:
    """Reads one column: of text if it has `categories`. Text among `marks` is missing."""

    def __init__(self, name: str | int, categories: Sequence[str], marks: Sequence[str]) -> None:
        self._name = name
        self._known = text_values(categories, marks)
        self._is_typed = bool(marks)
        self._is_text = bool(categories)
        # A parser of files may have taken the category "007" for 7, or "true" for True.
        self._spellings: dict[float | None, list[str]] = {}
        for category in categories:
            self._spellings.setdefault(_as_number(category), []).append(category)

    def read(self, cells: np.ndarray, first_row: int) -> np.ndarray:
        if cells.dtype.kind in "cmMV":
            raise ValueError(f"column {self._name!r} must hold numbers or text, not {cells.dtype}")
        if cells.dtype.kind in "biuf" and not self._is_text:
            return cells.astype(np.float64)
        values = cells.tolist()
        if not self._is_text:
            with suppress(TypeError, ValueError, OverflowError):  # NumPy reads all but odd cells
                return np.fromiter(map(self._known.get, values, values), float, len(values))
        try:
            return np.fromiter(map(_Memo(self._value).__getitem__, values), float, len(values))
        except (TypeError, ValueError):
            for row, cell in enumerate(values, first_row):
                try:
                    self._value(cell)
                except ValueError as error:
                    raise validation.RowError(row, self._name, str(error)) from None
            raise

    def _value(self, cell: Any) -> float:
        if isinstance(cell, bytes):
            cell = cell.decode(errors="replace")
        if isinstance(cell, str) and cell in self._known:
            return self._known[cell]
        if isinstance(cell, str) and self._is_typed and bare(cell) in self._known:
            return self._known[bare(cell)]
        if isinstance(cell, list | dict | set | np.ndarray):
            raise ValueError(f"{cell!r} is neither text nor a number")
        if is_missing(cell):
            return np.nan
        if self._is_text:
            return UNKNOWN if isinstance(cell, str) else self._spelt(cell)
        if (number := _as_number(cell)) is None:
            raise ValueError(f"{cell!r} is not a number")
        return number

    def _spelt(self, cell: Any) -> float:
        """The index of the category that spells a cell which is not text."""
        number = _as_number(cell)
        spellings = [] if number is None else self._spellings.get(number, [])
        if isinstance(cell, int) and abs(cell) >= 2**53:
            spellings = []  # as a float it would stand for its neighbours too
        if len(spellings) > 1:
            choices = " or ".join(map(repr, spellings))
            raise ValueError(f"{cell!r} may be the category {choices}; read the column as text")
        return self._known.get(spellings[0] if spellings else identity(cell), UNKNOWN)
