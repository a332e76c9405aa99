"""Moves one plane at a time, exactly: the rows that depend on it keep their sides."""

import numpy as np

from voronet.minimize.board import Board
from voronet.minimize.margin import widest

_NONE = np.zeros(0, np.int64)


def pinned(board: Board, plane: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that must stay on the plane's +1 side, and those that must stay on its -1 side."""
    kept, own = {1: [_NONE], -1: [_NONE]}, {1: [_NONE], -1: [_NONE]}
    for cell in board.users(plane):
        rows, groups = board.near(cell, beside=True)
        sign, mine = int(board.links[cell, plane]), board.row_ranks[rows] == board.ranks[cell]
        own[sign].append(rows[mine & (groups == 0)])
        place = 1 + np.count_nonzero(board.links[cell, :plane])
        kept[-sign].append(rows[~mine & (groups == place)])
    for sign in (1, -1):
        rows = np.concatenate(own[sign])
        kept[sign].append(rows[np.bincount(rows)[rows] == board.held[rows]])
    return np.concatenate(kept[1]), np.concatenate(kept[-1])


def carry(board: Board, plane: int, wishes: dict[int, np.ndarray]) -> bool:
    """Move the plane so that the rows `wishes[sign]` are on that side too, if it can be done."""
    on, off = (
        board.points[np.append(rows, wishes.get(sign, _NONE))]
        for sign, rows in zip((1, -1), pinned(board, plane), strict=True)
    )
    found = widest(on, off, board.weights[plane]) if len(on) and len(off) else None
    if found is not None:
        board.move_plane(plane, *found)
    return found is not None


def centre(board: Board) -> None:
    """Put each plane midway between the rows that it is the best placed to separate.

    A row of a cell's class counts for the cell that holds it deepest, and a row of a later class
    for the link that keeps it furthest out. The least margin can only grow.
    """
    points, ranks = board.points, board.row_ranks
    depths, homes = np.full(len(ranks), -np.inf), np.full(len(ranks), -1)
    duties = [{1: [_NONE], -1: [_NONE]} for _ in board.bias]
    cells = [cell for cell in board.cells() if board.links[cell].any()]
    for cell in cells:
        planes = board.planes(cell)
        signs, rows = board.links[cell, planes], board.near(cell, beside=True)[0]
        gaps = (points[rows] @ board.weights[planes].T + board.bias[planes]) * signs
        gaps /= board.lengths(planes)
        link, depth = gaps.argmin(axis=1), gaps.min(axis=1)
        mine = ranks[rows] == board.ranks[cell]
        deeper = mine & (depth >= 0) & (depth > depths[rows])
        depths[rows[deeper]], homes[rows[deeper]] = depth[deeper], cell
        for place, (plane, sign) in enumerate(zip(planes, signs, strict=True)):
            duties[plane][-sign].append(rows[~mine & (depth < 0) & (link == place)])
    for cell in cells:
        rows = np.flatnonzero(homes == cell)
        for plane in board.planes(cell):
            duties[plane][board.links[cell, plane]].append(rows)
    for plane, duty in enumerate(duties):
        carry(board, plane, {sign: np.concatenate(rows) for sign, rows in duty.items()})
