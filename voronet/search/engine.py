"""When to answer with NumPy, and when it pays to load compiled kernels."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.search.indexes import Plan

# Fills in answers for rows. It returns the cycles spent, or less than 0 if a row is unanswered.
Stage = Callable[[np.ndarray, np.ndarray], float]

_CALL_CYCLES = 1e5
# Kernels are loaded once NumPy has had about as many cycles as loading them takes.
_CYCLES_TO_START_NUMBA = 1.5e9
_CYCLES_TO_LOAD = 6e7


class Engine(ABC):
    """Gives rows their class index. Safe to share between threads, to fork and to pickle."""

    cycles: float  # what a row should cost once the kernels are loaded
    relabel: Callable[[np.ndarray, np.ndarray], None]  # loaded with them

    def __init__(self, plain_cycles: float) -> None:
        self._plain_cycles, self._spent = plain_cycles, 0.0
        self.stages: dict[np.dtype, list[Stage]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "stages": {}, "relabel": None, "_spent": 0.0}

    @abstractmethod
    def _plain(self, rows: np.ndarray) -> np.ndarray:
        """Answer any rows with NumPy alone."""

    @abstractmethod
    def _bind(self, dtype: np.dtype) -> list[Stage]:
        """The kernels that a row meets until one answers it."""

    def lasting_plan(self) -> Plan | None:
        """The indexes, if they take long enough to build to be worth saving."""
        return None

    def prepare(self, dtype: np.dtype) -> None:
        """Load the kernels for rows of `dtype` now."""
        if dtype not in self.stages:
            from voronet.search.kernels.labels import bind_relabel

            self.relabel = bind_relabel()
            self.stages[dtype] = self._bind(dtype)

    def expect(self, n_rows: int, dtype: np.dtype) -> None:
        """Load the kernels if these rows, with all those before, make it worth the wait."""
        self._spent += _CALL_CYCLES + n_rows * self._plain_cycles
        if self._spent > (_CYCLES_TO_LOAD if "numba" in sys.modules else _CYCLES_TO_START_NUMBA):
            self.prepare(dtype)

    def fill(self, rows: np.ndarray, answers: np.ndarray) -> bool:
        """Write the class indices of C-ordered float rows; whether every row was finite."""
        return self._fill(self.stages.get(rows.dtype, []), rows, answers)

    def _fill(self, stages: list[Stage], rows: np.ndarray, answers: np.ndarray) -> bool:
        if stages:
            return stages[0](rows, answers) >= 0 or self.finish(stages, rows, answers)
        answers[:] = self._plain(rows)
        return bool((answers >= 0).all())

    def finish(self, stages: list[Stage], rows: np.ndarray, answers: np.ndarray) -> bool:
        """As `fill`, for the rows that the first of `stages` left unanswered."""
        left = (answers < 0).nonzero()[0]
        later = np.empty(len(left), dtype=np.int64)
        finite = self._fill(stages[1:], rows.take(left, axis=0), later)
        answers[left] = later
        return finite

    def classify(self, rows: np.ndarray) -> np.ndarray:
        """The class index of each float32 or float64 row, or -1 where it is not finite."""
        self.expect(len(rows), rows.dtype)
        answers = np.empty(len(rows), dtype=np.int64)
        self.fill(np.ascontiguousarray(rows), answers)
        return answers
