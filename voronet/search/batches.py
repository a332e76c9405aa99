"""Feeds a table of any size and type to an engine: in pieces, on several cores, with checks."""

import os
from numbers import Integral
from typing import Protocol

import numpy as np

from voronet.search.engine import Engine
from voronet.validation import FLOAT32, FLOAT64, Names, RowError, as_floats, require_finite

_PIECE_VALUES = 1 << 19  # keeps a piece's copies small
_PIECE_ROWS = 1 << 16
_CYCLES_A_THREAD = 1e6  # less work than this does not repay starting one


class Space(Protocol):
    """How users' rows reach an engine."""

    @property
    def feature_names(self) -> Names: ...
    @property
    def is_plain(self) -> bool: ...
    @property
    def fault(self) -> str: ...
    def embed(self, rows: np.ndarray) -> np.ndarray: ...


def count_workers(n_jobs: int | None) -> int:
    """None and -1 mean every core that this process may use, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return max(1, cores + 1 + n_jobs if n_jobs < 0 else n_jobs) if n_jobs else cores


def answer_rows(
    table: np.ndarray, space: Space, engine: Engine, labels: np.ndarray, n_jobs: int | None = None
) -> np.ndarray:
    """The label of each row of `table`; a `RowError` for the first row that can have none."""
    n, d = table.shape
    engine.expect(n, FLOAT32 if space.is_plain and table.dtype == FLOAT32 else FLOAT64)
    answers = np.empty(n, dtype=labels.dtype)
    # Where the labels are 0, 1, 2, ... the class indices are the answer already.
    direct = labels.dtype == np.int64 and labels[0] == 0 and labels[-1] == len(labels) - 1
    workers = min(int(n * engine.cycles / _CYCLES_A_THREAD), n // 16)
    workers = (
        max(1, min(workers, count_workers(n_jobs))) if workers > 1 or n_jobs is not None else 1
    )
    step = max(1, min(_PIECE_VALUES // d, _PIECE_ROWS))
    step = -(-n // (workers * -(-n // (workers * step)))) if n else 1  # the same share for each

    def answer(first: int) -> None:
        rows = as_floats(table[first : first + step], space.feature_names, first)
        piece = answers[first : first + step]
        codes = piece if direct else np.empty(len(rows), dtype=np.int64)
        if not engine.fill(np.ascontiguousarray(space.embed(rows)), codes):
            row = int(codes.argmin())
            require_finite(rows[: row + 1], space.feature_names, first)
            raise RowError(first + row, None, space.fault)
        if not direct:
            labels.take(codes, out=piece, mode="clip")

    if workers == 1:
        for first in range(0, n, step):
            answer(first)
        return answers
    from concurrent.futures import ThreadPoolExecutor

    # A pool that ends with the call leaves no thread behind for a fork to lose.
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(answer, range(0, n, step)))
    return answers
