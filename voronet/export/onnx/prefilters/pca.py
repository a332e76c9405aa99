"""PCA prefilter: scores along the leading axes alone, for data that is flatter than it is wide.

The other axes can change a score by at most the product of the two residual norms.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from voronet.export.onnx import costs
from voronet.export.onnx.frame import FilterFrame
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.prefilters.base import Bounder, Bounds, CostEstimate, QuerySample
from voronet.export.onnx.rounding import projection_gain, sum_error
from voronet.support.arrays import lengths, thinned
from voronet.support.pca import principal_components

_MOST_DIMENSIONS = 1536  # more round too much
_MOST_FITTED = 16_000  # points


class PcaPrefilter:
    def __init__(self, frame: FilterFrame, basis: np.ndarray) -> None:
        self.basis = basis.astype(np.float32)
        residuals = [_residuals(part, part @ basis) for part in frame.parts()]
        self.residuals = np.concatenate(residuals) * (1 + 1e-6)

    def add(self, groups: Groups, points: str, halves: np.ndarray) -> Bounder:
        g = groups.g
        k = self.basis.shape[1]
        axes = g.constant(self.basis.T, "axes")
        residuals = self.residuals[None, groups.members.ravel()].astype(np.float32)
        weights = groups.arranged(g.Concat(g.MatMul(axes, points), residuals, halves, axis=0))

        def bounds(columns: str, squares: str, product_error: str) -> Bounds:
            error = g.Mul(product_error, np.float32(projection_gain(k)))
            projected = g.MatMul(axes, columns)
            whole = g.Mul(squares, g.Add(error, np.float32(1)))
            residual = g.Sqrt(g.Relu(g.Sub(whole, g.squares(projected, k))))
            most = groups.best_products(g.Concat(projected, residual, axis=0), weights)
            width = g.MatMul(2 * groups.largest(self.residuals), residual)
            return Bounds(most, g.Sub(most, width), error)

        return bounds


def _residuals(points: np.ndarray, projected: np.ndarray) -> np.ndarray:
    squares = lengths(points) ** 2
    return np.sqrt((squares - lengths(projected) ** 2).clip(min=0) + 1e-9 * squares)


def estimates(sample: QuerySample) -> Iterator[CostEstimate]:
    """One for each of several numbers of axes."""
    frame = sample.frame
    n, d = frame.points.shape
    if d > _MOST_DIMENSIONS:
        return
    fitted = frame.placed(thinned(np.arange(n), _MOST_FITTED))
    fitted[::2] *= -1  # residuals are taken about the origin, so that must be the mean
    basis = principal_components(fitted).axes
    rows = sample.rows @ basis
    points = sample.points @ basis
    scores = -0.5 * lengths(points) ** 2
    done = 0
    for k in np.unique(np.multiply(costs.PCA_SHARES, d).astype(int)):
        scores = scores + rows[:, done:k] @ points[:, done:k].T
        done = k
        error = projection_gain(k) * sum_error(d) * lengths(rows)[:, None] ** 2
        residuals = np.sqrt(lengths(rows[:, k:])[:, None] ** 2 + error)
        bound = residuals * lengths(points[:, k:]) + 3 * error
        scoring = (k * (1 + d / n) + costs.POINT_COST) / (d + costs.POINT_COST)
        cost = scoring + sample.unsure(scores + bound, scores - bound)
        yield CostEstimate(cost, partial(PcaPrefilter, frame, basis[:, :k]))
