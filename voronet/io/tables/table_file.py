"""What the readers of all table formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from voronet import limits
from voronet.core.validation import RowError, require_finite

# The number of values in a block, which bounds the memory that a stream takes.
BLOCK_VALUES = 1 << 21

Column = int | str | None


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that can be read in more than one way. None leaves it to the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None  # the row of column names, from 1; 0 if there is none
    part: str | None = None  # a workbook's sheet or an archive's array
    likely_part: str | None = None  # the array to take if an archive has several
    likely_names: tuple[str, ...] = ()  # names that mark a doubtful first row as the header
    every_row: bool = False  # refuse an empty row amid the data, where an answer would be missed


class RowBlock(NamedTuple):
    """Consecutive rows of a table, as features and other cells."""

    values: Any  # (n, features): floats, or a table from `RawColumns`
    verbatim: list[list[Any]]  # the labels or other columns that were asked for, as stored
    rows: np.ndarray  # (n,), the row numbers that the user sees
    dropped: np.ndarray | None = None  # (n, features), what float64 lost of large integers


class TableFile(ABC):
    """An open table. Columns count from 0 here, and from 1 in messages."""

    path: str
    columns: list[int]  # those that hold anything
    index_columns: Sequence[int] = ()  # a data frame's stored index, which is not among `columns`
    names: list[str] | None = None  # by column; "" for one that has no name
    label_column: int | None = None  # where the format itself tells which it is
    n_rows: int | None = None  # likewise
    categorical: Sequence[int] = ()  # likewise
    decimal = "."  # the mark of numbers that are typed, known once they are read
    is_for_compile = False  # whether refusals of words and gaps name the ways to train on them

    @abstractmethod
    def unchecked_blocks(self, features: list[int], verbatim: list[int]) -> Iterator[RowBlock]:
        """As `blocks`, but the numbers need not be finite."""

    def first_cells(self, column: int) -> list[str]:
        """The text of a column's first cells, in formats that may lack a header."""
        return []

    def blocks(self, features: list[int], verbatim: Sequence[int] = ()) -> Iterator[RowBlock]:
        """Read the table, once: `features` as finite numbers, and `verbatim` as they are."""
        for block in self.unchecked_blocks(features, list(verbatim)):
            try:
                require_finite(block.values)
            except RowError as error:
                cure = self.fit_cure if np.isnan(block.values[error.row]).any() else ""
                with self.locating(block.rows, features):
                    raise RowError(error.row, error.column, error.problem + cure) from None
            yield block

    @property
    def fit_cure(self) -> str:
        cure = "; 'voronet fit' takes text columns and missing cells"
        return cure if self.is_for_compile else ""

    def check_size(self, rows: int, features: int) -> None:
        """Refuse to hold this much of the table in memory, if it is too much."""
        with self.locating(np.empty(0), []):
            limits.check_table(rows, features)

    def require_rows(self, count: int) -> None:
        if not count:
            raise self.fault("there are no rows of data")

    def describe(self, problem: str, row: int | None = None, column: Column = None) -> str:
        """A message that names the file and the place in it."""
        if isinstance(column, int):
            column = (self.names and self.names[column]) or column + 1
        place = [self.path]
        place += [] if row is None else [f"row {row}"]
        place += [] if column is None else [f"column {column!r}"]
        return f"{', '.join(place)}: {problem}"

    def fault(self, problem: str, row: int | None = None, column: Column = None) -> ValueError:
        """An error with such a message."""
        return ValueError(self.describe(problem, row, column))

    @contextmanager
    def locating(
        self, rows: np.ndarray, columns: list[int], default: int | None = None
    ) -> Iterator[None]:
        """Turn an error about a place in an array into one about that place in the file."""
        try:
            yield
        except RowError as error:
            column = columns[error.column] if isinstance(error.column, int) else error.column
            column = default if column is None else column
            raise self.fault(error.problem, int(rows[error.row]), column) from None
        except ValueError as error:
            raise self.fault(str(error)) from error


@contextmanager
def parsing(path: str, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Report a library's `errors` as damage to the file."""
    try:
        yield
    except MemoryError:
        raise ValueError(f"{path}: damaged, or too large for the memory that is free") from None
    except errors as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise ValueError(f"{path}: not a readable {kind} ({str(error).strip()})") from None
