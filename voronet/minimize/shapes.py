"""Drafts for classes of a simple shape, which need fewer layers, and for planes found elsewhere."""

import numpy as np

from voronet.minimize import cuts, pruning
from voronet.minimize.board import Board
from voronet.minimize.draft import Draft, Prices, Rows
from voronet.minimize.margin import widest
from voronet.minimize.repair import fence, repair

_MOST_CLASSES = 32  # each class is tried against the rest, at each place in the order
_MOST_SIDES = 64


def half_spaces(rows: Rows) -> Draft | None:
    """One plane a class, if they can be split off the rest one by one: no hidden layer."""
    left, order, planes = np.unique(rows.codes).tolist(), [], []
    while 1 < len(left) <= _MOST_CLASSES:
        for code in left[: 1 if len(left) == 2 else None]:
            mine = rows.codes == code
            if plane := widest(rows.points[mine], rows.points[~mine]):
                break
        else:
            return None
        left.remove(code)
        order.append(code)
        planes.append(np.append(*plane))
        rows = rows.take(~mine)
    if len(left) > 1:
        return None
    table, k = np.reshape(planes, (-1, rows.points.shape[1] + 1)), len(planes)
    links, ranks = np.eye(k, dtype=np.int8), np.arange(k, dtype=np.int32)
    return Draft(table[:, :-1], table[:, -1], links, ranks, np.array(order + left))


def convex(rows: Rows, order: np.ndarray, prices: Prices) -> Draft | None:
    """One cell for the first of two classes, if its hull holds no other row: one hidden layer."""
    board = Board(Draft.empty(rows.points.shape[1], order), rows)
    mend_convex(board)
    if not board.right().all():
        return None
    pruning.prune(board, prices)
    return board.draft()


def mend_convex(board: Board) -> None:
    """As `repair`, for a draft that is to keep its one cell."""

    def by_few_planes(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
        return len(board.planes(cell)) < _MOST_SIDES and cuts.by_plane(board, cell, own, foes)

    cell = board.cells()[0] if len(board.cells()) else board.add_cell(0)
    own = board.points[board.row_ranks == 0]
    for plane in board.planes(cell):
        sign, weights = board.links[cell, plane], board.weights[plane]
        if (least := (sign * (own @ weights + board.bias[plane])).min()) <= 0:
            board.move_plane(plane, weights, board.bias[plane] + sign * (0.1 - least))
    fence(board, cell, (cuts.by_link, cuts.by_moving, by_few_planes))


def on_planes(weights: np.ndarray, bias: np.ndarray, rows: Rows, order: np.ndarray) -> Draft:
    """Cells on these planes alone. Every row is right if the planes separate the classes."""
    board = Board(Draft.of_planes(weights, bias, order), rows)
    repair(board, (cuts.by_link, cuts.by_link_or_loss))
    return board.draft()
