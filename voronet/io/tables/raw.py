"""Tables with text and missing cells, as `fit` and a model's input stage take them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voronet import progress
from voronet.core.inputs import InputStage, Numeric
from voronet.io.tables.categories import Speller, usual_categories
from voronet.io.tables.cells import MISSING_MARKS
from voronet.io.tables.column_file import ColumnFile, as_list
from voronet.io.tables.numerals import has_large, without_marks
from voronet.io.tables.table_file import RowBlock, TableFile

_PADDED = r"^0\d+$"  # a code, such as a postal one


class RawColumns(NamedTuple):
    """How to read the features: `numbers` by their place among them, and the others as typed."""

    numbers: Collection[int]
    marks: Sequence[str]  # text that stands for a missing cell, unless it is a category
    names: Sequence[str] | None
    categories: Mapping[int, Sequence[str]]  # of the columns of text, by their place

    @classmethod
    def of(cls, stage: InputStage) -> Self:
        read = {part.column for part in stage.parts if isinstance(part, Numeric) or part.categories}
        marks = stage.marks or MISSING_MARKS
        return cls(read.difference(stage.vocabularies), marks, stage.names, stage.vocabularies)

    def blocks(
        self, table: TableFile, features: list[int], verbatim: list[int]
    ) -> Iterator[RowBlock]:
        """Read the table, once. The values are an Arrow table or, without names, an array."""
        if not isinstance(table, ColumnFile):
            for block in table.unchecked_blocks(features, verbatim):
                yield block._replace(values=self.joined(list(map(pa.array, block.values.T))))
            return
        numbers = [features[place] for place in sorted(self.numbers)]
        others = [column for place, column in enumerate(features) if place not in self.numbers]
        spellers = [Speller(table, features[at], known) for at, known in self.categories.items()]
        for rows, typed, stored in table.batches(numbers, others + verbatim, self.marks):
            table.require_numbers(rows, numbers, typed)
            read = dict(zip(numbers + others, typed + stored[len(numbers) :], strict=False))
            for speller in spellers:
                marks = [mark for mark in self.marks if mark not in speller.known]
                texts = without_marks(read[speller.column], marks)
                read[speller.column] = speller.respelt(texts, rows)
            cells = list(map(as_list, stored[len(features) :]))
            yield RowBlock(self.joined([read[column] for column in features]), cells, rows)

    def read_whole(self, table: TableFile, features: list[int], verbatim: list[int]) -> RowBlock:
        """All of a table in one block."""
        blocks = []
        count = 0
        with progress.bar("Reading rows", table.n_rows) as advance:
            for block in self.blocks(table, features, verbatim):
                count += len(block.rows)
                table.check_size(count, len(features))
                blocks.append(block)
                advance(len(block.rows))
        table.require_rows(count)
        values, cells, rows, _ = zip(*blocks, strict=True)
        joined = pa.concat_tables(values) if self.names else np.concatenate(values)
        columns = [
            [cell for piece in pieces for cell in piece] for pieces in zip(*cells, strict=True)
        ]
        return RowBlock(joined, columns, np.concatenate(rows))

    def joined(self, columns: list[Any]) -> Any:
        if self.names:
            return pa.table(columns, list(self.names))
        are_floats = all(pa.types.is_floating(column.type) for column in columns)
        return np.stack([np.asarray(c, None if are_floats else object) for c in columns], axis=1)


def read_as_found(
    table: TableFile,
    features: list[int],
    label: int | None,
    marks: Sequence[str],
    names: Sequence[str] | None,
) -> tuple[RowBlock, RawColumns]:
    """All of a table in one block. A column is numbers if all its cells are numbers or missing."""
    found = RawColumns(range(len(features)), marks, names, {})
    verbatim = [] if label is None else [label]
    if not isinstance(table, ColumnFile):
        return found.read_whole(table, features, verbatim), found
    batches = []
    count = 0
    with progress.bar("Reading rows", table.n_rows) as advance:
        for batch in table.batches(features, features + verbatim, marks):
            count += len(batch.rows)
            table.check_size(count, len(features))
            batches.append(batch._replace(stored=batch.stored[len(features) :]))
            advance(len(batch.rows))
    table.require_rows(count)
    rows, typed, stored = zip(*batches, strict=True)
    texts = list(map(pa.chunked_array, zip(*stored, strict=True)))
    columns = texts[: len(features)]
    numbers = set()
    categories = {}
    all_rows = np.concatenate(rows)
    for place, pieces in enumerate(zip(*typed, strict=True)):
        if _are_numbers(pieces, texts[place]):
            columns[place] = pa.chunked_array(pieces)
            numbers.add(place)
        elif pa.types.is_string(texts[place].type):
            categories[place] = usual_categories(texts[place])
            speller = Speller(table, features[place], categories[place])
            columns[place] = speller.respelt(texts[place].combine_chunks(), all_rows)
    labels = [as_list(cells.combine_chunks()) for cells in texts[len(features) :]]
    block = RowBlock(found.joined(columns), labels, all_rows)
    return block, found._replace(numbers=numbers, categories=categories)


def _are_numbers(pieces: Sequence[pa.Array], cells: pa.ChunkedArray) -> bool:
    """Codes and long integers stay text, since a float would not keep them apart."""
    if not all(pa.types.is_floating(piece.type) and not has_large(piece) for piece in pieces):
        return False
    is_text = pa.types.is_string(cells.type)
    return not (is_text and pc.any(pc.match_substring_regex(cells, _PADDED)).as_py())


def as_integers(values: Any) -> Any:
    """A table or array as int16 if all its cells are whole numbers that fit, or else as it is."""
    is_table = isinstance(values, pa.Table)
    columns = list(map(np.asarray, values.columns if is_table else values.T))
    if any(column.dtype.kind != "f" for column in columns):
        return values
    with np.errstate(invalid="ignore"):
        whole = [column.astype(np.int16) for column in columns]
    if not all(map(np.array_equal, whole, columns)):
        return values
    return pa.table(whole, values.column_names) if is_table else np.stack(whole, axis=1)
