"""Numbers and names as people type them."""

import re
import unicodedata
from collections.abc import Iterable

Record = tuple[int, list[str]]  # a row's number, and its cells up to the last that is filled

MISSING_MARKS = ("NA", "?", "NaN", "nan")

# These patterns serve both Python's and Arrow's regular expressions.
THOUSANDS = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}  # for each decimal mark
_SIGN = "[-+\u2212]?"

_NUMBER = re.compile(
    rf"{_SIGN}[.,]?\d(?:[\d.,'\u00a0\u202f]*\d)?\.?(?:e[-+]?\d+)?|true|false", re.IGNORECASE
)


def grouped(mark: str, needs_mark: bool = False) -> str:
    """The pattern of a number with thousands marks."""
    fraction = rf"([{mark}]\d*)" if needs_mark else rf"([{mark}]\d*)?"
    return rf"^{_SIGN}[1-9]\d{{0,2}}({THOUSANDS[mark]}\d{{3}})+{fraction}$"


_SPELLINGS = {
    mark: re.compile(
        rf"{_SIGN}(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|{grouped(mark)}", re.A
    )
    for mark in THOUSANDS
}


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number in some country's spelling, or a truth value."""
    return _NUMBER.fullmatch(cell) is not None


def decimal_marks(cell: str) -> set[str]:
    """The decimal marks with which a cell is a number: 1,5 has one, but 15 and 1,500 have two."""
    return {mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(cell)}


def loose(name: str) -> str:
    """A name without the differences of case, spacing and accent encoding that typing brings."""
    folded = unicodedata.normalize("NFKC", name).casefold().removeprefix("# ")
    return re.sub(r"[\s_]+", " ", folded).strip()


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    every = list(items)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(map(quoted, every[:most])) + rest


def quoted(item: object) -> str:
    """An item for a message: on one line, and short."""
    text = repr(item)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"
