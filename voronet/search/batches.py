"""Feeds a table of any size and type to an engine: in pieces, on several cores, with checks."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.core.validation import FLOAT32, FLOAT64, RowError, as_floats, as_table, require_finite
from voronet.search.costs import COUNT_CORES, START_THREAD
from voronet.search.engine import Engine
from voronet.support.parallel import check_jobs, count_workers, share

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook

_PIECE_VALUES = 1 << 19  # keeps a piece's copies small
_PIECE_ROWS = 1 << 16
_ARRAY = np.ndarray
_INT64 = np.dtype(np.int64)


class Labeller:
    """Gives users' rows their labels, through `embedding` and `engine`.

    It notes the columns of `source`, and keeps no reference to it.
    """

    def __init__(
        self,
        source: "Codebook | Network | IntegerCodebook",
        engine: Engine,
        labels: np.ndarray,
        embedding: Embedding,
    ) -> None:
        self._names = source.feature_names
        self._one_row = (1, source.n_features)
        self._piece = max(1, min(_PIECE_VALUES // source.n_features, _PIECE_ROWS))
        self._embedding = embedding
        self._plain = self._embedding.is_identity
        self._engine = engine
        self._labels = np.ascontiguousarray(labels)
        self._whole = labels.dtype == _INT64
        # Where the labels are 0, 1, 2, ... the class indices are the answer already.
        self._direct = self._whole and np.array_equal(labels, np.arange(len(labels)))

    @staticmethod
    def of(
        source: "Codebook | Network | IntegerCodebook",
        engine: Engine,
        labels: np.ndarray | None = None,
    ) -> "Labeller":
        """The labeller for ``Searcher.of(source)`` or ``NetworkEngine(source)``."""
        if isinstance(source, Network | IntegerCodebook):
            return Labeller(source, engine, source.classes, Embedding())
        labels = source.answers if labels is None else labels
        return Labeller(source, engine, labels, source.search_space.embedding)

    def prepare(self, dtype: np.dtype) -> None:
        """Load the kernels for users' rows of `dtype` now."""
        self._engine.prepare(self._engine_dtype(dtype))

    def _engine_dtype(self, dtype: np.dtype) -> np.dtype:
        return FLOAT32 if self._plain and dtype == FLOAT32 else FLOAT64

    def label(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        """The label of each row; a `RowError` for the first row that can have none."""
        if n_jobs is not None:
            check_jobs(n_jobs)
        # For few rows, the general way's bookkeeping would cost more than the search.
        engine = self._engine
        if type(X) is _ARRAY and (X.shape == self._one_row or self._is_few(X, n_jobs)):
            rows = X if self._plain or X.dtype.kind != "f" else self._embedding.apply(X)
            if (stages := engine.stages.get(rows.dtype)) and rows.flags.c_contiguous:
                codes = np.empty(len(rows), _INT64)
                if stages[0](rows, codes) >= 0.0 or engine.finish(stages, rows, codes):
                    if not self._whole:
                        return self._labels[codes]
                    if not self._direct:
                        engine.relabel(codes, self._labels)
                    return codes
        return self._label_table(X, n_jobs)

    def _label_table(self, X: Any, n_jobs: int | None) -> np.ndarray:
        engine = self._engine
        table, dtype = self.as_table(X)
        engine.expect(len(table), dtype)
        answers = np.empty(len(table), dtype=self._labels.dtype)

        def work(rows: np.ndarray, part: slice) -> np.ndarray | None:
            codes = answers[part] if self._direct else np.empty(len(rows), dtype=np.int64)
            if not engine.fill(rows, codes):
                return codes
            if not self._direct:
                self._labels.take(codes, out=answers[part], mode="clip")
            return None

        self.in_pieces(table, n_jobs, engine.cycles, work)
        return answers

    def as_table(self, X: Any) -> tuple[np.ndarray, np.dtype]:
        """The user's rows in the model's columns, and the type in which the engine gets them."""
        table = as_table(X, self._names, self._one_row[1])
        return table, self._engine_dtype(table.dtype)

    def _is_few(self, rows: np.ndarray, n_jobs: int | None) -> bool:
        if rows.shape[1:] != self._one_row[1:] or len(rows) > self._piece:
            return False
        quick = len(rows) * self._engine.cycles < 2 * START_THREAD
        return n_jobs == 1 or (n_jobs is None and quick)

    def _count_workers(self, n_rows: int, row_cycles: float, n_jobs: int | None) -> int:
        check_jobs(n_jobs)
        cycles = n_rows * row_cycles
        useful = min(int(cycles / START_THREAD), n_rows // 16)
        must_count = n_jobs is None or n_jobs < 0
        if useful < 2 or (must_count and not self._engine.stages and cycles < COUNT_CORES):
            return 1
        return min(useful, count_workers(n_jobs))

    def in_pieces(
        self,
        table: np.ndarray,
        n_jobs: int | None,
        row_cycles: float,
        work: Callable[[np.ndarray, slice], np.ndarray | None],
    ) -> None:
        """Call ``work(embedded rows, their slice)`` over the table, on several threads if it pays.

        It may return a number for each row, which is negative where the row has no answer.
        """
        n = len(table)
        workers = self._count_workers(n, row_cycles, n_jobs)
        step = -(-n // (workers * -(-n // (workers * self._piece)))) if n else 1  # equal shares

        def answer(first: int) -> None:
            part = slice(first, first + step)
            rows = as_floats(table[part], self._names, first)
            codes = work(np.ascontiguousarray(self._embedding.apply(rows)), part)
            if codes is not None and codes.min() < 0:
                row = int(codes.argmin())
                require_finite(rows[: row + 1], self._names, first)
                raise RowError(first + row, None, self._embedding.fault)

        share(answer, range(0, n, step), workers)
