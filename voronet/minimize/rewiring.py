"""Changes cells and links for the best accuracy at a size. Planes stay where they are."""

import heapq

import numpy as np

from voronet.minimize.board import Board
from voronet.minimize.draft import Prices

SIGNS = (1, -1)
_CHANGES_A_CELL = 6


def best_of(gains: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(gains.argmax(), gains.shape)))


def relink(board: Board, toll: float) -> None:
    """Drop, add and swap links while that gains; a link must gain `toll` rows to be kept."""
    for cell in board.cells():
        for _ in range(_CHANGES_A_CELL):
            planes, _, dropping, adding = board.survey(cell)
            if not adding.size:
                return
            adding[0] -= toll
            adding[1:] -= toll / 2  # a swap undoes training, so a draw does not justify it
            link, side, plane = best = best_of(adding)
            if len(planes) and dropping.max() + toll > max(adding[best], 0):
                board.link(cell, {planes[dropping.argmax()]: 0})
            elif adding[best] > 0:
                board.link(cell, {plane: SIGNS[side]} | ({planes[link - 1]: 0} if link else {}))
            else:
                break


class _Shrinker:
    """Prices the removal of planes, cells and links, from surveys that it keeps while it can."""

    def __init__(self, board: Board, prices: Prices) -> None:
        self.board, self.prices = board, prices
        self.known: dict[int, tuple[float, dict[int, tuple[float, dict[int, int]]]]] = {}

    def _options(self, cell: int) -> tuple[float, dict[int, tuple[float, dict[int, int]]]]:
        """The cell's worth; for each of its planes, the least loss without it, and how."""
        if cell not in self.known:
            planes, worth, dropping, adding = self.board.survey(cell)
            adding[:, :, (self.board.uses == 0) | (self.prices.link > self.prices.plane)] = -np.inf
            options = {}
            for plane, gain, gains in zip(planes.tolist(), dropping, adding[1:], strict=True):
                side, heir = best_of(gains)
                swap = {heir: SIGNS[side]} if gains[side, heir] > gain else {}
                options[plane] = -max(gain, gains[side, heir]), {plane: 0} | swap
            self.known[cell] = worth, options
        return self.known[cell]

    def _without(self, cell: int, plane: int) -> tuple[float, dict[int, int]]:
        if not self.board.uses[list(self._options(cell)[1][plane][1])].all():
            del self.known[cell]  # its heir has gone
        return self._options(cell)[1][plane]

    def _users(self, cell: int, plane: int) -> list[int]:
        return [user for user in self.board.users(plane) if cell in (-1, user)]

    def cost(self, cell: int, plane: int) -> float:
        """Rows lost for each unit of size saved. -1 stands for every cell, or every plane."""
        plane_price, cell_price, link_price = self.prices
        if plane >= 0:
            users = self._users(cell, plane)
            loss = sum(self._without(user, plane)[0] for user in users)
            return loss / max(plane_price, link_price) if users else np.inf
        uses = self.board.uses[self.board.planes(cell)]
        saved = cell_price + plane_price * np.count_nonzero(uses == 1) + link_price * len(uses)
        return self._options(cell)[0] / saved

    def remove(self, cell: int, plane: int) -> None:
        if plane < 0:
            self.board.drop_cell(cell)
            self.known.clear()
            return
        for user in self._users(cell, plane):
            self.board.link(user, self._without(user, plane)[1])
            for kin in self.board.cells_of(self.board.ranks[user]):
                self.known.pop(kin, None)


def shrink(
    board: Board, prices: Prices, size: float, rng: np.random.Generator, whim: float
) -> None:
    """Remove what is missed least until the draft has at most this size.

    Each cost is multiplied by a random factor of about exp(±`whim`), so that tries differ.
    """
    shrinker = _Shrinker(board, prices)
    parts = [(int(cell), -1) for cell in board.cells()]
    if prices.link > prices.plane:
        parts += [(cell, plane) for cell, plane in np.argwhere(board.links).tolist()]
    else:
        parts += [(-1, plane) for plane in np.flatnonzero(board.uses).tolist()]
    factors = np.exp(whim * rng.standard_normal(len(parts)))
    queue = [(shrinker.cost(*part) * f, part, f) for part, f in zip(parts, factors, strict=True)]
    heapq.heapify(queue)
    while queue and board.size(prices) > size:
        _, part, factor = heapq.heappop(queue)
        cost = shrinker.cost(*part) * factor  # earlier removals may have raised it
        if cost < np.inf and queue and cost > queue[0][0]:
            heapq.heappush(queue, (cost, part, factor))
        elif cost < np.inf:
            shrinker.remove(*part)
