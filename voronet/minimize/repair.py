"""Adds links, planes and cells until every row is right."""

from collections.abc import Sequence

import numpy as np

from voronet.minimize import cuts
from voronet.minimize.board import Board
from voronet.minimize.cuts import TRIES, Cut
from voronet.minimize.moving import carry


def repair(board: Board, means: Sequence[Cut] = cuts.ALL) -> None:
    """Make every row right, class by class. Rows that `means` cannot tell apart stay wrong."""
    for rank in range(len(board.order) - 1):
        for cell in board.cells_of(rank):
            fence(board, cell, means)
        mine = np.flatnonzero(board.row_ranks == rank)
        for row in mine[board.held[mine] == 0]:
            if not board.held[row] and cuts.by_moving in means:
                _reach(board, row)
        while (board.held[mine] == 0).any() and fence(board, board.add_cell(rank), means):
            pass


def fence(board: Board, cell: int, means: Sequence[Cut]) -> bool:
    """Shut its foes out of the cell, each time by the first of `means` that works.

    If none does, or no row needs the cell, it is dropped, and the answer is False.
    """
    before = np.inf
    while True:
        own, foes = board.inside(cell)
        own = own[board.held[own] == 1]
        if len(own) and not len(foes):
            return True
        stuck, before = len(foes) >= before, len(foes)
        if not len(own) or stuck or not any(cut(board, cell, own, foes) for cut in means):
            board.drop_cell(cell)
            return False


def _reach(board: Board, row: int) -> None:
    """Take the row into a cell of its class by moving one plane, if that can be done."""
    cells = np.flatnonzero(board.ranks == board.row_ranks[row])
    sums = board.weights @ board.points[row] + board.bias
    against = board.links[cells, : len(sums)] * np.where(sums >= 0, 1, -1) < 0
    planes = np.unique(np.nonzero(against[against.sum(axis=1) == 1])[1])
    gaps = abs(sums[planes]) / board.lengths(planes)
    for plane in planes[np.argsort(gaps)[:TRIES]]:
        if carry(board, plane, {-1 if sums[plane] >= 0 else 1: np.array([row])}):
            return
