"""Feeds a table of any size and type to an engine: in pieces, on several cores, with checks."""

import os
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from voronet.core.validation import (
    FLOAT32,
    FLOAT64,
    Names,
    RowError,
    as_floats,
    as_table,
    require_finite,
)
from voronet.search.engine import Engine

_PIECE_VALUES = 1 << 19  # keeps a piece's copies small
_PIECE_ROWS = 1 << 16
_CYCLES_A_THREAD = 1e6  # less work than this does not repay starting one
_ARRAY, _INT64, _WHOLE = np.ndarray, np.dtype(np.int64), (int, np.integer)


class Space(Protocol):
    """How users' rows reach an engine."""

    @property
    def feature_names(self) -> Names: ...
    @property
    def n_features(self) -> int: ...
    @property
    def is_plain(self) -> bool: ...
    @property
    def fault(self) -> str: ...
    def embed(self, rows: np.ndarray) -> np.ndarray: ...


def _check_jobs(n_jobs: int) -> None:
    if not isinstance(n_jobs, _WHOLE) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")


def count_workers(n_jobs: int | None) -> int:
    """None and -1 mean every core that this process may use, -2 all but one, and so on."""
    if n_jobs is not None:
        _check_jobs(n_jobs)
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return max(1, cores + 1 + n_jobs if n_jobs < 0 else n_jobs) if n_jobs else cores


class Labeller:
    """Gives users' rows their labels, through `space` and `engine`."""

    def __init__(self, space: Space, engine: Engine, labels: np.ndarray) -> None:
        self._space, self._engine, self._labels = space, engine, np.ascontiguousarray(labels)
        self._one_row, self._plain = (1, space.n_features), space.is_plain
        self._whole = labels.dtype == _INT64
        # Where the labels are 0, 1, 2, ... the class indices are the answer already.
        self._direct = self._whole and np.array_equal(labels, np.arange(len(labels)))
        self._piece = max(1, min(_PIECE_VALUES // space.n_features, _PIECE_ROWS))

    def label(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The label of each row; a `RowError` for the first row that can have none."""
        if n_jobs is not None:
            _check_jobs(n_jobs)
        # For few rows, the general way's bookkeeping would cost more than the search.
        engine = self._engine
        if type(X) is _ARRAY and (X.shape == self._one_row or self._is_few(X, n_jobs)):
            rows = X if self._plain or X.dtype.kind != "f" else self._space.embed(X)
            if (stages := engine.stages.get(rows.dtype)) and rows.flags.c_contiguous:
                codes = np.empty(len(rows), _INT64)
                if stages[0](rows, codes) >= 0.0 or engine.finish(stages, rows, codes):
                    if not self._whole:
                        return self._labels[codes]
                    if not self._direct:
                        engine.relabel(codes, self._labels)
                    return codes
        return self._in_pieces(as_table(X, self._space.feature_names, self._one_row[1]), n_jobs)

    def _is_few(self, rows: np.ndarray, n_jobs: int | None) -> bool:
        if rows.shape[1:] != self._one_row[1:] or len(rows) > self._piece:
            return False
        quick = len(rows) * self._engine.cycles < 2 * _CYCLES_A_THREAD
        return n_jobs == 1 or (n_jobs is None and quick)

    def _in_pieces(self, table: np.ndarray, n_jobs: int | None) -> np.ndarray:
        n, space, engine = len(table), self._space, self._engine
        engine.expect(n, FLOAT32 if self._plain and table.dtype == FLOAT32 else FLOAT64)
        answers = np.empty(n, dtype=self._labels.dtype)
        workers = min(int(n * engine.cycles / _CYCLES_A_THREAD), n // 16, count_workers(n_jobs))
        workers = max(workers, 1)
        step = -(-n // (workers * -(-n // (workers * self._piece)))) if n else 1  # equal shares

        def answer(first: int) -> None:
            rows = as_floats(table[first : first + step], space.feature_names, first)
            piece = answers[first : first + step]
            codes = piece if self._direct else np.empty(len(rows), dtype=np.int64)
            if not engine.fill(np.ascontiguousarray(space.embed(rows)), codes):
                row = int(codes.argmin())
                require_finite(rows[: row + 1], space.feature_names, first)
                raise RowError(first + row, None, space.fault)
            if not self._direct:
                self._labels.take(codes, out=piece, mode="clip")

        _share(answer, range(0, n, step), workers)
        return answers


def _share(work: Callable[[int], None], items: range, workers: int) -> None:
    """Call `work` on each item. If several calls fail, the earliest item's error is raised."""
    if workers == 1:
        for item in items:
            work(item)
        return
    from concurrent.futures import ThreadPoolExecutor

    failures: list[tuple[int, Exception]] = []

    def attempt(item: int) -> None:
        if all(item < failed for failed, _ in failures):
            try:
                work(item)
            except Exception as error:
                failures.append((item, error))

    # A pool that ends with the call leaves no thread behind for a fork to lose.
    pool = ThreadPoolExecutor(workers - 1)
    try:
        futures = [pool.submit(attempt, item) for item in items[:-1]]
        # This thread works back from the last item, until it meets the others.
        attempt(items[-1])
        while futures and futures[-1].cancel():
            futures.pop()
            attempt(items[len(futures)])
        for future in futures:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise min(failures)[1]
