"""The optional outputs: probabilities, each class's distance, and the neighbours."""

from collections.abc import Collection

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import NO_CLASS, OUTLIER
from voronet.export.onnx import names
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.graph import Rows, Table
from voronet.export.onnx.rounding import measure_error
from voronet.export.onnx.scores import Scores


def require_available(book: Codebook, wanted: Collection[str]) -> None:
    for name in (names.CLASS_DISTANCES, names.NEIGHBORS):
        if name in wanted:
            book.require_interior(f"the output {name!r}")


def answer(scores: Scores, rows: Rows, wanted: Collection[str]) -> dict[str, Table]:
    """`class_index` and the `wanted` outputs by name, for one of the user's rows or more."""
    g = scores.g
    error = measure_error(g, rows.name, scores.groups.d)
    found: dict[str, Table] = {}

    def work(chunk: str) -> list[Table]:
        embedded = embed(g, scores.embedding, Rows(chunk, rows.dtype))
        found.update(_answer_chunk(scores, embedded, error, wanted, rows.dtype))
        return list(found.values())

    most = min(scores.chunk_rows(), scores.tally.most_rows(every_class=True))
    size = g.Min(g.length(rows.name), np.int64(g.chunk_size(scores.book.n_features, most)))
    tables = g.tables_in_chunks(rows.name, size, work)
    return dict(zip(found, tables, strict=True))


def _answer_chunk(
    scores: Scores, rows: Rows, error: str, wanted: Collection[str], dtype: np.dtype
) -> dict[str, Table]:
    g = scores.g
    book = scores.book
    tally = scores.tally
    k = book.vote.n_neighbors
    calibration = book.vote.calibration if names.PROBABILITIES in wanted else None
    look = scores.look(rows, error)
    if not scores.lists_neighbours:
        answers = scores.settle(rows, look)
    else:
        measures, places, codes, answers = scores.vote(rows, look)
    if calibration or names.CLASS_DISTANCES in wanted:
        by_class = scores.class_measures(rows, look)

    valid = g.Not(g.Equal(answers, np.int64(NO_CLASS)))

    def table(columns: str, width: int, invalid: np.generic) -> Table:
        filled = g.Where(valid, g.cast(columns, invalid.dtype), invalid)
        return Table(g.Transpose(filled), invalid.dtype, (width,))

    nan = dtype.type(np.nan)
    found = {names.CLASS_INDEX: Table(answers, np.int64)}
    if names.PROBABILITIES in wanted:
        if calibration:
            shares = tally.calibrated(calibration, by_class)
        else:
            shares = tally.shares(measures, codes) if k > 1 else tally.certainty(answers)
        if book.vote.max_distance is not None:
            shares = g.Where(g.Equal(answers, np.int64(OUTLIER)), np.float64(0), shares)
        found[names.PROBABILITIES] = table(shares, len(book.classes), nan)
    if names.CLASS_DISTANCES in wanted:
        found[names.CLASS_DISTANCES] = table(tally.distances(by_class), len(book.classes), nan)
    if names.NEIGHBORS in wanted:
        numbers = np.arange(len(book.points)) if book.table_rows is None else book.table_rows
        stored = g.packed(numbers[scores.groups.members.ravel()].astype(np.int64), names.TABLE_ROWS)
        found[names.NEIGHBORS] = table(g.Gather(stored, places), k, np.int64(-1))
        found[names.NEIGHBOR_DISTANCES] = table(tally.distances(measures), k, nan)
    return found
