"""A table of typed-in cells: delimited text, gzipped or not, or a sheet written out as such."""

import gzip
import io
import re
import sys
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import reduce
from itertools import chain
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voronet.io.tables.cells import Record, decimal_marks, quoted
from voronet.io.tables.column_file import ColumnBatch, ColumnFile, as_mask
from voronet.io.tables.delimited import Dialect, Stretch, read_stretches
from voronet.io.tables.layout import UnclearHeader, find_header, find_separators, has_row_names
from voronet.io.tables.numerals import Numerals, has_large, without_marks
from voronet.io.tables.table_file import Column, ReadOptions, TableFile, parsing

# The layout is judged on this many rows, or on fewer if they hold this many cells.
_HEAD_ROWS = 1000
_HEAD_CELLS = 30_000
_FEWEST_ROWS = 30

# In fewer rows than this, the last may be the sum of the others by chance.
_FEWEST_SUMMED = 10

# These formats come under any suffix, and say in their first lines what they are.
_ARFF = re.compile(r"(?i)(?:\s++|%.*+)*+@relation\b")
_LIBSVM = re.compile(r"(?:\s++|#.*+|[-+.\deE]++(?=\n))*+[-+.\deE]++[ \t]++(?:qid|\d++):[-+.\d]")
_MISSING_WORDS = ("NA", "?")


def read(path: str, options: ReadOptions, resources: ExitStack) -> TableFile:
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    source = sys.stdin.buffer if path == "-" else resources.enter_context(opener(path, "rb"))
    # A byte that does not decode is kept, so that its row can be named.
    file = io.TextIOWrapper(source, options.encoding or "utf-8-sig", errors="surrogateescape")
    resources.callback(file.detach)
    name = "standard input" if path == "-" else path

    def stretches() -> Iterator[Stretch]:
        with parsing(name, "text file", EOFError, zlib.error, gzip.BadGzipFile, UnicodeError):
            yield from read_stretches(name, file)

    rest = stretches()
    first = next(rest, Stretch(1, ""))
    kind: Any = TextFile
    if _ARFF.match(first.text):
        from voronet.io.tables.arff import ArffFile as kind
    elif _LIBSVM.match(first.text) and not options.separator:
        from voronet.io.tables.libsvm import LibsvmFile as kind
    return kind(name, chain([first], rest), options)


