"""Numbers and names as people type them."""

import re
import unicodedata
from collections.abc import Iterable

# A workbook stores numbers as such. Every other cell is text, without the spaces around it.
Cell = str | float
Record = tuple[int, list[Cell]]  # a row's number and its cells

_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d(?:[\d.,'\u00a0\u202f]*\d)?\.?(?:[eE][-+]?\d+)?")
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9]\d{{0,2}}([{other}' \u00a0\u202f])\d{{3}}(\1\d{{3}})*([{mark}]\d*)?"
    )
    for mark, other in _OTHER_MARK.items()
}


def as_text(cell: Cell) -> str:
    """A cell as a spreadsheet shows it."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def looks_numeric(cell: Cell) -> bool:
    """Whether a cell is a number in some country's spelling."""
    return isinstance(cell, float) or _NUMBER.fullmatch(cell) is not None


def as_number(cell: Cell, mark: str, grouped: bool = False) -> float:
    """The float nearest to a cell with this decimal mark.

    Thousands marks count only if the decimal mark follows them, or if `grouped`.
    """
    if isinstance(cell, float):
        return cell
    text = cell.replace("\u2212", "-")
    if (match := _GROUPED[mark].fullmatch(text)) and (grouped or match[3]):
        text = text.replace(match[1], "")
    if "_" in text or _OTHER_MARK[mark] in text:
        raise ValueError(cell)
    return float(text.replace(mark, "."))


def decimal_marks(cell: Cell) -> set[str]:
    """The decimal marks with which a cell is a number: 1,5 has one, but 15 and 1,500 have two."""
    marks = set()
    for mark in _OTHER_MARK:
        try:
            as_number(cell, mark, grouped=True)
        except ValueError:
            continue
        marks.add(mark)
    return marks


def loose(name: str) -> str:
    """A name without the differences of case, spacing and accent encoding that typing brings."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    every = list(items)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest


def quoted(item: object) -> str:
    """An item for a message: on one line, and short."""
    text = repr(item)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"
