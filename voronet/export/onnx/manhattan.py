"""The filter for the Manhattan metric, which no product gives: its distances in float32."""

import numpy as np

from voronet.export.onnx import costs
from voronet.export.onnx.graph import Graph, Table, ints
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.rounding import sum_error

_F32 = np.float32


def most_rows(groups: Groups) -> int:
    """How many rows keep their differences from one group within a few megabytes."""
    return max((1 << 19) // (groups.size * groups.d), 1)


def scores(g: Graph, blocks: str, rows: str) -> str:
    """Minus the distances (n, size) between `blocks` (n, d, size) and `rows` (n, 1, d)."""
    return g.Neg(g.sum(g.Abs(g.Sub(blocks, g.Transpose(rows, perm=[0, 2, 1]))), 1))


def best_scores(groups: Groups, blocks: str, columns: str) -> str:
    """Minus each group's least distance (groups, rows) from the `columns`."""
    g = groups.g

    def work(some: str) -> list[Table]:
        points = g.Unsqueeze(g.Transpose(some, perm=[0, 2, 1]), ints(3))
        distances = g.sum(g.Abs(g.Sub(points, columns)), 2)
        return [Table(g.ReduceMin(distances, axes=[1], keepdims=0), _F32, (None,))]

    step = g.fitting(costs.STEP_VALUES // groups.size, g.Size(columns), blocks)
    (least,) = g.tables_in_chunks(blocks, step, work)
    return g.Neg(least.name)


def margin(groups: Groups, length: str, score: str) -> str:
    """How far below `score` rounding can put a point that is no further than the one with it.

    A distance is out by a share of itself, and of the Manhattan lengths of the row and the point.
    The point's length is at most the row's `length` plus the distance.
    """
    g = groups.g
    size = g.Sub(g.Add(length, _F32(1e-25)), score)
    return g.Mul(size, _F32(4 * sum_error(groups.d)))
