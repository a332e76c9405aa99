"""A whole labelled table in memory."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from voronet import limits, progress
from voronet.io.tables.labels import as_typed
from voronet.io.tables.table_file import TableFile


@dataclass(frozen=True)
class Dataset:
    """Rows and labels. It passes for a data frame of the rows."""

    values: np.ndarray
    labels: np.ndarray
    table: TableFile  # closed by now; it and the fields below tell where each value came from
    rows: np.ndarray
    features: list[int]
    label: int
    dropped: np.ndarray | None  # as in `RowBlock`

    @property
    def columns(self) -> tuple[str, ...]:
        """The features' names, if they have any."""
        names = self.table.names
        return tuple(names[column] for column in self.features) if names else ()

    def get_columns(self) -> list[np.ndarray]:
        return list(self.values.T)

    def locating(self) -> AbstractContextManager[None]:
        """A block in which errors about `values` name their place in the file."""
        return self.table.locating(self.rows, self.features)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)


def read_dataset(table: TableFile, features: list[int], label: int) -> Dataset:
    """Read all of `table`. There must be a row at least."""
    values = np.empty((0, len(features)))
    rows: list[np.ndarray] = []
    labels: list[Any] = []
    losses: dict[int, np.ndarray] = {}
    _check_size(table, table.n_rows or 0, features)
    with progress.bar("Reading rows", table.n_rows) as advance:
        for block in table.blocks(features, label):
            start = len(values)
            _check_size(table, start + len(block.rows), features)
            values = values.astype(block.values.dtype, copy=False)
            # Growing in place spares the second copy that joining the blocks would take.
            values.resize((start + len(block.rows), len(features)), refcheck=False)
            values[start:] = block.values
            rows.append(block.rows)
            labels += block.labels
            if block.dropped is not None:
                losses[start] = block.dropped
            advance(len(block.rows))
    if not len(values):
        raise table.fault("there are no rows of data")
    values.flags.writeable = False  # so that a codebook may share it
    dropped = np.zeros(values.shape) if losses else None
    for start, lost in losses.items():
        dropped[start : start + len(lost)] = lost  # type: ignore[index]
    numbers = np.concatenate(rows)
    with table.locating(numbers, features, label):
        return Dataset(values, as_typed(labels), table, numbers, features, label, dropped)


def _check_size(table: TableFile, rows: int, features: list[int]) -> None:
    with table.locating(np.empty(0), features):
        limits.check_table(rows, len(features))
