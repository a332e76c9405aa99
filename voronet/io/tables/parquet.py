"""Parquet files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import types
from pyarrow.parquet import ParquetFile

from voronet.io.tables.column_file import ColumnBatch, ColumnFile, as_mask
from voronet.io.tables.table_file import BLOCK_VALUES, ReadOptions, parsing


def read(path: str, options: ReadOptions, resources: ExitStack) -> "ParquetColumns":
    Path(path).open("rb").close()  # for the system's own word on a missing file
    with _parsing(path, ValueError, LookupError, TypeError):
        # Given a name rather than a file, Arrow would take "s3://..." for an address.
        source = resources.enter_context(pa.OSFile(os.fsencode(path)))
        file = ParquetFile(
            source, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
        )
        return ParquetColumns(path, file)


def _parsing(path: str, *errors: type[Exception]) -> AbstractContextManager[None]:
    return parsing(path, "Parquet file", pa.ArrowException, OSError, UnicodeError, *errors)


class ParquetColumns(ColumnFile):
    names: list[str]

    def __init__(self, path: str, file: ParquetFile) -> None:
        self.path = path
        self.file = file
        self.schema = file.schema_arrow
        self.names = self.schema.names
        self.n_rows = file.metadata.num_rows
        index = self.schema.pandas_metadata["index_columns"] if self.schema.pandas_metadata else []
        self.index_columns = [
            column
            for column, name in enumerate(self.names)
            if name in index or name.startswith("__index_level_")
        ]
        self.columns = sorted(set(range(len(self.names))).difference(self.index_columns))

    def batches(
        self, typed: list[int], verbatim: list[int], marks: Sequence[str] = ()
    ) -> Iterator[ColumnBatch]:
        for column in typed + verbatim:
            self._require_simple(column)
        names = [self.names[column] for column in typed + verbatim]
        wanted = list(dict.fromkeys(names))
        row = 1
        with _parsing(self.path):
            for batch in self.file.iter_batches(1 + BLOCK_VALUES // len(wanted), columns=wanted):
                if batch.num_columns > len(wanted):
                    raise self.fault("two columns have the same name; rename one")
                stored = [_plain(batch[name]) for name in names]
                numbers = map(_typed, (batch[name] for name in names[: len(typed)]))
                yield ColumnBatch(np.arange(row, row + len(batch)), list(numbers), stored)
                row += len(batch)

    def _require_simple(self, column: int) -> None:
        """An extension type, such as pandas' periods, means something else than it stores."""
        field = self.schema.field(column)
        unknown = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
        if unknown or isinstance(field.type, pa.BaseExtensionType) or types.is_nested(field.type):
            cure = "convert it to numbers or text, or leave it out with --ignore"
            raise self.fault(f"its type is {unknown or field.type}; {cure}", column=column)

    def _first_fault(self, cells: pa.Array, column: int) -> tuple[int, str]:
        if types.is_floating(cells.type):
            return int(as_mask(cells.is_null()).argmax()), "the cell is empty" + self.fit_cure
        problem = f"its type is {cells.type}, not a number; convert it or leave it out (--ignore)"
        raise self.fault(problem + self.fit_cure, column=column)


def _typed(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_decimal(kind):  # a direct cast does not round to the nearest float
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_float16(kind):
        return column.cast(pa.float64(), safe=False)
    return column


def _plain(column: pa.Array) -> pa.Array:
    """Numbers and truth values stay what they are; dates and the like become text."""
    if types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if types.is_temporal(column.type) or types.is_decimal(column.type):
        return column.cast(pa.string())
    return column.cast(pa.float64()) if types.is_float16(column.type) else column
