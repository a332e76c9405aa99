"""Prefilter by int8 scalar quantisation, for data that fills its many dimensions.

In steps of the quantiser, a row becomes R in [-128, 127] and a point 2P with P in [-64, 64]. Then
|R - 2P|² = |R|² - 4(R·P - |P|²) is exact in int32, and the true distance differs from |R - 2P| by
at most the distances that the two were moved. The score is minus the distance.

An outlier is first clipped to that range. That brings it nearer to every R, so only its rounding
can make it seem further than it is.

Points get only seven bits because x86 without VNNI adds pairs of uint8 by int8 products in a
saturating int16: 2 · 255 · 64 just fits.
"""

from functools import cached_property

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.export.onnx import costs
from voronet.export.onnx.frame import FilterFrame
from voronet.export.onnx.graph import ints
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.prefilters.base import Bounder, Bounds, CostEstimate, QuerySample
from voronet.support.arrays import lengths

MOST_DIMENSIONS = 4096  # up to here, float32 sums |P|² exactly
_F32 = np.float32


class Int8Prefilter:
    def __init__(self, frame: FilterFrame) -> None:
        self._frame = frame
        bulk = frame.lengths[:, None] <= costs.INT8_BULK * np.quantile(frame.lengths, 0.75)
        lowest = frame.points.min(axis=0, where=bulk, initial=np.inf)
        highest = frame.points.max(axis=0, where=bulk, initial=-np.inf)
        low, high = frame.centring.affine(np.array([lowest, highest])) * frame.scale
        self.step = _F32((high - low).max() / 254 or 1)
        # Each feature's least value is a level: in sparse data most values are that one.
        half = np.round((high - low) / (4 * self.step)) * 2 * self.step
        self.middle = (low + half).astype(_F32)
        # What float32 can add to either distance moved, and to the distance between the two.
        reach = 256 * len(low) ** 0.5 + np.linalg.norm(self.middle) / self.step
        self.slack = 32 * ROUNDOFF32 * reach

    @cached_property
    def _moves(self) -> np.ndarray:
        return np.hstack([self.quantised(part, 2)[1:] for part in self._frame.parts()])

    @property
    def residuals(self) -> np.ndarray:
        return self._moves[0]

    def quantised(self, placed: np.ndarray, steps: int) -> tuple[np.ndarray, ...]:
        """Points at a multiple of `steps`; and at least how far each moved, in all and once
        clipped."""
        exact = (placed - self.middle) / self.step
        clipped = exact.clip(-128, 128)
        levels = np.round(clipped / steps) * steps
        in_all = lengths(exact - levels) * (1 + 8 * ROUNDOFF32) + self.slack
        return levels, in_all, lengths(clipped - levels) + self.slack

    def add(self, groups: Groups, points: str, halves: np.ndarray) -> Bounder:
        g = groups.g
        zero = np.uint8(128)
        middle = g.constant(self.middle[:, None], "middle")
        moved_in_all, moved_by_rounding = (groups.largest(moves) for moves in self._moves)
        clipped = g.clipped(g.Sub(points, middle), 128 * self.step)
        weights = g.QuantizeLinear(clipped, 2 * self.step, np.int8(0))
        sizes = g.cast(g.ReduceSumSquare(g.cast(weights, _F32), axes=[0]), np.int32)

        def score(rows: str) -> str:
            return g.Sub(g.MatMulInteger(rows, g.local(weights), zero), sizes)

        def bounds(columns: str, squares: str, product_error: str) -> Bounds:
            exact = g.Div(g.Sub(columns, middle), self.step)
            levels = g.QuantizeLinear(exact, _F32(1), zero)
            residual = g.Sub(g.Sub(g.cast(levels, _F32), _F32(zero)), exact)
            widening = g.Add(g.Add(product_error, product_error), _F32(1))
            moved = g.Mul(g.Sqrt(g.squares(residual, groups.d)), widening)
            moved = g.Add(moved, _F32(self.slack))
            rows = g.Transpose(levels)
            whole = g.Sub(g.cast(rows, np.int32), np.int32(zero))
            own = g.Reshape(g.sum(g.Mul(whole, whole), 1), ints(1, -1))
            apart = g.Sub(own, g.Mul(groups.best(rows, score, np.int32), np.int32(4)))
            apart = g.Sqrt(g.cast(apart, _F32))
            # Only differences count, so the row's share of the error is all on one side.
            least = g.Sub(g.Sub(-moved_in_all, apart), g.Add(moved, moved))
            return Bounds(g.Sub(moved_by_rounding, apart), least, _F32(0))

        return bounds


def estimate(sample: QuerySample) -> CostEstimate:
    prefilter = Int8Prefilter(sample.frame)
    rows, row_moves, _ = prefilter.quantised(sample.rows, 1)
    points, in_all, by_rounding = prefilter.quantised(sample.points, 2)
    squares = lengths(rows)[:, None] ** 2 - 2 * rows @ points.T + lengths(points) ** 2
    apart = np.sqrt(squares.clip(min=0))
    unsure = sample.unsure(by_rounding - apart, -in_all - apart - 2 * row_moves[:, None])
    d = rows.shape[1]
    scoring = (costs.INT8_PRODUCT_COST * d + costs.INT8_POINT_COST) / (d + costs.POINT_COST)
    return CostEstimate(scoring + unsure, lambda: prefilter)
