"""The filter for the Manhattan metric, which no product gives: its distances in float32."""

import numpy as np

from voronet.export.onnx import costs
from voronet.export.onnx.graph import Table, ints
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.rounding import sum_error

_F32 = np.float32


def best_scores(groups: Groups, points: str, columns: str) -> str:
    """Minus each group's least distance (groups, rows), of `points` (n, d) from the `columns`."""
    g = groups.g
    blocks = g.Reshape(points, ints(*groups.members.shape, groups.d, 1))

    def work(some: str) -> list[Table]:
        distances = g.sum(g.Abs(g.Sub(some, columns)), 2)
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
