"""A table of typed-in cells, which is what delimited text and a workbook's sheet both hold."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import mode

import numpy as np

from voronet import limits
from voronet.io.tables.cells import (
    Cell,
    Record,
    as_number,
    as_text,
    decimal_marks,
    looks_numeric,
    quoted,
)
from voronet.io.tables.header import Unclear, find_header
from voronet.io.tables.table import Block, Options, Table

# The layout is judged on this many rows, or on fewer if they hold this many cells.
_HEAD_ROWS, _HEAD_CELLS, _FEWEST_ROWS = 1000, 30_000, 30

# In fewer rows than this, the last may be the sum of the others by chance.
_FEWEST_SUMMED = 10


class Grid(Table):
    """Works out the layout from the first of `records`, and leaves the rest to `_body`."""

    def __init__(
        self, path: str, records: Iterator[Record], options: Options, separator: str = ""
    ) -> None:
        self.path, self.options, self.separator = path, options, separator
        self.mark = options.decimal or "."
        head = self._take_head(records)
        header, first = self._find_header(head)
        self.head = head[first:]
        if header is None:
            self.width = mode(_extent(cells) for _, cells in self.head)
        else:
            self.width = _extent(head[header][1])
            self.names = [as_text(cell) for cell in head[header][1][: self.width]]
        shown = [cells for _, cells in head[first if header is None else header :]]
        self.blank = [
            column
            for column in range(self.width)
            if all(cells[column : column + 1] in ([], [""]) for cells in shown)
        ]
        self.columns = sorted(set(range(self.width)).difference(self.blank))

    @abstractmethod
    def _body(self, features: list[int], label: int | None) -> Iterator[Block]:
        """The blocks that follow the head."""

    def _take_head(self, records: Iterator[Record]) -> list[Record]:
        head, size = [], 0
        for row, cells in records:
            if _extent(cells) and row >= (self.options.header or 0):
                head.append((row, cells))
                size += len(cells)
                with self.locating(np.empty(0), []):
                    limits.check_table(0, _extent(cells) - 1)
            if len(head) >= (_HEAD_ROWS if size < _HEAD_CELLS else _FEWEST_ROWS):
                break
        return head

    def _find_header(self, head: list[Record]) -> tuple[int | None, int]:
        if (row := self.options.header) and (not head or head[0][0] != row):
            raise self.fault("--header names a row that is empty", row)
        if not head:
            raise self.fault("the table is empty")
        if row is not None:
            return (0, 1) if row else (None, 0)
        try:
            return find_header(head, self.options.likely_names)
        except Unclear as unclear:
            raise self.fault(
                f"cannot tell whether this row holds the column names; pass --header {unclear.row}"
                " if it does, the number of the row that does, or --header 0 if none does",
                unclear.row,
            ) from None

    def first_cells(self, column: int) -> list[str]:
        return [as_text(cells[column]) for _, cells in self.head if column < len(cells)]

    def _blocks(self, features: list[int], label: int | None) -> Iterator[Block]:
        self.mark = self.options.decimal or self._find_mark(features)
        head = self._convert(self.head, features, label)
        held, count, sums = head, 0, np.zeros(len(features))
        # A block is held back until the next is read, so that a row of totals is never answered.
        for block in chain([head], self._body(features, label)):
            if len(block.rows):
                if count:
                    yield held
                held, count = block, count + len(block.rows)
                with np.errstate(all="ignore"):
                    sums += block.values.sum(axis=0)
        if count > _FEWEST_SUMMED and _is_total(held.values[-1], sums):
            raise self.fault("this row is the total of those above it; delete it", held.rows[-1])
        if count:
            yield held

    def _find_mark(self, features: list[int]) -> str:
        """The decimal mark that the first rows prove or, failing that, the separator implies."""
        doubtful = None
        for row, cells in self.head:
            for column in features:
                cell = cells[column] if column < len(cells) else ""
                if isinstance(cell, float) or not ("," in cell or "." in cell):
                    continue
                marks = decimal_marks(cell)
                if len(marks) == 1:
                    return marks.pop()
                if marks and ("," in cell or self.separator == ";"):
                    doubtful = doubtful or (cell, row, column)
        if doubtful:
            cell, row, column = doubtful
            cure = "pass the decimal mark as --decimal . or --decimal ,"
            raise self.fault(f"{cell!r} may hold decimals or thousands; {cure}", row, column)
        return "," if self.separator == ";" else "."

    def _convert(self, records: Iterable[Record], features: list[int], label: int | None) -> Block:
        """Read cell by cell. This defines what a table means, and finds what is wrong with it."""
        values, labels, rows = [], [], []
        grouped = self.options.decimal is not None
        for row, cells in records:
            if not (extent := _extent(cells)):
                continue
            if extent > self.width or len(cells) < self.width:
                count = max(extent, min(len(cells), self.width))
                problem = f"the table has {self.width} columns, but this row has {count}"
                raise self.fault(problem + self._header_cure(row), row)
            for column in self.blank:
                if cells[column] != "":
                    raise self.fault("a value stands in a column that was empty", row, column)
            for column in features:
                try:
                    values.append(as_number(cells[column], self.mark, grouped))
                except ValueError:
                    problem = self._why_no_number(cells[column], row, column, label)
                    raise self.fault(problem, row, column) from None
            rows.append(row)
            if label is not None:
                labels.append(as_text(cells[label]))
        return Block(np.reshape(values, (len(rows), len(features))), labels, np.array(rows, int))

    def _why_no_number(self, cell: Cell, row: int, column: int, label: int | None) -> str:
        problem = f"{quoted(cell)} is not a number" if cell else "the cell is empty"
        if marks := decimal_marks(cell):
            cures = " or ".join(f"--decimal {mark}" for mark in sorted(marks))
            return f"{problem} as the others are written; correct it, or pass {cures}"
        first = self.first_cells(column)
        if 2 * sum(bool(decimal_marks(each)) for each in first) <= len(first):
            cure = "" if label is None else ", or if it holds the labels, name it with --label"
            return f"{problem}; if the column is no feature, leave it out with --ignore{cure}"
        return problem + self._header_cure(row)

    def _header_cure(self, row: int) -> str:
        if self.options.header is not None or row != self.head[0][0]:
            return ""
        if any(map(looks_numeric, self.head[0][1])):
            return ""
        return f"; delete the row or, if it holds the column names, pass --header {row}"


def _extent(cells: list[Cell]) -> int:
    """The number of cells up to the last that holds something."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1] != ""), 0)


def _is_total(last: np.ndarray, sums: np.ndarray) -> bool:
    """Whether `last` makes up half of each of `sums`, which include it.

    Indicator columns do so by chance, so a total must be more than 1 somewhere.
    """
    if not np.isfinite(sums).all() or not (abs(last) > 1).any():
        return False
    return bool(np.allclose(last, sums / 2, rtol=1e-9, atol=0))
