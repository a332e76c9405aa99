"""The deciding cell of a network, and a radius certified from the distances to its planes.

A cell that fires goes on firing until the row reaches its nearest plane. One that does not stays
off until the row has crossed the furthest plane that stands against it. The label holds while one
cell of its class fires and all earlier cells of other classes stay off. The default class counts
as a last cell that always fires.
"""

from typing import Any

import numpy as np

from voronet.core import evaluation
from voronet.core.network import Network
from voronet.core.validation import RowError
from voronet.explanation.result import Explanation, Inequality
from voronet.explanation.rows import as_row, by_name


def explain_by_cell(net: Network, x: Any, free: np.ndarray) -> Explanation:
    """Why a network gives the row `x` its label."""
    row = as_row(x, net.feature_names, net.n_features)
    roundoff = float(np.finfo(net.dtype).eps) / 2
    sums = evaluation.plane_sums(net, row[None])[:, 0]
    errors = evaluation.sum_errors(net, row[None], roundoff)[:, 0]
    if not np.isfinite(errors).all():
        raise RowError(0, None, "its values are too large; rescale the features")
    lengths = np.hypot.reduce(abs(net.weights), axis=1)
    # A step adds to the errors in proportion to its length.
    margins = np.maximum(abs(sums) - errors, 0) * (1 - 4 * (len(row) + 4) * roundoff)
    slopes = np.hypot.reduce(abs(net.weights * free), axis=1)
    clear = np.divide(margins, slopes, out=np.full(net.n_planes, np.inf), where=slopes > 0)

    planes = net.links.indices
    owners = np.repeat(np.arange(net.n_cells), np.diff(net.links.indptr))
    against = (sums[planes] >= 0) != (net.links.data > 0)
    codes = evaluation.cell_classes(net)
    fires = evaluation.firing_cells(net, sums[:, None] >= 0)[:, 0]
    stays_on = np.full(len(codes), np.inf)
    stays_off = np.zeros(len(codes))
    np.minimum.at(stays_on, owners, clear[planes])
    np.maximum.at(stays_off, owners[against], clear[planes[against]])

    cell = int(fires.argmax())
    own = codes == codes[cell]
    unopposed = np.minimum.accumulate(np.where(own, np.inf, stays_off))
    radius = np.minimum(stays_on, unopposed)[own & fires].max()

    def describe(some: np.ndarray) -> tuple[Inequality, ...]:
        some = some[lengths[some] > 0]  # a plane without weights says nothing of the row
        found = [_inequality(net, k, sums[k], lengths[k]) for k in some.tolist()]
        return tuple(sorted(found, key=lambda each: each.distance))

    bounds = planes[owners == cell]
    blocking = against & (owners < cell) & ~own[owners] & (clear[planes] == stays_off[owners])
    return Explanation(
        net.classes.item(codes[cell]),
        float(radius),
        by_name(row, net.feature_names),
        cell=cell if cell < net.n_cells else None,
        inequalities=describe(bounds),
        exclusions=describe(np.setdiff1d(planes[blocking], bounds)),
    )


def _inequality(net: Network, plane: int, total: float, length: float) -> Inequality:
    weights = net.weights[plane]
    return Inequality(
        plane,
        {name: weight for name, weight in by_name(weights, net.feature_names).items() if weight},
        ">=" if total >= 0 else "<",
        float(weights @ net.origin - net.bias[plane]),
        float(abs(total) / length),
    )
