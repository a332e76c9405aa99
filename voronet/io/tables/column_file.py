"""Tables that come as typed Arrow columns, and the step from those to numbers only."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from voronet.io.tables.integers import dropped_digits
from voronet.io.tables.table_file import RowBlock, TableFile

# pyarrow loads pandas, which takes longer than a small job, when it is given a Python or NumPy
# value and in `Array.to_numpy`. Hence tables of plain numbers are read with neither.


class ColumnBatch(NamedTuple):
    """Consecutive rows of a table. A missing cell is null."""

    rows: np.ndarray  # the row numbers that the user sees
    typed: list[pa.Array]  # floats where all the cells are numbers, and otherwise as stored
    stored: list[pa.Array]  # the same columns with all their digits, and then the verbatim ones


class ColumnFile(TableFile):
    @abstractmethod
    def batches(
        self, typed: list[int], verbatim: list[int], marks: Sequence[str] = ()
    ) -> Iterator[ColumnBatch]:
        """Read these columns, once. A column of text may be all numbers in some batches only.

        In a typed column, text among `marks` is missing.
        """

    @abstractmethod
    def _first_fault(self, cells: pa.Array, column: int) -> tuple[int, str]:
        """The place of the first cell that is no number, and what is wrong with it."""

    def require_numbers(self, rows: np.ndarray, columns: list[int], typed: list[pa.Array]) -> None:
        """Refuse typed text that is neither a number nor missing. Stored text is left to models."""

    def unchecked_blocks(self, features: list[int], verbatim: list[int]) -> Iterator[RowBlock]:
        for rows, typed, stored in self.batches(features, verbatim):
            faults = [
                (*self._first_fault(cells, column), column)
                for column, cells in zip(features, typed, strict=True)
                if cells.null_count or not pa.types.is_floating(cells.type)
            ]
            if faults:
                place, problem, column = min(faults, key=lambda fault: fault[0])
                raise self.fault(problem, rows[place], column)
            values = pa.record_batch(typed, list(map(str, features))).to_tensor().to_numpy()
            cells = list(map(as_list, stored[len(features) :]))
            yield RowBlock(values, cells, rows, dropped_digits(values, stored[: len(features)]))


def as_mask(truths: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return np.from_dlpack(truths.cast(pa.uint8())).astype(bool)


def as_list(cells: pa.Array) -> list[object]:
    coded = cells.dictionary_encode(null_encoding="encode")  # each value is converted once
    distinct = coded.dictionary.to_pylist()
    return list(map(distinct.__getitem__, np.from_dlpack(coded.indices).tolist()))
