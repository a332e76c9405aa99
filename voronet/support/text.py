"""Tables of text, as reports print them, and names fit for generated code."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence


def aligned_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the first column set to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def distinct_names(names: Sequence[str], taken: Iterable[str] = ()) -> tuple[str, ...]:
    """The names, with _2, _3, ... after those that came earlier or are `taken`."""
    used = set(taken)
    counts: Counter[str] = Counter()
    distinct = []
    for name in names:
        candidate = name
        while candidate in used:
            counts[name] += 1
            candidate = f"{name}_{counts[name] + 1}"
        used.add(candidate)
        distinct.append(candidate)
    return tuple(distinct)


def as_identifier(text: str) -> str:
    """ASCII letters and digits, with one underscore for each run of anything else between them."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[A-Za-z0-9]+", "".join(letters)))
