"""A codebook's map from users' rows to its sites, as ONNX nodes."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.export.onnx.graph import Graph


def embed(g: Graph, book: Codebook, rows: str, *, mapped: bool = False) -> str:
    """What `Codebook.embed` does, on float64 `rows`; those `mapped` are only normalised."""
    if book.shift is not None and not mapped:
        rows = g.shifted(rows, -book.shift, "minus_shift")
    if book.matrix is not None and not mapped:
        if book.matrix.ndim == 1:
            rows = g.scaled(rows, book.matrix, "matrix")
        else:
            rows = g.MatMul(rows, g.constant(book.matrix, "matrix"))
    if book.offset is not None and not mapped:
        rows = g.shifted(rows, book.offset, "offset")
    if book.metric == "cosine":
        rows = g.Div(rows, g.ReduceMax(g.Abs(rows), axes=[1]))
        rows = g.Div(rows, g.Sqrt(g.ReduceSumSquare(rows, axes=[1])))
    return rows


def embed_input(g: Graph, book: Codebook, rows: str, dtype: np.dtype) -> tuple[str, np.dtype]:
    """The input rows where distances are measured, and their type there."""
    if book.is_plain:
        return rows, dtype
    return embed(g, book, g.cast(rows, np.float64)), np.dtype(np.float64)
