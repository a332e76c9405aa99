"""The "layers" form: the literal threshold network, with only the layers that it needs.

Signals are uint8 of shape [units, rows], so that a unit's inputs are whole rows to gather.
"""

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.core.precision import NO_CLASS
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.graph import Graph, Rows, ints


def classify(g: Graph, network: Network, embedding: Embedding, rows: Rows) -> str:
    """The class index of each row. One that `embedding` cannot normalise has none."""

    def work(chunk: Rows) -> str:
        wide = g.cast(chunk.name, np.float64)
        checked = embed(g, embedding, chunk).name if embedding.metric.normalises else wide
        return g.Where(g.is_finite(checked), _run(g, network, wide), np.int64(NO_CLASS))

    return g.classify_in_chunks(rows, network.n_features, _chunk_rows(network), work)


def _chunk_rows(network: Network) -> int:
    """How many rows at once keep the signals near 16 MB."""
    row_bytes = 24 * network.n_planes + 3 * network.n_links + 8 * network.n_cells
    return int(np.clip((1 << 24) // (row_bytes + 32 * network.n_features), 1, 1024))


def _run(g: Graph, network: Network, rows: str) -> str:
    """The class index of each float64 row."""
    default = np.int64(network.default_class)
    if not network.n_cells:
        return g.Expand(default, g.length(rows))
    always = g.Expand(np.uint8(1), g.Concat(ints(1), g.length(rows), axis=0))
    signals = [always]
    if network.n_planes:
        # Not Transpose and MatMul: onnxruntime before 1.26 fuses them into a kernel that it lacks.
        centred = g.shifted(rows, -network.origin)
        sums = g.Gemm(g.constant(network.weights, "weights"), centred, transB=1)
        sums = g.shifted(sums, network.bias[:, None], "bias")
        on = g.GreaterOrEqual(sums, np.float64(0))
        signals += [g.cast(on, np.uint8), g.cast(g.Not(on), np.uint8)]

    # A cell without links is linked to the signal that is always on.
    links = network.links
    counts = np.diff(links.indptr)
    inputs = 1 + links.indices + np.where(links.data < 0, network.n_planes, 0)
    inputs = np.insert(inputs, links.indptr[:-1][counts == 0], 0)
    cells = g.join_runs("ReduceMin", g.Concat(*signals, axis=0), inputs, np.maximum(counts, 1))

    starts = np.flatnonzero(np.diff(network.cell_class, prepend=-1))
    if network.needs_or_layer:
        counts = np.diff(starts, append=network.n_cells)
        cells = g.join_runs("ReduceMax", cells, np.arange(network.n_cells), counts)
    first = g.ArgMax(g.cast(g.Concat(cells, always, axis=0), np.int32), axis=0, keepdims=0)
    return g.pick(g.packed(np.append(network.cell_class[starts], default)), first)
