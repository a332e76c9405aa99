"""One sheet of a spreadsheet workbook."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from voronet.io.tables.cells import Cell, Record, listing, looks_numeric
from voronet.io.tables.grid import Grid
from voronet.io.tables.table import BLOCK_VALUES, Block, Options, parsing

_GLANCE_ROWS = 50


def read(path: str, options: Options, resources: ExitStack) -> "Sheet":
    with Path(path).open("rb") as file, parsing(path, "workbook", CalamineError, OSError):
        book = CalamineWorkbook.from_filelike(file)
        name = options.part or _only_table(book)
        if name not in book.sheet_names:
            raise ValueError(f"{path}: choose a sheet with --part: {listing(book.sheet_names)}")
        return Sheet(path, _records(book, name), options)


def _only_table(book: Any) -> str | None:
    """The only sheet, or the only one with several rows that hold numbers."""

    def is_table(name: str) -> bool:
        first = islice(_records(book, name), _GLANCE_ROWS)
        return sum(any(map(looks_numeric, cells)) for _, cells in first) > 1

    names = book.sheet_names
    tables = names if len(names) == 1 else list(filter(is_table, names))
    return tables[0] if len(tables) == 1 else None


def _records(book: Any, name: str) -> Iterator[Record]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    # Rows start at the top of the sheet, but cells at the first column that is used.
    margin: list[Cell] = [""] * sheet.start[1] if sheet.start else []
    for row, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        yield row, margin + [_cell(value) for value in values]


def _cell(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    return float(value) if isinstance(value, int | float) else str(value).strip()


class Sheet(Grid):
    def __init__(self, path: str, records: Iterator[Record], options: Options) -> None:
        self.records = records
        super().__init__(path, records, options)

    def _body(self, features: list[int], label: int | None) -> Iterator[Block]:
        while records := list(islice(self.records, 1 + BLOCK_VALUES // self.width)):
            yield self._convert(records, features, label)
