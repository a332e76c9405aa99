"""The sparse text of libsvm and SVMlight, parsed by scikit-learn: ``label index:value ...``."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file

from voronet.io.tables.delimited import Stretch
from voronet.io.tables.table_file import BLOCK_VALUES, ReadOptions, RowBlock, TableFile
from voronet.support.arrays import chunks


class LibsvmFile(TableFile):
    """A column is named by its index, so two files agree whichever indices they happen to use."""

    names: list[str]

    def __init__(self, path: str, stretches: Iterator[Stretch], options: ReadOptions) -> None:
        self.path = path
        self.pieces = list(map(self._parse, stretches))
        wanted = [int(name) for name in options.likely_names if name.isdecimal()]
        self.width = max(
            [*(sparse.shape[1] for sparse, *_ in self.pieces), *(i + 1 for i in wanted)]
        )
        self.check_size(0, self.width - 1)
        self.n_rows = sum(len(rows) for *_, rows in self.pieces)
        from_zero = 0 in wanted or any(0 in sparse.indices for sparse, *_ in self.pieces)
        self.first = 0 if from_zero else 1
        self.names = [*map(str, range(self.first, self.width)), "label"]
        self.columns = list(range(len(self.names)))
        self.label_column = self.columns[-1]

    def _parse(self, stretch: Stretch) -> tuple[Any, np.ndarray, np.ndarray]:
        """The sparse rows, their labels and their line numbers."""
        lines = dict(enumerate(stretch.text.split("\n"), stretch.row))
        rows = [row for row, line in lines.items() if line.partition("#")[0].strip()]
        try:
            return *_load(stretch.text), np.array(rows)
        except (ValueError, OverflowError):
            for row in rows:
                try:
                    _load(lines[row])
                except (ValueError, OverflowError) as error:
                    cure = "if the file is a plain table, pass --separator space"
                    raise self.fault(f"not libsvm's format ({error}); {cure}", row) from None
            raise

    def unchecked_blocks(self, features: list[int], verbatim: list[int]) -> Iterator[RowBlock]:
        for sparse, labels, rows in self.pieces:
            sparse.resize(len(rows), self.width)
            for part in chunks(len(rows), self.width, BLOCK_VALUES):
                values = np.c_[sparse[part].toarray()[:, self.first :], labels[part]]
                cells = [list(map(_as_typed, values[:, column].tolist())) for column in verbatim]
                yield RowBlock(values.take(features, axis=1), cells, rows[part])


def _load(text: str) -> tuple[Any, np.ndarray]:
    return load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)


def _as_typed(number: float) -> str:
    return repr(number).removesuffix(".0")
