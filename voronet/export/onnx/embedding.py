"""An `Embedding` as ONNX nodes."""

import numpy as np

from voronet.core.embedding import Embedding
from voronet.export.onnx import names
from voronet.export.onnx.graph import Graph, Rows


def embed(g: Graph, embedding: Embedding, given: Rows) -> Rows:
    """What `Embedding.apply` does."""
    if embedding.is_identity:
        return given
    rows = g.cast(given.name, np.float64)
    if embedding.shift is not None:
        rows = g.shifted(rows, -embedding.shift, names.MINUS_SHIFT)
    if embedding.mixes_features:
        rows = g.MatMul(rows, g.constant(embedding.matrix, names.MATRIX))
    else:
        rows = weigh(g, rows, embedding.matrix)
    if embedding.offset is not None:
        rows = g.shifted(rows, embedding.offset, names.OFFSET)
    if embedding.metric.normalises:
        rows = g.Div(rows, g.ReduceMax(g.Abs(rows), axes=[1]))
        rows = g.Div(rows, g.Sqrt(g.ReduceSumSquare(rows, axes=[1])))
    return Rows(rows, np.dtype(np.float64))


def weigh(g: Graph, values: str, weights: np.ndarray | None) -> str:
    """Float64 `values` times the codebook's diagonal matrix, if it has one."""
    return values if weights is None else g.scaled(values, weights, names.MATRIX)
