"""Ways to shut some foes out of a cell, cheapest first. Each says whether it did."""

from collections.abc import Callable

import numpy as np

from voronet.minimize.board import Board
from voronet.minimize.margin import Plane, widest
from voronet.minimize.moving import carry
from voronet.minimize.rewiring import SIGNS, best_of

Cut = Callable[[Board, int, np.ndarray, np.ndarray], bool]  # board, cell, rows that need it, foes

TRIES = 3  # planes to move, or foes to test, before turning to a dearer cure
_NEW_PLANE_HANDICAP = 0.3


def by_link(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
    """Link to a plane that there is, and lose no row."""
    shut = np.where(board.side_counts(own) == len(own), len(foes) - board.side_counts(foes), 0)
    return link_best(board, cell, shut)


def by_moving(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
    """Move one of the cell's planes past its deepest foe."""
    foe, planes = _deepest_first(board, own, foes)[:1], board.planes(cell)
    gaps = abs(board.weights[planes] @ board.points[foe[0]] + board.bias[planes])
    nearest = planes[np.argsort(gaps / board.lengths(planes))[:TRIES]]
    return any(carry(board, k, {-int(board.links[cell, k]): foe}) for k in nearest)


def by_plane(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
    """Add a plane, and lose no row. This is no use if foes lie among the rows."""
    inner, outer = board.points[own], board.points[_deepest_first(board, own, foes)]
    clear = all(widest(inner, row[None]) for row in outer[:TRIES])
    return clear and _link_new(board, cell, _shield(inner, outer))


def by_link_or_loss(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
    """Link to the best plane that there is, even if rows are lost."""
    return link_best(board, cell, _gains(board, own, foes))


def by_loss(board: Board, cell: int, own: np.ndarray, foes: np.ndarray) -> bool:
    """As `by_link_or_loss`, but with a new plane if that is much better."""
    gains = _gains(board, own, foes)
    found, gain = _halve(board.points[own], board.points[_deepest_first(board, own, foes)])
    if gains.max(initial=0) > _NEW_PLANE_HANDICAP * gain:
        return link_best(board, cell, gains)
    return _link_new(board, cell, found)


ALL = (by_link, by_moving, by_plane, by_loss)


def link_best(board: Board, cell: int, scores: np.ndarray) -> bool:
    """Link to the side and plane with the highest of `scores` (2, planes), unless all are 0."""
    if scores.any():
        side, plane = best_of(scores)
        board.link(cell, {plane: SIGNS[side]})
    return bool(scores.any())


def _link_new(board: Board, cell: int, plane: Plane | None) -> bool:
    if plane is not None:
        board.link(cell, {board.add_planes(plane[0][None], np.array([plane[1]])): 1})
    return plane is not None


def _deepest_first(board: Board, own: np.ndarray, foes: np.ndarray) -> np.ndarray:
    gaps = np.square(board.points[foes] - board.points[own].mean(axis=0)).sum(axis=1)
    return foes[np.argsort(gaps, kind="stable")]


def _gain(kept: np.ndarray, left: np.ndarray, own: int, foes: int) -> np.ndarray:
    """Quinlan's gain of a cut: the rows kept, times the rise in the logarithm of their share."""
    share = (kept + 1e-9) / (kept + left + 1e-6)
    gain = (kept * np.log(share * (own + foes) / own)).clip(min=1e-9)
    return np.where((kept > 0) & (left < foes), gain, 0)


def _gains(board: Board, own: np.ndarray, foes: np.ndarray) -> np.ndarray:
    return _gain(board.side_counts(own), board.side_counts(foes), len(own), len(foes))


def _shield(inner: np.ndarray, outer: np.ndarray) -> Plane | None:
    """A plane that keeps all of `inner`, and shuts out the first of `outer` and many more."""
    if found := widest(inner, outer):
        return found
    found, out = widest(inner, outer[:1]), np.arange(len(outer)) == 0
    tried = out.copy()
    for _ in range(4 * TRIES):
        if found is None:
            break
        sums = outer @ found[0] + found[1]
        out |= sums < -1
        if (tried | out).all():
            break
        row = np.where(tried | out, np.inf, sums).argmin()
        tried[row] = out[row] = True
        wider = widest(inner, outer[out], found[0])
        found, out[row] = wider or found, wider is not None
    return found


def _halve(inner: np.ndarray, outer: np.ndarray) -> tuple[Plane | None, float]:
    """The best cut, and its gain, along a few directions that favour `inner` over `outer`."""
    rows, d = np.vstack([inner, outer], dtype=float), inner.shape[1]
    apart = inner.mean(axis=0) - outer.mean(axis=0)
    spread = np.atleast_2d(np.cov(rows[:: len(rows) // 2000 + 1].T))
    fisher = np.linalg.solve(spread + (1e-3 * spread.trace() / d + 1e-300) * np.eye(d), apart)
    axes = np.eye(d)[np.argsort(-abs(apart) / np.sqrt(spread.diagonal() + 1e-300))[:8]]
    best, most = None, 0.0
    for direction in (fisher, inner[0] - outer[0], outer[0] - inner[0], *axes, *-axes):
        heights = rows @ direction
        order = np.argsort(-heights, kind="stable")
        heights, kept = heights[order], np.cumsum(order < len(inner))[:-1]
        gains = _gain(kept, np.arange(1, len(rows)) - kept, len(inner), len(outer))
        gains[heights[:-1] - heights[1:] <= 1e-12 * abs(heights[1:])] = 0
        if gains[at := gains.argmax()] > most:
            scale = 6 / (heights[at] - heights[at + 1])
            best = direction * scale, -scale * (heights[at] + heights[at + 1]) / 2
            most = gains[at]
    return best, most
