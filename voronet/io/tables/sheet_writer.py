"""A program that prints one sheet of the workbook on its standard input as tab-separated text.

Calamine holds the whole rectangle out to a sheet's last cell, and aborts the process if there is
not the memory for it. Hence it runs apart. The arguments are the decimal mark and the sheet's name.
"""

import csv
import re
import sys
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

LINE_BREAK = "\x1e"  # stands for one in a cell, so that lines count as the sheet's rows do
REFUSED = 3  # the exit status that comes with a message for the user
FAR_CELL_CURE = "delete any stray cell far from the table, or save the sheet as CSV"
_GLANCE_ROWS = 50


def _rows(book: Any, name: str, mark: str) -> Any:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    for values in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
        if values.count("") == len(values):
            yield []
            continue
        # Rows start at the top of the sheet, but cells at the first column that is used.
        cells = [""] * sheet.start[1] + [_text(value, mark) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(value: object, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    if isinstance(value, bool):
        return str(value).upper()
    text = value.value if isinstance(value, CellError) else str(value)
    return re.sub(r"\r\n?|\n", LINE_BREAK, text.strip()) if text else ""


def _only_table(book: Any) -> str | None:
    """The only visible sheet, or the only one of those that holds numbers."""

    def has_numbers(name: str) -> bool:
        first = islice(_rows(book, name, "."), _GLANCE_ROWS)
        return any(re.fullmatch(r"-?\d[-+\d.,e]*", cell) for cells in first for cell in cells)

    sheets = book.sheets_metadata
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    tables = names if len(names) == 1 else list(filter(has_numbers, names))
    return tables[0] if len(tables) == 1 else None


def _write(mark: str, part: str) -> None:
    book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    name = part or _only_table(book)
    if name not in book.sheet_names:
        _refuse(f"choose a sheet with --part: {', '.join(map(repr, book.sheet_names[:8]))}")
    csv.writer(sys.stdout, delimiter="\t", lineterminator="\n").writerows(
        _rows(book, str(name), mark)
    )


def _refuse(problem: str) -> None:
    print(problem, file=sys.stderr)
    sys.exit(REFUSED)


if __name__ == "__main__":
    try:
        _write(*sys.argv[1:])
    except (CalamineError, OSError) as error:
        if "Cell limit exceeded" in str(error):
            _refuse(f"the sheet is too large out to its last used cell; {FAR_CELL_CURE}")
        _refuse(f"not a readable workbook ({str(error).strip()})")
