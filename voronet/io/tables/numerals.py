"""Columns of text become numbers here, each the float64 nearest to what was typed."""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from voronet.io.tables.cells import THOUSANDS, grouped
from voronet.io.tables.integers import LARGEST_EXACT

_OTHER_SPELLINGS = {"^\u2212": "-", "(?i)^true$": "1", "(?i)^false$": "0"}
_GLANCE = 64  # cells, which show most columns of words for what they are


class Numerals(NamedTuple):
    """How a file writes its numbers."""

    mark: str  # the decimal mark
    is_stated: bool  # if the user did not state it, thousands marks count only beside it

    def read(self, cells: pa.Array) -> tuple[pa.Array, pa.Array]:
        """The floats and their plain spellings or, if any cell is no number, `cells` twice."""
        if pa.types.is_floating(cells.type):
            return cells, cells
        plain = cells
        if self.mark == ",":  # the marks trade places
            for old, new in [(".", "\0"), (",", "."), ("\0", ",")]:
                plain = pc.replace_substring(plain, old, new)
        with suppress(pa.ArrowInvalid):
            return plain.cast(pa.float64()), plain
        if len(cells) > _GLANCE and not pa.types.is_floating(self.read(cells[:_GLANCE])[0].type):
            return cells, cells
        is_grouped = pc.match_substring_regex(plain, grouped(".", needs_mark=not self.is_stated))
        plain = pc.if_else(is_grouped, pc.replace_substring_regex(plain, THOUSANDS["."], ""), plain)
        for old, new in _OTHER_SPELLINGS.items():
            plain = pc.replace_substring_regex(plain, old, new)
        with suppress(pa.ArrowInvalid):
            return plain.cast(pa.float64()), plain
        return cells, cells

    def first_fault(self, cells: pa.Array) -> int:
        """The place of the first cell that is empty or no number. There must be one."""

        def is_faulty(last: int) -> bool:
            start = cells[: last + 1]
            if start.null_count or pa.types.is_floating(cells.type):
                return start.null_count > 0
            return pa.types.is_string(self.read(start)[0].type)

        # Doubling first finds an early fault at once, as in a column of words.
        bound = next(2**power for power in range(64) if is_faulty(2**power))
        return bisect_left(range(bound), True, key=is_faulty)


def without_marks(cells: pa.Array, marks: Sequence[str]) -> pa.Array:
    """`cells`, with null for text among `marks`."""
    if not marks or not pa.types.is_string(cells.type):
        return cells
    return pc.if_else(pc.is_in(cells, pa.array(marks)), pa.nulls(len(cells), cells.type), cells)


def has_large(floats: pa.Array) -> bool:
    """Whether any may be a rounded integer."""
    return (pc.max(pc.abs(floats)).as_py() or 0) >= LARGEST_EXACT
