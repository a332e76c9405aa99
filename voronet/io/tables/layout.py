"""Finds the separator and the row of column names among a table's first rows.

A wrong guess would drop a row or invent one, so where the evidence is mixed the user decides.
"""

import re
from collections import Counter
from itertools import islice
from statistics import fmean, median_low, mode

from voronet.io.tables.cells import Record, looks_numeric, loose
from voronet.io.tables.delimited import QUOTED

_SEPARATORS = ",;\t| "
_SAMPLE_LINES = 30
_SAMPLE_CELLS = 100  # of each line
_NO_VALUES = {"", "?", "-", "#n/a", "inf", "-inf", "n/a", "na", "nan", "none", "null"}


def find_separators(text: str) -> list[str]:
    """Those that fit best: that split most lines evenly, and then that leave most numbers.

    Titles stand above a table, so the later lines tell how many cells it has.
    """
    filled = re.finditer(r"\S(?:.*\S)?", re.sub(QUOTED, "0", text[: 1 << 20]))
    lines = [re.sub(" +", " ", line[0]) for line in islice(filled, _SAMPLE_LINES)]
    later = lines[len(lines) // 2 :]
    fits = {}
    for separator in _SEPARATORS if lines else "":
        if usual := mode(line.count(separator) for line in later):
            even = sum(line.count(separator) == usual for line in lines)
            cells = [cell for line in later for cell in line.split(separator)[:_SAMPLE_CELLS]]
            fits[separator] = even, fmean(looks_numeric(cell.strip()) for cell in cells)
    # Spaces stand in labels and beside other separators, so they must leave more numbers too.
    if " " in fits and any(
        fits[other][1] > fits[" "][1] or _only_pads(later, other) for other in fits.keys() - {" "}
    ):
        del fits[" "]
    return [separator for separator, fit in fits.items() if fit == max(fits.values())]


def _only_pads(lines: list[str], separator: str) -> bool:
    """Whether every space follows this separator."""
    return all(line.count(" ") == line.count(separator + " ") for line in lines)


class UnclearHeader(Exception):
    """This row may or may not hold the column names."""

    def __init__(self, row: int) -> None:
        self.row = row


def find_header(head: list[Record], likely_names: tuple[str, ...]) -> tuple[int, bool]:
    """The index in `head` of the table's first row, and whether that holds the column names."""
    # Titles and notes stand above the table and fill fewer cells. A header may lack its first name.
    usual = median_low(_filled(cells) for _, cells in head[len(head) // 2 :])
    top = next(i for i, (_, cells) in enumerate(head) if _filled(cells[1:]) + 1 >= usual)
    row, cells = head[top]
    verdict = _is_header(cells, [cells for _, cells in head[top + 1 :]], likely_names)
    if verdict is None:
        raise UnclearHeader(row)
    for row, cells in [] if verdict else reversed(head[:top]):
        if _filled(cells) > 1 or any(map(looks_numeric, cells)) or _has_names(cells, likely_names):
            raise UnclearHeader(row)
    return top, verdict


def has_row_names(head: list[Record]) -> bool:
    """Whether the later rows start with a name for which the first has no cell, as in R."""
    (_, names), *below = head
    firsts = [cells[0] for _, cells in below]
    if not below or max(len(cells) for _, cells in below) != len(names) + 1:
        return False
    if not names[0] or any(map(looks_numeric, names)) or len(names) < 2:
        return False
    are_names = all(cell.isdecimal() or not looks_numeric(cell) for cell in firsts)
    return are_names and all(firsts) and len(set(firsts)) == len(firsts)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_header(cells: list[str], below: list[list[str]], names: tuple[str, ...]) -> bool | None:
    """Weigh each cell against the column under it. None means that the evidence is mixed."""
    numbers = list(filter(looks_numeric, cells))
    words = 0
    recurring = False
    for column, cell in enumerate(cells):
        if cell and not looks_numeric(cell):
            under = [row[column] for row in below if column < len(row)]
            if cell in under and not _are_numbers(under):
                recurring = True
            elif _stands_out(under) and loose(cell) not in _NO_VALUES:
                words += 1
    named = _has_names(cells, names)
    if named and not recurring and (len(names) > 1 or not looks_numeric(names[0])):
        return True
    if set(map(loose, cells)) <= _NO_VALUES:
        return None
    if not numbers:
        return None if recurring and not named and words < 2 else True
    # Data frames without names are saved under 0, 1, 2, ..., and a series joined on under 0.
    counting = list(map(str, range(len(numbers))))
    numbered = numbers == counting or (len(numbers) > 2 and numbers == [*counting[:-1], "0"])
    if numbered and not recurring and (len(numbers) > 2 or len(numbers) == _filled(cells)):
        return True if words and len(below) >= 10 else None
    return None if words else False


def _stands_out(column: list[str]) -> bool:
    """Whether a new word is a surprise on top of this column.

    It is above numbers, and above labels that repeat: the share of labels seen once is the chance
    that the next is new (Good and Turing).
    """
    once = list(Counter(column).values()).count(1)
    return _are_numbers(column) or 10 * once < len(column)


def _are_numbers(column: list[str]) -> bool:
    return 2 * sum(map(looks_numeric, column)) > len(column)


def _has_names(cells: list[str], names: tuple[str, ...]) -> bool:
    return bool(names) and set(map(loose, cells)).issuperset(map(loose, names))
