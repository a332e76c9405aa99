"""When to answer with NumPy, and when it pays to load compiled kernels."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.search import costs
from voronet.search.indexes import Plan

# Fills in answers for rows. It returns the cycles spent, or less than 0 if a row is unanswered.
Stage = Callable[[np.ndarray, np.ndarray], float]


class Patience:
    """Counts the cycles given to NumPy, until loading kernels would have been quicker."""

    def __init__(self, row_cycles: float) -> None:
        self._row_cycles = row_cycles
        self._cycles = 0.0

    @property
    def rows(self) -> float:
        return self._cycles / self._row_cycles

    def is_spent(self, n_rows: int) -> bool:
        """Count these rows too."""
        self._cycles += costs.NUMPY_CALL + n_rows * self._row_cycles
        return self._cycles > (costs.LOAD_KERNELS if "numba" in sys.modules else costs.START_NUMBA)

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return Patience, (self._row_cycles,)


class Engine(ABC):
    """Gives rows their class index. Safe to share between threads, to fork and to pickle."""

    cycles: float  # what a row should cost once the kernels are loaded
    relabel: Callable[[np.ndarray, np.ndarray], None]  # loaded with them

    def __init__(self, numpy_cycles: float) -> None:
        self._patience = Patience(numpy_cycles)
        self.stages: dict[np.dtype, list[Stage]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "stages": {}, "relabel": None}

    @abstractmethod
    def _classify_rest(self, rows: np.ndarray) -> np.ndarray:
        """Answer the rows that no stage has, whatever they are."""

    @abstractmethod
    def _bind(self, dtype: np.dtype) -> list[Stage]:
        """The kernels that a row meets until one answers it."""

    def plan_to_store(self) -> Plan | None:
        """The indexes, if they take long enough to build to be worth saving."""
        return None

    def prepare(self, dtype: np.dtype) -> None:
        """Load the kernels for rows of `dtype` now."""
        if dtype not in self.stages:
            from voronet.search.kernels.labels import bind_relabel

            self.relabel = bind_relabel()
            self.stages[dtype] = self._bind(dtype)

    def expect(self, n_rows: int, dtype: np.dtype) -> None:
        """Load the kernels if that pays, with so many rows to come."""
        if self._patience.is_spent(n_rows):
            self.prepare(dtype)

    def fill(self, rows: np.ndarray, answers: np.ndarray) -> bool:
        """Write the class indices of C-ordered float rows; whether every row was finite."""
        return self._fill(self.stages.get(rows.dtype, []), rows, answers)

    def _fill(self, stages: list[Stage], rows: np.ndarray, answers: np.ndarray) -> bool:
        if stages:
            return stages[0](rows, answers) >= 0 or self.finish(stages, rows, answers)
        answers[:] = self._classify_rest(rows)
        return bool((answers >= 0).all())

    def finish(self, stages: list[Stage], rows: np.ndarray, answers: np.ndarray) -> bool:
        """As `fill`, for the rows that the first of `stages` left unanswered."""
        left = (answers < 0).nonzero()[0]
        later = np.empty(len(left), dtype=np.int64)
        finite = self._fill(stages[1:], rows.take(left, axis=0), later)
        answers[left] = later
        return finite

    def classify(self, rows: np.ndarray) -> np.ndarray:
        """The class index of each float32 or float64 row, or `NO_CLASS` where it is not finite."""
        self.expect(len(rows), rows.dtype)
        answers = np.empty(len(rows), dtype=np.int64)
        self.fill(np.ascontiguousarray(rows), answers)
        return answers
