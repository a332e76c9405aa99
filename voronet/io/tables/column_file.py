"""Tables that come as typed Arrow columns, and the step from those to numbers only."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from voronet.io.tables.integers import dropped_digits
from voronet.io.tables.table_file import RowBlock, TableFile

# pyarrow loads pandas, which takes longer than a small job, when it is given a Python or NumPy
# value and in `Array.to_numpy`. Hence this package uses neither.


class ColumnBatch(NamedTuple):
    """Consecutive rows of a table. A missing cell is null."""

    rows: np.ndarray  # the row numbers that the user sees
    typed: list[pa.Array]  # floats where all the cells are numbers, and otherwise as stored
    stored: list[pa.Array]  # the same columns with all their digits, and then the verbatim ones


class ColumnFile(TableFile):
    @abstractmethod
    def batches(self, typed: list[int], verbatim: list[int]) -> Iterator[ColumnBatch]:
        """Read these columns, once. A column of text may be all numbers in some batches only."""

    @abstractmethod
    def _first_fault(self, cells: pa.Array, column: int, labelled: bool) -> tuple[int, str]:
        """The place of the first cell that is no number, and what is wrong with it."""

    def _blocks(self, features: list[int], label: int | None) -> Iterator[RowBlock]:
        for rows, typed, stored in self.batches(features, [] if label is None else [label]):
            faults = [
                (*self._first_fault(cells, column, label is not None), column)
                for column, cells in zip(features, typed, strict=True)
                if cells.null_count or not pa.types.is_floating(cells.type)
            ]
            if faults:
                place, problem, column = min(faults, key=lambda fault: fault[0])
                raise self.fault(problem, rows[place], column)
            values = pa.record_batch(typed, list(map(str, features))).to_tensor().to_numpy()
            labels = [] if label is None else _as_list(stored[-1])
            yield RowBlock(values, labels, rows, dropped_digits(values, stored[: len(features)]))


def as_mask(truths: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return np.from_dlpack(truths.cast(pa.uint8())).astype(bool)


def _as_list(labels: pa.Array) -> list[object]:
    coded = labels.dictionary_encode(null_encoding="encode")  # each label is converted once
    distinct = coded.dictionary.to_pylist()
    return list(map(distinct.__getitem__, np.from_dlpack(coded.indices).tolist()))
