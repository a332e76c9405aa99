"""Parquet files."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from voronet.io.tables.table import BLOCK_VALUES, Block, Options, Table, parsing


def read(path: str, options: Options, resources: ExitStack) -> "Parquet":
    Path(path).open("rb").close()  # for the system's own word on a missing file
    with _parsing(path):
        # Given a name rather than a file, Arrow would take "s3://..." for an address.
        source = resources.enter_context(pa.OSFile(os.fsencode(path)))
        file = ParquetFile(
            source, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
        )
        return Parquet(path, file)


def _parsing(path: str) -> Any:
    return parsing(path, "Parquet file", pa.ArrowException, OSError, UnicodeError)


class Parquet(Table):
    names: list[str]

    def __init__(self, path: str, file: ParquetFile) -> None:
        self.path, self.file, self.schema = path, file, file.schema_arrow
        self.names, self.n_rows = self.schema.names, file.metadata.num_rows
        # pandas saves an unnamed index as a last column, which would pass for the labels.
        self.columns = [
            column
            for column, name in enumerate(self.names)
            if not name.startswith("__index_level_")
        ]

    def _blocks(self, features: list[int], label: int | None) -> Iterator[Block]:
        kinds = [self.schema.field(column).type for column in features]
        tests = (
            pa.types.is_integer,
            pa.types.is_floating,
            pa.types.is_boolean,
            pa.types.is_decimal,
        )
        for column, kind in zip(features, kinds, strict=True):
            if not any(test(kind) for test in tests):
                problem = f"its type is {kind}, not a number; convert it or leave it out (--ignore)"
                raise self.fault(problem, column=column)
        if label is not None and pa.types.is_nested(kind := self.schema.field(label).type):
            raise self.fault(f"its type is {kind}, which cannot be a label", column=label)
        common = pa.float32() if set(kinds) == {pa.float32()} else pa.float64()
        names = [self.names[column] for column in features]
        label_names = [] if label is None else [self.names[label]]
        size, row = 1 + BLOCK_VALUES // len(features), 1
        with _parsing(self.path):
            for batch in self.file.iter_batches(size, columns=names + label_names):
                if batch.num_columns > len(names + label_names):
                    raise self.fault("two columns have the same name; rename one")
                numbers = pa.record_batch([_floats(batch[name], common) for name in names], names)
                values = numbers.to_tensor(null_to_nan=True).to_numpy()
                labels = _labels(batch[label_names[0]]) if label_names else []
                yield Block(values, labels, np.arange(row, row + len(batch)))
                row += len(batch)


def _floats(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string())  # a direct cast does not round to the nearest float
    return column if column.type == kind else column.cast(kind, safe=False)


def _labels(column: pa.Array) -> list[object]:
    """Numbers and truth values stay what they are; dates and the like become text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_temporal(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    coded = column.dictionary_encode(null_encoding="encode")  # each label is converted once
    return list(
        map(coded.dictionary.to_pylist().__getitem__, np.from_dlpack(coded.indices).tolist())
    )
