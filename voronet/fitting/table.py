"""A user's raw table as finite features, and the input stage that makes them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from voronet import limits
from voronet.core import frames, validation
from voronet.core.inputs import InputStage, Numeric
from voronet.core.inputs.cells import cut, is_missing, raw_columns
from voronet.core.integers import require_integers_apart
from voronet.fitting.columns import LEFT_OUT, ColumnPlan, plan_column
from voronet.fitting.reading import Cells, is_readable, read_column
from voronet.io.tables.cells import MISSING_MARKS, listing

_MOST_VALUES = 130_000_000  # rows times features, beyond which more categories are pooled
_FEWEST_CATEGORIES = 8


class ColumnOptions(NamedTuple):
    """As for `fit`."""

    ignore: Any = ()
    include: Any = ()
    categorical: Any = ()
    decimal: str = "."


def labelled_rows(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the rows that have a label, and those labels."""
    cells = _label_cells(y)
    if len(cells) != n_rows:
        raise ValueError(f"there are {len(cells)} labels for {n_rows} rows")
    rows = np.flatnonzero([not is_missing(cell) for cell in cells.tolist()])
    if not len(rows):
        raise ValueError("no row has a label")
    return rows, validation.as_labels(cells[rows])


def _label_cells(y: Any) -> np.ndarray:
    """Labels as an array. A library's column goes by a list: NumPy makes floats beside nulls."""
    cells = np.asarray(y, object if isinstance(y, list | tuple) else None)
    for method in ("to_pylist", "to_list"):
        if hasattr(y, method) and cells.ndim == 1 and cells.dtype.kind in "fO":
            return np.fromiter(getattr(y, method)(), object, len(y))
    if cells.shape[1:] == (1,):
        return cells[:, 0]
    return cells if cells.ndim == 1 else validation.as_labels(cells)  # which refuses the shape


def count_rows(X: Any) -> int:
    return len(X) if frames.is_frame(X) else len(_as_array(X))


def _as_array(X: Any) -> np.ndarray:
    table = validation.as_table(X)
    # NumPy would turn a list's numbers into text, beside words.
    return np.array(X, object) if isinstance(X, list | tuple) and table.dtype.kind == "U" else table


