"""Networks for classes of a simple shape, which need fewer layers, and for given planes."""

import numpy as np

from voronet.minimize.passes import pruning
from voronet.minimize.passes.repairing import repair
from voronet.minimize.passes.specialising import (
    by_link,
    by_link_or_loss,
    by_moving,
    by_plane,
    specialise,
)
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import Costs, WorkingNetwork
from voronet.support.arrays import LabelledRows
from voronet.support.cancellation import checkpoint
from voronet.support.max_margin import max_margin_plane

_MOST_CLASSES = 32  # each class is tried against the rest, at each place in the order
_MOST_SIDES = 64


def half_spaces(table: LabelledRows) -> WorkingNetwork | None:
    """One plane a class, if they can be split off the rest one by one: no hidden layer."""
    left = np.unique(table.codes).tolist()
    order, planes = [], []
    while 1 < len(left) <= _MOST_CLASSES:
        for code in left[:1] if len(left) == 2 else left:
            checkpoint()
            mine = table.codes == code
            if plane := max_margin_plane(table.rows[mine], table.rows[~mine]):
                break
        else:
            return None
        left.remove(code)
        order.append(code)
        planes.append(np.append(*plane))
        table = table.take(~mine)
    if len(left) > 1:
        return None
    both = np.reshape(planes, (-1, table.rows.shape[1] + 1))
    links = np.eye(len(planes), dtype=np.int8)
    priorities = np.arange(len(planes), dtype=np.int32)
    return WorkingNetwork(both[:, :-1], both[:, -1], links, priorities, np.array(order + left))


def convex(table: LabelledRows, order: np.ndarray, costs: Costs) -> WorkingNetwork | None:
    """One cell for the first of two classes, if its hull holds no other row: one hidden layer."""
    coverage = Coverage(WorkingNetwork.empty(table.rows.shape[1], order), table)
    repair_convex(coverage)
    if not coverage.right().all():
        return None
    pruning.prune(coverage, costs)
    return coverage.network()


def repair_convex(coverage: Coverage) -> None:
    """As `repair`, for a network that is to keep its one cell."""

    def by_few_planes(
        coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray
    ) -> bool:
        return len(coverage.planes(cell)) < _MOST_SIDES and by_plane(coverage, cell, own, negatives)

    cell = coverage.cells()[0] if len(coverage.cells()) else coverage.add_cell(0)
    own = coverage.rows[coverage.row_priorities == 0]
    for plane in coverage.planes(cell):
        sign = coverage.links[cell, plane]
        weights = coverage.weights[plane]
        if (least := (sign * (own @ weights + coverage.bias[plane])).min()) <= 0:
            coverage.move_plane(plane, weights, coverage.bias[plane] + sign * (0.1 - least))
    specialise(coverage, cell, (by_link, by_moving, by_few_planes))


def on_planes(
    weights: np.ndarray, bias: np.ndarray, table: LabelledRows, order: np.ndarray
) -> WorkingNetwork:
    """Cells on these planes alone. Every row is right if the planes separate the classes."""
    coverage = Coverage(WorkingNetwork.of_planes(weights, bias, order), table)
    repair(coverage, (by_link, by_link_or_loss))
    return coverage.network()
