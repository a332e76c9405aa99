"""Finds the row of column names among a table's first rows.

A wrong guess would drop a row or invent one, so where the evidence is mixed the user decides.
"""

from collections import Counter
from statistics import median_low

from voronet.io.tables.cells import Cell, Record, as_text, looks_numeric, loose

_NO_VALUES = {"", "?", "-", "inf", "-inf", "n/a", "na", "nan", "none", "null"}


class Unclear(Exception):
    """This row may or may not hold the column names."""

    def __init__(self, row: int) -> None:
        self.row = row


def find_header(head: list[Record], likely_names: tuple[str, ...]) -> tuple[int | None, int]:
    """The indices in `head` of the header, if there is one, and of the first row of data."""
    # Titles and notes stand above the table and fill fewer cells. A header may lack its first name.
    usual = median_low(_filled(cells) for _, cells in head[len(head) // 2 :])
    top = next(i for i, (_, cells) in enumerate(head) if _filled(cells[1:]) + 1 >= usual)
    row, cells = head[top]
    below = [cells for _, cells in head[top + 1 :]]
    verdict = _is_header(cells, below, likely_names)
    if verdict is None:
        raise Unclear(row)
    if verdict:
        return top, top + 1
    for row, cells in reversed(head[:top]):
        if _filled(cells) > 1 or any(map(looks_numeric, cells)) or _has_names(cells, likely_names):
            raise Unclear(row)
    return None, top


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def _is_header(cells: list[Cell], below: list[list[Cell]], names: tuple[str, ...]) -> bool | None:
    """Weigh each cell against the column under it. None means that the evidence is mixed."""
    numbers = [as_text(cell) for cell in cells if looks_numeric(cell)]
    words, recurring = 0, False
    for column, cell in enumerate(cells):
        if cell != "" and not looks_numeric(cell):
            under = [row[column] for row in below if column < len(row)]
            if cell in under and not _are_numbers(under):
                recurring = True
            elif _stands_out(under) and loose(as_text(cell)) not in _NO_VALUES:
                words += 1
    named = _has_names(cells, names)
    if named and not recurring and (len(names) > 1 or not looks_numeric(names[0])):
        return True
    if {loose(as_text(cell)) for cell in cells} <= _NO_VALUES:
        return None
    if not numbers:
        return None if recurring and not named and words < 2 else True
    # Data frames without names are saved under 0, 1, 2, ...
    counting = numbers == [str(number) for number in range(len(numbers))]
    if counting and not recurring and len(numbers) >= (2 if words else 3):
        return True if words and len(numbers) > 2 and len(below) >= 10 else None
    return None if words else False


def _stands_out(column: list[Cell]) -> bool:
    """Whether a new word is a surprise on top of this column.

    It is above numbers, and above labels that repeat: the share of labels seen once is the chance
    that the next is new (Good and Turing).
    """
    once = list(Counter(column).values()).count(1)
    return _are_numbers(column) or 10 * once < len(column)


def _are_numbers(column: list[Cell]) -> bool:
    return 2 * sum(map(looks_numeric, column)) > len(column)


def _has_names(cells: list[Cell], names: tuple[str, ...]) -> bool:
    return bool(names) and {loose(as_text(cell)) for cell in cells}.issuperset(map(loose, names))