class TextFile(ColumnFile):
    """Works out the layout from the first rows."""

    ragged = False  # whether empty cells at the end of a row, and so whole rows, go unwritten
    line_break = ""  # what stands for one within a cell, if not itself
    hint = ""  # for the end of every message

    def __init__(self, path: str, stretches: Iterator[Stretch], options: ReadOptions) -> None:
        self.path = path
        self.options = options
        text = next(stretches, Stretch(1, "")).text
        if not self.ragged:
            text = re.sub(r"\Asep=.\n", "\n", text)  # a note to Excel
            # NumPy's savetxt writes "# " before each line of its header.
            text = re.sub(r"\A(?:# (?![-+.\d]).*\n)+", lambda top: _uncommented(top[0]), text)
        found = [options.separator] if options.separator else find_separators(text)
        if len(found) > 1:
            raise self.fault("cannot tell what separates the columns; name it with --separator")
        self.dialect = Dialect(found[0] if found else "\t", self.line_break)
        body = self.dialect.tidied(path, chain([Stretch(1, text)], stretches))
        seen: list[Stretch] = []
        self._lay_out(self._read_head(body, seen))
        self.body = chain(seen, body)
        if not found:
            self.hint = " (read as one column; if it has more, name the --separator)"

    def fault(self, problem: str, row: int | None = None, column: Column = None) -> ValueError:
        return super().fault(problem + self.hint, row, column)

    def _read_head(self, body: Iterator[Stretch], seen: list[Stretch]) -> list[Record]:
        """The first rows that hold anything. The stretches that they came from go to `seen`."""
        texts: dict[int, str] = {}
        width = 0
        for row, record in chain.from_iterable(map(self.dialect.records, _noted(body, seen))):
            if row >= (self.options.header or 0) and (used := self.dialect.used(record)):
                texts[row] = used
                width = max(width, self.dialect.count(used))
                if len(texts) >= min(_HEAD_ROWS, max(_FEWEST_ROWS, _HEAD_CELLS // width)):
                    break
        if not texts:
            return []
        self.check_size(0, width - 1)
        self.is_quoted = all(used.startswith('"') for used in texts.values())
        self.ends = {row: row + 1 + used.count("\n") for row, used in texts.items()}
        padded = "".join(self.dialect.padded(used, width) for used in texts.values())
        columns = [column.to_pylist() for column in self.dialect.split(padded, width)]
        return [
            (row, [cell or "" for cell in cells[: self.dialect.count(texts[row])]])
            for row, *cells in zip(texts, *columns, strict=True)
        ]

    def _lay_out(self, head: list[Record]) -> None:
        if self._has_row_names(head):
            head = [(head[0][0], ["", *head[0][1]]), *head[1:]]
            self.index_columns = [0]
        top, named = (0, True) if self.index_columns else self._find_header(head)
        first = top + 1 if named else top
        self.head = head[first:]
        # Empty rows straight after a header or a title are rows of the table.
        self.start = self.ends[head[first - 1][0]] if first else 1
        if self.ragged and not named:
            self.start = head[top][0]
        self.names = head[top][1] if named else None
        self.width = len(self.names) if self.names else mode(len(cells) for _, cells in self.head)
        filled = {column for _, cells in head[top:] for column, cell in enumerate(cells) if cell}
        self.columns = sorted(filled.intersection(range(self.width)).difference(self.index_columns))

    def _has_row_names(self, head: list[Record]) -> bool:
        """Unquoted numbers must count the rows; or else it may be the last name that is lacking."""
        if not head or self.options.header not in (None, head[0][0]) or not has_row_names(head):
            return False
        numbers = [int(cells[0]) for _, cells in head[1:] if cells[0].isdecimal()]
        return self.is_quoted or numbers == list(range(1, len(numbers) + 1))

    def _find_header(self, head: list[Record]) -> tuple[int, bool]:
        if (row := self.options.header) and (not head or head[0][0] != row):
            raise self.fault("--header names a row that is empty", row)
        if not head:
            raise self.fault("the table is empty")
        if row is not None:
            return 0, row > 0
        try:
            return find_header(head, self.options.likely_names)
        except UnclearHeader as unclear:
            raise self.fault(
                f"cannot tell whether this row holds the column names; pass --header {unclear.row}"
                " if it does, the number of the row that does, or --header 0 if none does",
                unclear.row,
            ) from None

    def first_cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.head if column < len(cells)]

    def batches(
        self, typed: list[int], verbatim: list[int], marks: Sequence[str] = ()
    ) -> Iterator[ColumnBatch]:
        """Each batch is held back until the next is read, so that totals are never answered."""
        held = None
        count = 0
        sums = np.zeros(len(typed))
        for batch in self._batches(typed, verbatim, marks):
            if held:
                yield held
            held = batch
            count += len(batch.rows)
            with np.errstate(all="ignore"):
                sums += list(map(_sum, batch.typed))
        if not held:
            return
        last = np.array([_sum(cells[-1:]) for cells in held.typed])
        if count > _FEWEST_SUMMED and _is_total(last, sums):
            raise self.fault("this row is the total of those above it; delete it", held.rows[-1])
        yield held

    def _batches(
        self, typed: list[int], verbatim: list[int], marks: Sequence[str]
    ) -> Iterator[ColumnBatch]:
        stated = self.options.decimal
        self.decimal = stated or self._find_mark(typed)
        self.numerals = Numerals(self.decimal, is_stated=stated is not None)
        self.floats = sorted(set(typed).difference(verbatim))
        for rows, columns in self._filled_rows():
            for column in set(range(self.width)).difference(self.columns, self.index_columns):
                if columns[column].null_count < len(rows):
                    row = rows[as_mask(columns[column].is_valid()).argmax()]
                    raise self.fault("a value stands in a column that was empty", row, column)
            pairs = [self.numerals.read(without_marks(columns[column], marks)) for column in typed]
            stored = [text for _, text in pairs] + [columns[column] for column in verbatim]
            yield ColumnBatch(rows, [numbers for numbers, _ in pairs], stored)

    def _filled_rows(self) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """The numbers and the columns of the rows that hold anything."""
        first_empty = np.inf
        for row, text in self.body:
            if row < self.start:
                text = "".join(text.split("\n", self.start - row)[self.start - row :])
            rows, columns = self._split_rows(Stretch(max(row, self.start), text))
            if columns and all(column.null_count for column in columns):
                filled = reduce(pc.or_, map(pc.is_valid, columns))
                first_empty = min([first_empty, *rows[~as_mask(filled)][:1]])
                rows = rows[as_mask(filled)]
                columns = [column.filter(filled) for column in columns]
            if self.options.every_row and (rows > first_empty).any():
                problem = "the row is empty, so later labels would be out of step; delete it"
                raise self.fault(problem, int(first_empty))
            if len(rows):
                yield rows, columns
        if self.options.every_row and first_empty < np.inf:
            problem = "the rows from here on are empty, and get no label"
            warnings.warn(self.describe(problem, int(first_empty)), stacklevel=1)

    def _split_rows(self, stretch: Stretch) -> tuple[np.ndarray, list[pa.Array]]:
        """Where each line is a full row, Arrow needs no help."""
        count = stretch.text.count("\n")
        with suppress(pa.ArrowInvalid):
            columns = self._split_typed(stretch.text)
            if columns and len(columns[0]) == count:
                return stretch.row + np.arange(count), columns
        records = {}
        for row, record in self.dialect.records(stretch):
            used = self.dialect.used(record)
            count = self.dialect.count(record)
            if not used and count == 1 and not self._blank_is_row:
                continue
            if count > self.width:
                count = max(self.width, self.dialect.count(used))
            if count > self.width or (used and count < self.width and not self.ragged):
                problem = f"the table has {self.width} columns, but this row has {count}"
                raise self.fault(problem + self._header_cure(row), row)
            records[row] = self.dialect.padded(used, self.width)
        columns = self._split_typed("".join(records.values())) if records else []
        return np.array(list(records), int), columns

    @property
    def _blank_is_row(self) -> bool:
        """Whether a row of empty cells would be written as a blank line."""
        return self.ragged or self.width == 1 or self.dialect.separator == " "

    def _split_typed(self, text: str) -> list[pa.Array]:
        """Arrow reads plain numbers twice as fast as floats, but it would round large integers."""
        if self.floats:
            with suppress(pa.ArrowInvalid):
                columns = self.dialect.split(text, self.width, self.floats, self.numerals.mark)
                if not (columns and any(has_large(columns[column]) for column in self.floats)):
                    return columns
        columns = self.dialect.split(text, self.width)
        self.floats = []  # the rows were sound, so it is the numbers that are not plain
        return columns

    def _find_mark(self, columns: list[int]) -> str:
        """The decimal mark that the first rows prove or, failing that, the separator implies."""
        semicolons = self.dialect.separator == ";"
        doubtful = None
        for row, cells in self.head:
            for column in columns:
                cell = cells[column] if column < len(cells) else ""
                marks = decimal_marks(cell) if "," in cell or "." in cell else set()
                if len(marks) == 1:
                    return marks.pop()
                if marks and ("," in cell or semicolons):
                    doubtful = doubtful or (cell, row, column)
        if doubtful:
            cell, row, column = doubtful
            cure = "pass the decimal mark as --decimal . or --decimal ,"
            raise self.fault(f"{cell!r} may hold decimals or thousands; {cure}", row, column)
        return "," if semicolons else "."

    def require_numbers(self, rows: np.ndarray, columns: list[int], typed: list[pa.Array]) -> None:
        for column, cells in zip(columns, typed, strict=True):
            if not pa.types.is_floating(cells.type):
                place, problem = self._first_fault(cells.drop_null(), column)
                raise self.fault(problem, rows[as_mask(cells.is_valid())][place], column)

    def _first_fault(self, cells: pa.Array, column: int) -> tuple[int, str]:
        place = self.numerals.first_fault(cells)
        cell = cells[place].as_py() or ""
        problem = f"{quoted(cell)} is not a number" if cell else "the cell is empty"
        first = self.first_cells(column)
        if marks := decimal_marks(cell):
            cures = " or ".join(f"--decimal {mark}" for mark in sorted(marks))
            problem += f" as the others are written; correct it, or pass {cures}"
        elif 2 * sum(bool(decimal_marks(each)) for each in first) <= len(first):
            problem += "; if the column is no feature, leave it out with --ignore"
            if self.is_for_compile:
                problem += f", or if it holds the labels, name it with --label{self.fit_cure}"
        elif not cell or cell in _MISSING_WORDS:
            problem += self.fit_cure
        elif first[:1] == [cell]:
            problem += self._header_cure(self.head[0][0])
        return place, problem

    def _header_cure(self, row: int) -> str:
        if self.options.header is not None or not self.head or row != self.head[0][0]:
            return ""
        if any(map(decimal_marks, self.head[0][1])):
            return ""
        return f"; delete the row or, if it holds the column names, pass --header {row}"


def _noted(stretches: Iterator[Stretch], seen: list[Stretch]) -> Iterator[Stretch]:
    for stretch in stretches:
        seen.append(stretch)
        yield stretch


def _uncommented(lines: str) -> str:
    return re.sub(r"(?m)^# ", "", lines)


def _sum(cells: pa.Array) -> float:
    """NaN for text, or if no cell is filled."""
    total = pc.sum(cells).as_py() if pa.types.is_floating(cells.type) else None
    return np.nan if total is None else total


def _is_total(last: np.ndarray, sums: np.ndarray) -> bool:
    """Whether `last` makes up half of each of `sums`, which include it, where both are numbers.

    Indicator columns do so by chance, so a total must be more than 1 somewhere.
    """
    known = ~np.isnan(last) & ~np.isnan(sums)
    if np.isinf(sums).any() or not (abs(last[known]) > 1).any():
        return False
    return bool(np.allclose(last[known], sums[known] / 2, rtol=1e-9, atol=0))