@dataclass(frozen=True)
class RawTable:
    """The columns of the rows that have a label, and what is done to each.

    The stage takes the columns that are used or, if they have no names, all of them.
    """

    plans: list[ColumnPlan]
    used: dict[int, Cells]  # by their place in the user's table
    constants: dict[int, Cells]  # those of numbers, in a table without names
    stage: InputStage
    decimal: str

    @staticmethod
    def read(X: Any, rows: np.ndarray, options: ColumnOptions) -> "RawTable":
        names = frames.column_names(X)
        is_frame = frames.is_frame(X)
        columns = frames.columns(frames.select_features(X, None)) if is_frame else _as_array(X).T
        limits.check_table(len(rows), len(columns))
        ignored, included, categorical = (
            _places(getattr(options, option), option, names, len(columns))
            for option in ("ignore", "include", "categorical")
        )
        if both := ignored & (included | categorical):
            name = names[min(both)] if names else min(both)
            raise ValueError(f"column {name!r} is both ignored and asked for; choose one")
        read = {}
        for place, column in enumerate(columns):
            if place in ignored or not is_readable(column):
                continue
            is_typed = str(getattr(column, "dtype", "")) == "category"
            name = names[place] if names else place
            cells = read_column(
                column, name, options.decimal, is_typed or place in categorical or None
            )
            read[place] = cells._replace(values=cells.values[rows], is_first=place == 0)
            if is_typed and cells.words is None:
                categorical.add(place)
        n_texts = sum(c.words is not None or j in categorical for j, c in read.items())
        spare = _MOST_VALUES // len(rows) - (len(read) - n_texts)
        most = max(_FEWEST_CATEGORIES, spare // max(1, n_texts))
        plans = []
        used: dict[int, Cells] = {}
        constants = {}
        for place in range(len(columns)):
            if place not in read:
                why = "as asked" if place in ignored else "neither numbers nor text"
                plans.append(ColumnPlan(names[place] if names else place, LEFT_OUT, why))
                continue
            cells = read[place]
            slot = len(used) if names else place
            plans.append(plan_column(cells, slot, place in included, place in categorical, most))
            if plans[-1].parts:
                used[place] = cells
            elif plans[-1].is_constant and cells.words is None and not names:
                constants[place] = cells
        if not used:
            reasons = listing(f"{plan.name}: {plan.detail}" for plan in plans) or "there are none"
            raise ValueError(f"no column is of use ({reasons}); to keep one, name it in include")
        marks = {*MISSING_MARKS, *(mark for cells in used.values() for mark in cells.marks)}
        stage = InputStage(
            [part for plan in plans for part in plan.parts],
            len(used) if names else len(columns),
            names and tuple(names[place] for place in used),
            sorted(marks),
        )
        return RawTable(plans, used, constants, stage, options.decimal)

    @property
    def is_plain(self) -> bool:
        """Whether a model can take the table's numbers as they are, without the stage."""
        are_numbers = all(isinstance(part, Numeric) for part in self.stage.parts)
        is_complete = not any(np.isnan(cells.values).any() for cells in self.used.values())
        are_all_read = len(self.used) + len(self.constants) == self.stage.n_columns
        return bool(are_numbers and is_complete and are_all_read)

    def require_integers_apart(self, X: Any, rows: np.ndarray, codes: np.ndarray) -> None:
        """Refuse if rows of different classes differ only in digits that float64 drops."""
        if not any((abs(cells.values) >= 2**53).any() for cells in self.used.values()):
            return
        floats = np.nan_to_num(np.column_stack([cells.values for cells in self.used.values()]))
        exact = floats.astype(object)
        columns = raw_columns(X, self.stage.names, self.stage.n_columns)
        for j, slot in enumerate(self.slots):
            large = np.flatnonzero(abs(floats[:, j]) >= 2**53)
            cells = cut(columns[slot], slice(None))[rows[large]].tolist()
            for row, cell in zip(large, cells, strict=True):
                with suppress(ValueError):  # text with a fraction or an exponent
                    exact[row, j] = int(cell)
        require_integers_apart(exact, floats, codes)

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """These rows of a plain table: integers if all its columns are."""
        columns = [cells for _, cells in sorted((self.used | self.constants).items())]
        table = np.column_stack([cells.values[rows] for cells in columns])
        is_integer = all(cells.is_integer for cells in columns) and abs(table).max() < 2**53
        return table.astype(np.int64) if is_integer else table

    def features(self, rows: np.ndarray) -> np.ndarray:
        """The stage's features of these rows."""
        return self._encode({j: c._replace(values=c.values[rows]) for j, c in self.used.items()})

    def features_of(self, X: Any) -> np.ndarray:
        """The stage's features of another table with the same columns."""
        columns = raw_columns(X, self.stage.names, self.stage.n_columns)
        read = {
            place: read_column(columns[slot], cells.name, self.decimal, cells.words is not None)
            for slot, (place, cells) in zip(self.slots, self.used.items(), strict=True)
        }
        return self._encode(read)

    @property
    def slots(self) -> list[int]:
        """Where the stage expects each of the columns used."""
        return list(range(len(self.used)) if self.stage.names else self.used)

    def _encode(self, read: dict[int, Cells]) -> np.ndarray:
        n_rows = len(next(iter(read.values())).values)
        columns = [pa.nulls(n_rows)] * self.stage.n_columns
        for slot, cells in zip(self.slots, read.values(), strict=True):
            columns[slot] = cells.as_arrow()
        names = self.stage.names or map(str, range(len(columns)))
        return self.stage.transform(pa.table(columns, list(names)))


def _places(wanted: Any, option: str, names: frames.Names, width: int) -> set[int]:
    """The columns that an option names, by name or by position."""
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    places: set[int] = set()
    for key in wanted if several else [wanted]:
        is_number = isinstance(key, Integral) and not isinstance(key, bool)
        if names and isinstance(key, str) and key in names:
            places.update(place for place, name in enumerate(names) if name == key)
        elif is_number and 0 <= key < width:
            places.add(int(key))
        else:
            known = f"the table has {listing(names)}" if names else f"give 0 to {width - 1}"
            raise ValueError(f"{option} names {key!r}, which is no column; {known}")
    return places
