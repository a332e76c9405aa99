"""A raw column of any library as floats: its numbers, or the places of its words."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from voronet.core.inputs.cells import cut, is_missing
from voronet.core.labels import identity
from voronet.core.precision import LARGEST_VALUE
from voronet.core.validation import RowError
from voronet.io.tables.cells import MISSING_MARKS, looks_numeric, quoted
from voronet.io.tables.numerals import Numerals

# Words among numbers are slips if they are very few, or if the numbers are measurements.
_STRAY_ROWS = 2
_STRAY_SHARE = 0.01
_MOST_CODES = 12  # distinct numbers that may be categories, such as 0, 1, 2 beside "3+"
_FEW_WORDS = 5
_FEW_WORDS_SHARE = 0.1
_PADDED = re.compile(r"0\d+")  # a code, such as a postal one


class Cells(NamedTuple):
    """A column. NaN stands for a missing cell."""

    name: str | int
    values: np.ndarray
    words: np.ndarray | None = None  # for text: what `values` index
    marks: tuple[str, ...] = ()  # the texts that were taken for missing
    is_integer: bool = False  # as it was typed or stored
    is_first: bool = False

    def as_arrow(self) -> pa.Array:
        """The column in a form that an input stage reads without parsing."""
        if self.words is None:
            return pa.array(self.values)
        places = pa.array(np.nan_to_num(self.values).astype(np.int32), mask=np.isnan(self.values))
        return pa.DictionaryArray.from_arrays(places, pa.array(self.words, pa.string()))


def is_readable(column: Any) -> bool:
    """Whether a column holds numbers or text, and not dates, lists or the like."""
    start = cut(column, slice(100))
    kinds = list | dict | set | np.ndarray
    return start.dtype.kind not in "cmMV" and not any(isinstance(c, kinds) for c in start.tolist())


def read_column(column: Any, name: str | int, decimal: str, as_text: bool | None = None) -> Cells:
    """Read a column: with `as_text` None, as numbers unless it looks like categories."""
    cells = cut(column, slice(None))
    if cells.dtype.kind in "biuf":
        return _checked(Cells(name, cells.astype(np.float64), is_integer=cells.dtype.kind != "f"))
    places: dict[Any, int] = {}
    index = np.array([places.setdefault(cell, len(places)) for cell in cells.tolist()], np.intp)
    distinct = list(places)
    is_text = np.array([isinstance(cell, str | bytes) for cell in distinct], bool)
    texts = np.array([_as_text(cell) for cell in distinct], object)
    is_mark = np.array([text.strip() in ("", *MISSING_MARKS) for text in texts], bool)
    marks = tuple(texts[is_mark & (texts != "")])
    has_text = (is_text & ~is_mark).any()
    values = np.full(len(distinct), np.nan)
    if not (has_text and as_text):
        typed = is_text & ~is_mark
        numbers = _parse(texts[typed], decimal)
        others = _as_floats([distinct[k] for k in np.flatnonzero(~is_text & ~is_mark)])
        is_coded = as_text is None and any(map(_PADDED.fullmatch, texts[typed][:1000]))
        if numbers is not None and others is not None and not is_coded:
            values[typed] = numbers
            values[~is_text & ~is_mark] = others
            is_integer = not any(decimal in text or "e" in text for text in texts[:1000])
            is_integer &= np.array_equal(values, np.rint(values))
            return _checked(Cells(name, values[index], marks=marks, is_integer=is_integer))
        if numbers is None:
            _refuse_stray_word(name, texts, is_mark, index, decimal, is_sure=as_text is False)
    words, values[~is_mark] = np.unique(texts[~is_mark], return_inverse=True)
    return Cells(name, values[index], words, marks)


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return "" if is_missing(cell) else identity(cell)


def _parse(texts: np.ndarray, decimal: str) -> np.ndarray | None:
    """The numbers that `texts` spell, or None if one is no number."""
    cells = pa.array([text.strip() for text in texts], pa.string())
    numbers = Numerals(decimal, is_stated=False).read(cells)[0]
    return numbers.to_numpy() if pa.types.is_floating(numbers.type) else None


def _as_floats(cells: list[Any]) -> np.ndarray | None:
    try:
        return np.array(cells, np.float64)
    except (TypeError, ValueError, OverflowError):
        return None


def _checked(cells: Cells) -> Cells:
    """Refuse infinity, and numbers whose squares could overflow."""
    if (is_large := abs(cells.values) > LARGEST_VALUE).any():
        row = int(is_large.argmax())
        problem = f"{cells.values[row]:g} is beyond {LARGEST_VALUE:g}; leave it empty, or rescale"
        raise RowError(row, cells.name, problem)
    return cells


def _refuse_stray_word(
    name: str | int,
    texts: np.ndarray,
    is_mark: np.ndarray,
    index: np.ndarray,
    decimal: str,
    is_sure: bool,
) -> None:
    """Raise for the first cell that is no number, unless the column looks like categories."""
    is_number = np.array([looks_numeric(text.strip()) for text in texts], bool)
    is_word = ~is_number & ~is_mark
    counts = np.bincount(index)
    word_rows, rows = counts[is_word].sum(), counts[~is_mark].sum()
    are_slips = word_rows <= max(_STRAY_ROWS, _STRAY_SHARE * rows)
    are_few = is_word.sum() <= _FEW_WORDS or word_rows <= _FEW_WORDS_SHARE * rows
    are_measurements = is_number.sum() > _MOST_CODES
    if not (is_sure or (2 * word_rows < rows and (are_slips or (are_few and are_measurements)))):
        return
    filled = np.flatnonzero(~is_mark)
    cells = pa.array([text.strip() for text in texts[filled]], pa.string())
    stray = filled[Numerals(decimal, is_stated=False).first_fault(cells)]
    raise RowError(
        int(np.argmax(index == stray)),
        name,
        f"{quoted(texts[stray])} is not a number, in a column of numbers; correct it, leave the "
        "cell empty, or name the column in categorical or ignore",
    )
