"""A whole table in memory."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet import progress
from voronet.core.inputs.cells import is_missing
from voronet.io.tables.labels import as_typed
from voronet.io.tables.table_file import RowBlock, TableFile

if TYPE_CHECKING:
    from voronet.io.tables.raw import RawColumns


@dataclass(frozen=True)
class Dataset:
    """Rows and labels. One of plain numbers passes for a data frame of the rows."""

    values: Any  # floats, or with `raw` as that joins them
    labels: np.ndarray  # of the rows that have one
    table: TableFile  # closed by now; it and the fields below tell where each value came from
    rows: np.ndarray
    features: list[int]
    label: int | None
    dropped: np.ndarray | None  # as in `RowBlock`
    raw: "RawColumns | None" = None
    has_label: np.ndarray | None = None  # if some rows have none, which only raw ones may

    @property
    def columns(self) -> tuple[str, ...]:
        """The features' names, if they have any."""
        names = self.table.names
        return tuple(names[column] for column in self.features) if names else ()

    def get_columns(self) -> list[np.ndarray]:
        return list(self.values.T)

    def labelled(self) -> "Dataset":
        """Without the rows that have no label."""
        if self.has_label is None:
            return self
        kept = np.flatnonzero(self.has_label)
        values = (
            self.values[kept] if isinstance(self.values, np.ndarray) else self.values.take(kept)
        )
        return replace(self, values=values, rows=self.rows[kept], has_label=None)

    def every_label(self) -> np.ndarray | None:
        """A label or None for each row."""
        if self.has_label is None:
            return None if self.label is None else self.labels
        labels = np.full(len(self.rows), None)
        labels[self.has_label] = self.labels
        return labels

    def locating(self) -> AbstractContextManager[None]:
        """A block in which errors about `values` name their place in the file."""
        return self.table.locating(self.rows, self.features)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)


def read_dataset(
    table: TableFile, features: list[int], label: int | None, raw: "RawColumns | None" = None
) -> Dataset:
    """Read all of `table`, as finite numbers unless it is `raw`. There must be a row at least."""
    verbatim = [] if label is None else [label]
    table.check_size(table.n_rows or 0, len(features))
    read = _read_numbers if raw is None else raw.read_whole
    return _labelled(read(table, features, verbatim), table, features, label, raw)


def read_raw_dataset(
    table: TableFile,
    features: list[int],
    label: int | None,
    marks: Sequence[str],
    names: Sequence[str] | None = None,
) -> Dataset:
    """Read all of `table`, each column as numbers if it can be and otherwise as text.

    `names` stand in for the table's own.
    """
    from voronet.io.tables.raw import read_as_found

    table.check_size(table.n_rows or 0, len(features))
    if table.names and not names:
        names = [table.names[column] for column in features]
    whole, raw = read_as_found(table, features, label, marks, names)
    return _labelled(whole, table, features, label, raw)


def _read_numbers(table: TableFile, features: list[int], verbatim: list[int]) -> RowBlock:
    values = np.empty((0, len(features)))
    rows: list[np.ndarray] = []
    cells: list[list[Any]] = [[] for _ in verbatim]
    losses: dict[int, np.ndarray] = {}
    with progress.bar("Reading rows", table.n_rows) as advance:
        for block in table.blocks(features, verbatim):
            start = len(values)
            table.check_size(start + len(block.rows), len(features))
            values = values.astype(block.values.dtype, copy=False)
            # Growing in place spares the second copy that joining the blocks would take.
            values.resize((start + len(block.rows), len(features)), refcheck=False)
            values[start:] = block.values
            rows.append(block.rows)
            for column, more in zip(cells, block.verbatim, strict=True):
                column += more
            if block.dropped is not None:
                losses[start] = block.dropped
            advance(len(block.rows))
    table.require_rows(len(values))
    values.flags.writeable = False  # so that a codebook may share it
    dropped = np.zeros(values.shape) if losses else None
    for start, lost in losses.items():
        dropped[start : start + len(lost)] = lost  # type: ignore[index]
    return RowBlock(values, cells, np.concatenate(rows), dropped)


def _labelled(
    whole: RowBlock,
    table: TableFile,
    features: list[int],
    label: int | None,
    raw: "RawColumns | None",
) -> Dataset:
    labels = np.empty(0)
    has_label = None
    if label is not None:
        (cells,) = whole.verbatim
        rows = whole.rows
        if raw is not None and any(map(is_missing, set(cells))):
            has_label = ~np.fromiter(map(is_missing, cells), bool)
            cells = [cell for cell in cells if not is_missing(cell)]
            rows = rows[has_label]
        if not cells:
            raise table.fault("no row has a label", column=label)
        with table.locating(rows, features, label):
            labels = as_typed(cells)
    values, _, rows, dropped = whole
    return Dataset(values, labels, table, rows, features, label, dropped, raw, has_label)
