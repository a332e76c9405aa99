"""The deciding cell of a network, and a radius certified from the distances to its planes.

A cell that fires goes on firing until the row reaches its nearest plane. One that does not stays
off until the row has crossed the furthest plane that stands against it. The label holds while one
cell of its class fires and all earlier cells of other classes stay off. The default class counts
as a last cell that always fires.
"""

import numpy as np

from voronet.core.network import Network
from voronet.core.validation import RowError
from voronet.explanation.result import Explanation, Inequality


def explain_by_cell(net: Network, row: np.ndarray, names: tuple[str, ...]) -> Explanation:
    with np.errstate(all="ignore"):
        centred = row - net.origin
        sums = net.weights @ centred + net.bias
        terms = abs(net.weights) @ abs(centred) + abs(net.bias)
    if not np.isfinite(terms).all():
        raise RowError(0, None, net.fault)
    lengths = np.hypot.reduce(abs(net.weights), axis=1)
    roundoff = 2 * (len(row) + 4) * float(np.finfo(net.dtype).eps)
    clear = np.maximum(abs(sums) - roundoff * terms, 0) * (1 - roundoff)
    clear = np.divide(clear, lengths, out=np.full(net.n_planes, np.inf), where=lengths > 0)

    planes, starts = net.links.indices, net.links.indptr
    owners = np.repeat(np.arange(net.n_cells), np.diff(starts))
    against = (sums[planes] >= 0) != (net.links.data > 0)
    codes = np.append(net.cell_class, net.default_class)
    fires = np.bincount(owners[against], minlength=len(codes)) == 0
    stays_on, stays_off = np.full(len(codes), np.inf), np.zeros(len(codes))
    np.minimum.at(stays_on, owners, clear[planes])
    np.maximum.at(stays_off, owners[against], clear[planes[against]])

    cell = int(fires.argmax())
    own = codes == codes[cell]
    unopposed = np.minimum.accumulate(np.where(own, np.inf, stays_off))
    radius = np.minimum(stays_on, unopposed)[own & fires].max()

    def describe(some: np.ndarray) -> tuple[Inequality, ...]:
        some = some[lengths[some] > 0]  # a plane without weights says nothing of the row
        found = [_inequality(net, k, sums[k], lengths[k], names) for k in some.tolist()]
        return tuple(sorted(found, key=lambda each: each.distance))

    bounds = planes[owners == cell]
    blocking = against & (owners < cell) & ~own[owners] & (clear[planes] == stays_off[owners])
    return Explanation(
        net.classes.item(codes[cell]),
        float(radius),
        dict(zip(names, row.tolist(), strict=True)),
        cell=cell if cell < net.n_cells else None,
        inequalities=describe(bounds),
        exclusions=describe(np.setdiff1d(planes[blocking], bounds)),
    )


def _inequality(
    net: Network, plane: int, total: float, length: float, names: tuple[str, ...]
) -> Inequality:
    weights = net.weights[plane]
    return Inequality(
        plane,
        {name: weight for name, weight in zip(names, weights.tolist(), strict=True) if weight},
        ">=" if total >= 0 else "<",
        float(weights @ net.origin - net.bias[plane]),
        float(abs(total) / length),
    )
