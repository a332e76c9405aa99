"""Categories that were typed in more than one way."""

import re
import warnings
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voronet.core.inputs.cells import bare
from voronet.core.labels import identity
from voronet.io.tables.cells import quoted
from voronet.io.tables.labels import likeness, rare_lookalikes
from voronet.io.tables.table_file import TableFile

_MOST_CATEGORIES = 10_000  # more are ids or free text
_MOST_WARNINGS = 3  # for a column


def usual_categories(cells: pa.ChunkedArray) -> list[str]:
    """A column's distinct texts, but for other spellings and rare lookalikes of common ones."""
    found = pc.value_counts(cells.drop_null())
    if len(found) > _MOST_CATEGORIES:
        return []
    counts = dict(zip(*(field.to_pylist() for field in found.flatten()), strict=True))
    slips = {rare for rare, _ in rare_lookalikes(counts)}
    rarest_first = sorted(counts.keys() - slips, key=lambda text: (counts[text], text))
    return list({identity(text): text for text in rarest_first}.values())


def _likeness(text: str) -> str:
    """Also what 007, 7 and 7.0 share: a spreadsheet or a data frame turns one into another."""
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return whole[1] if whole else likeness(text)


class Speller:
    """Spells a column's cells as its `categories`, but for Unicode's form and spaces around them.

    A cell that differs from one in case, spacing, a full stop or the zeros of a whole number may
    be meant to, so it stays.
    """

    def __init__(self, table: TableFile, column: int, categories: Iterable[str]) -> None:
        self._table = table
        self.column = column
        self.known = set(categories)
        self._equal = {bare(text): text for text in sorted(self.known)}
        self._alike = {_likeness(text): text for text in sorted(self.known)}
        self._warnings = 0

    def respelt(self, cells: pa.Array, rows: np.ndarray) -> pa.Array:
        if not (self.known and pa.types.is_string(cells.type)):
            return cells
        coded = cells.dictionary_encode()
        texts = coded.dictionary.to_pylist()
        for place, text in enumerate(texts):
            if text in self.known:
                continue
            if usual := self._equal.get(bare(text)):
                texts[place] = usual
            elif (usual := self._alike.get(_likeness(text))) and self._warnings < _MOST_WARNINGS:
                row = rows[pc.index(cells, text).as_py()]
                problem = f"{quoted(text)} looks like {quoted(usual)}, but is another category"
                warnings.warn(self._table.describe(problem, row, self.column), stacklevel=1)
                self.known.add(text)
                self._warnings += 1
        return pa.array(texts, pa.string()).take(coded.indices)
