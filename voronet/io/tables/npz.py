"""NumPy's .npz archives: an array of rows and perhaps one of labels."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from voronet import limits
from voronet.core.validation import as_floats
from voronet.io import archive
from voronet.io.tables.cells import listing
from voronet.io.tables.integers import dropped_digits
from voronet.io.tables.table_file import BLOCK_VALUES, ReadOptions, RowBlock, TableFile, parsing


def read(path: str, options: ReadOptions, resources: ExitStack) -> "NpzFile":
    file = resources.enter_context(Path(path).open("rb"))  # noqa: SIM115
    with _parsing(path):
        arrays = resources.enter_context(ZipFile(file))
        archive.check_sizes(arrays, largest_deflated=math.inf)
    names = [name.removesuffix(".npy") for name in arrays.namelist() if name.endswith(".npy")]
    chosen = _choose(path, names, options)
    with _parsing(path):
        return NpzFile(path, *(_ArrayStream(arrays, name, resources) for name in chosen))


def _parsing(path: str) -> AbstractContextManager[None]:
    return parsing(path, ".npz archive", *archive.DAMAGE)


def _choose(path: str, names: list[str], options: ReadOptions) -> list[str]:
    """The names of the rows and of any labels: X and y, X_train and y_train, and so on."""
    part = options.part
    wanted = [part, f"X_{part}"] if part else ["X", f"X_{options.likely_part}", "data", "arr_0"]
    folded = {name.lower(): name for name in names}
    rows = next((name.lower() for name in wanted if name.lower() in folded), None)
    if rows is None and len(names) == 1 and not part:
        return names
    if rows is None:
        raise ValueError(f"{path}: name the array of rows with --part: {listing(names)}")
    partners = ["y" + rows[1:]] if rows.startswith("x_") else ["y", "labels", "target", "arr_1"]
    return [folded[rows], *[folded[name] for name in partners if name in folded][:1]]


class _ArrayStream:
    """One array of an archive, to be read from its first row to its last."""

    def __init__(self, arrays: ZipFile, name: str, resources: ExitStack) -> None:
        self.name, self.arrays, entry = name, arrays, arrays.getinfo(f"{name}.npy")
        self.file = resources.enter_context(arrays.open(entry))
        self.shape, self.by_column, self.dtype = archive.read_layout(self.file, entry.file_size)

    def pieces(self, size: int) -> Iterator[np.ndarray]:
        starts = range(0, self.shape[0], size)
        if self.by_column:  # no row is whole before the last column is read
            limits.check_table(self.shape[0], math.prod(self.shape[1:]))
            whole = archive.read_array(self.arrays, f"{self.name}.npy")
            yield from (whole[start : start + size] for start in starts)
            return
        for start in starts:
            shape = (min(size, self.shape[0] - start), *self.shape[1:])
            content = self.file.read(math.prod(shape) * self.dtype.itemsize)
            yield archive.checked_text(np.frombuffer(content, self.dtype).reshape(shape))


class NpzFile(TableFile):
    """The labels, if any, count as one more column."""

    def __init__(self, path: str, values: _ArrayStream, labels: _ArrayStream | None = None) -> None:
        if len(values.shape) != 2 or values.dtype.kind not in "biuf":
            found = f"{values.dtype} of shape {values.shape}"
            raise ValueError(f"{values.name} must be numbers of shape (rows, features): {found}")
        rows, width = values.shape
        limits.check_table(0, width)
        if labels and labels.shape not in [(rows,), (rows, 1)]:
            raise ValueError(f"{labels.name} has shape {labels.shape} for {rows} rows")
        if labels and labels.dtype.kind not in "biufSU":
            raise ValueError(f"{labels.name} must be numbers or text, not {labels.dtype}")
        self.path, self.values, self.labels = path, values, labels
        self.n_rows, self.label_column = rows, width
        self.columns = list(range(width + (labels is not None)))

    def unchecked_blocks(self, features: list[int], verbatim: list[int]) -> Iterator[RowBlock]:
        size = 1 + BLOCK_VALUES // self.values.shape[1]
        apart = self.labels.pieces(size) if self.labels and self.label_column in verbatim else None
        row = 1
        with _parsing(self.path):
            for piece in self.values.pieces(size):
                labels = next(apart) if apart else np.empty(0)
                cells = [
                    (labels if column == self.label_column else piece[:, column]).ravel().tolist()
                    for column in verbatim
                ]
                stored = piece.take(features, axis=1)
                values = as_floats(stored)
                rows = np.arange(row, row + len(piece))
                yield RowBlock(values, cells, rows, dropped_digits(values, stored.T))
                row += len(piece)
