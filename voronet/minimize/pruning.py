"""Removes links, cells and planes from a draft whose rows are all right, and keeps them right."""

import numpy as np

from voronet.minimize import cuts
from voronet.minimize.board import Board
from voronet.minimize.draft import Prices
from voronet.minimize.moving import carry
from voronet.minimize.repair import fence
from voronet.minimize.rewiring import SIGNS

_HEIRS = 2  # planes that are asked to take over a link


def drop_cells(board: Board) -> None:
    """Drop the cells whose rows other cells hold too, the smallest first."""
    own = {cell: board.inside(cell)[0] for cell in board.cells()}
    for cell in sorted(own, key=lambda cell: len(own[cell])):
        if (board.held[own[cell]] > 1).all():
            board.drop_cell(cell)


def drop_links(board: Board) -> None:
    """Drop the links that shut out no row by themselves, those to little-used planes first."""
    for cell in board.cells():
        while len(planes := board.planes(cell)):
            rows, groups = board.near(cell, beside=True)
            foes = groups[board.row_ranks[rows] != board.ranks[cell]]
            idle = planes[np.bincount(foes, minlength=1 + len(planes))[1:] == 0]
            if not len(idle):
                break
            board.link(cell, {idle[board.uses[idle].argmin()]: 0})


def merge_cells(board: Board, prices: Prices) -> None:
    """Put one cell in the place of two neighbours of a class, where that lowers the size."""
    for rank in np.unique(board.ranks[board.cells()]):
        own = {cell: board.inside(cell)[0] for cell in board.cells_of(rank)}
        middles = {cell: board.points[rows].mean(axis=0) for cell, rows in own.items() if len(rows)}
        for cell in sorted(middles, key=lambda cell: len(own[cell])):
            if (middle := middles.pop(cell, None)) is None or not middles:
                continue
            gaps = np.square(np.array(list(middles.values())) - middle).sum(axis=1)
            for other in np.array(list(middles))[np.argsort(gaps, kind="stable")[:_HEIRS]]:
                if _merge(board, cell, other, prices):
                    break


def _merge(board: Board, cell: int, other: int, prices: Prices) -> bool:
    size, rank = board.size(prices), board.ranks[cell]
    former = [{k: board.links[c, k] for k in board.planes(c)} for c in (cell, other)]
    board.drop_cell(cell)
    board.drop_cell(other)
    if fence(board, board.add_cell(rank, other), (cuts.by_link, cuts.by_plane)):
        if board.size(prices) < size:
            return True
        board.drop_cell(other)
    for place, links in zip((cell, other), former, strict=True):
        board.link(board.add_cell(rank, place), links)
    return False


def merge_planes(board: Board) -> None:
    """Drop the planes whose links other planes can take over, moved if need be."""
    for plane in np.argsort(board.uses, kind="stable"):
        all(_hand_over(board, cell, plane) for cell in board.users(plane))


def _hand_over(board: Board, cell: int, plane: int) -> bool:
    place = 1 + np.count_nonzero(board.links[cell, :plane])
    rows, groups, values = board.stakes(cell)
    own, foes = rows[(groups == 0) & (values > 0)], rows[(groups == place) & (values < 0)]
    if not len(foes):
        board.link(cell, {plane: 0})
        return True
    lost, let_in = board.side_counts(own)[::-1], board.side_counts(foes)
    links = board.links[cell, : len(board.bias)]
    misfit = lost / max(len(own), 1) + let_in / len(foes)
    misfit[:, board.uses == 0] = misfit[:, plane] = np.inf
    misfit[0, links < 0] = misfit[1, links > 0] = np.inf
    least = np.flatnonzero(misfit <= np.partition(misfit, _HEIRS - 1, axis=None)[_HEIRS - 1])
    for at in least[np.argsort(misfit.flat[least], kind="stable")[:_HEIRS]]:
        side, heir = np.unravel_index(at, misfit.shape)
        sign = SIGNS[side]
        if misfit[side, heir] == 0 or (
            misfit[side, heir] < 1 and carry(board, int(heir), {sign: own, -sign: foes})
        ):
            # Moving the heir may have left the cell as the only holder of more rows.
            former = {plane: int(links[plane]), int(heir): int(links[heir])}
            board.link(cell, {plane: 0, int(heir): sign})
            if board.right().all():
                return True
            board.link(cell, former)
    return False


def prune(board: Board, prices: Prices) -> None:
    """The quick passes together."""
    drop_cells(board)
    drop_links(board)
    if prices.plane > prices.link:
        merge_planes(board)
        drop_links(board)
