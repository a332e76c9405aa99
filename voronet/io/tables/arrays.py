"""Formats that hold an array of rows and perhaps one of labels: NumPy's .npz and LVQ_PAK's .dat."""

import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from voronet.io.tables.cells import listing
from voronet.io.tables.table import BLOCK_VALUES, Block, Options, Table, parsing
from voronet.validation import as_floats

_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, tokenize.TokenError, zlib.error)


def read(path: str, options: Options, resources: ExitStack) -> "Arrays":
    if path.lower().endswith(".dat"):
        from voronet.io.lvq_pak import read_data

        return Arrays(path, *read_data(path))
    with _parsing(path):
        archive = resources.enter_context(NpzFile(resources.enter_context(Path(path).open("rb"))))  # noqa: SIM115
    rows, labels = _choose(path, archive.files, options)
    with _parsing(path):
        values = np.asarray(archive[rows])
        answers = None if labels is None else np.asarray(archive[labels])
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        found = f"{values.dtype} of shape {values.shape}"
        raise ValueError(f"{path}: {rows} must be numbers of shape (rows, features), not {found}")
    if answers is not None and answers.shape not in [(len(values),), (len(values), 1)]:
        raise ValueError(f"{path}: {labels} has shape {answers.shape} for {len(values)} rows")
    return Arrays(path, values, None if answers is None else answers.ravel())


def _parsing(path: str) -> Any:
    return parsing(path, ".npz archive", zipfile.BadZipFile, *_DAMAGE)


def _choose(path: str, names: list[str], options: Options) -> tuple[str, str | None]:
    """The names of the rows and the labels: X and y, X_train and y_train, and so on."""
    part = options.part
    wanted = [part, f"X_{part}"] if part else ["X", f"X_{options.likely_part}", "data", "arr_0"]
    folded = {name.lower(): name for name in names}
    rows = next((name.lower() for name in wanted if name.lower() in folded), None)
    if rows is None and len(names) == 1 and not part:
        return names[0], None
    if rows is None:
        raise ValueError(f"{path}: name the array of rows with --part: {listing(names)}")
    partners = ["y" + rows[1:]] if rows.startswith("x_") else ["y", "labels", "target", "arr_1"]
    return folded[rows], next((folded[name] for name in partners if name in folded), None)


class Arrays(Table):
    """The labels, if any, count as one more column."""

    def __init__(self, path: str, values: np.ndarray, labels: np.ndarray | None) -> None:
        self.path, self.values, self.labels = path, values, labels
        self.label_column = values.shape[1]
        self.columns = list(range(values.shape[1] + (labels is not None)))

    def _blocks(self, features: list[int], label: int | None) -> Iterator[Block]:
        size = 1 + BLOCK_VALUES // len(features)
        labels = self.labels if label == self.label_column else None
        if label is not None and label != self.label_column:
            labels = self.values[:, label]
        for start in range(0, len(self.values), size):
            values = as_floats(self.values[start : start + size].take(features, axis=1))
            rows = np.arange(len(values)) + start + 1
            yield Block(values, [] if labels is None else labels[start : start + size], rows)
