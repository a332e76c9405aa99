"""Runs an integer model on users' rows: in NumPy for small jobs, and compiled for large ones."""

import numpy as np

from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.precision import NO_CLASS
from voronet.search import costs
from voronet.search.engine import Engine, Stage

_CYCLES_A_PRODUCT = 1 / 8  # an estimate


class IntegerEngine(Engine):
    """Rounds each row to the model's input, and follows its arithmetic."""

    def __init__(self, book: IntegerCodebook) -> None:
        n, axes = book.prototypes.shape
        width = book.n_features
        super().__init__(costs.NUMPY_COORDINATE * (n + 8 * width))
        self.cycles = 2 * width + (n + width) * axes * _CYCLES_A_PRODUCT
        self._book = book

    def _classify_rest(self, rows: np.ndarray) -> np.ndarray:
        codes = self._book.classify(self._book.as_input(np.nan_to_num(rows)))
        return np.where(np.isfinite(rows).all(axis=1), codes, NO_CLASS)

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        from voronet.integer.kernel import IntegerTables, nearest_classes

        tables = IntegerTables.of(self._book)

        def stage(rows: np.ndarray, answers: np.ndarray) -> float:
            values = rows.reshape(-1)
            values.flags.writeable = False  # numba compiles once for each kind of array
            return self.cycles * len(rows) if nearest_classes(values, tables, answers) else -1.0

        stage(np.empty((0, self._book.n_features), dtype), np.empty(0, np.int64))
        return [stage]
