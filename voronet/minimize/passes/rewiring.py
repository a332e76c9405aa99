"""Greedy search over links, and backward elimination of units. Planes stay where they are."""

import heapq

import numpy as np

from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import SIGNS, Costs

_CHANGES_A_CELL = 6
_EVERY = -1  # in place of a cell or a plane

# For each plane of a cell: the rows lost without it, and the changes of links that lose so few.
_Removals = dict[int, tuple[float, dict[int, int]]]


def best_of(gains: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(gains.argmax(), gains.shape)))


def relink(coverage: Coverage, penalty: float) -> None:
    """Drop, add and swap links while that gains; a link must gain `penalty` rows to be kept."""
    for cell in coverage.cells():
        for _ in range(_CHANGES_A_CELL):
            planes, _, dropping, adding = coverage.move_gains(cell)
            if not adding.size:
                return
            adding[0] -= penalty
            adding[1:] -= penalty / 2  # a swap undoes training, so a draw does not justify it
            best = best_of(adding)
            link, side, plane = best
            if len(planes) and dropping.max() + penalty > max(adding[best], 0):
                coverage.link(cell, {planes[dropping.argmax()]: 0})
            elif adding[best] > 0:
                replaced = {planes[link - 1]: 0} if link else {}
                coverage.link(cell, {plane: SIGNS[side]} | replaced)
            else:
                break


class _Shrinker:
    """Costs the removal of planes, cells and links, from move gains that it keeps while it can."""

    def __init__(self, coverage: Coverage, costs: Costs) -> None:
        self.coverage = coverage
        self.costs = costs
        self.known: dict[int, tuple[float, _Removals]] = {}

    def _options(self, cell: int) -> tuple[float, _Removals]:
        """The cell's worth, and the best way to do without each of its planes."""
        if cell not in self.known:
            planes, worth, dropping, adding = self.coverage.move_gains(cell)
            adding[:, :, self.coverage.fan_out == 0] = -np.inf
            if self.costs.link > self.costs.plane:
                adding[:] = -np.inf  # a swap saves no link
            options = {}
            for plane, gain, gains in zip(planes.tolist(), dropping, adding[1:], strict=True):
                side, substitute = best_of(gains)
                swap = {substitute: SIGNS[side]} if gains[side, substitute] > gain else {}
                options[plane] = -max(gain, gains[side, substitute]), {plane: 0} | swap
            self.known[cell] = worth, options
        return self.known[cell]

    def _without(self, cell: int, plane: int) -> tuple[float, dict[int, int]]:
        if not self.coverage.fan_out[list(self._options(cell)[1][plane][1])].all():
            del self.known[cell]  # its substitute has gone
        return self._options(cell)[1][plane]

    def _users(self, cell: int, plane: int) -> list[int]:
        return [user for user in self.coverage.users(plane) if cell in (_EVERY, user)]

    def cost(self, cell: int, plane: int) -> float:
        """Rows lost for each unit of size saved."""
        plane_cost, cell_cost, link_cost = self.costs
        if plane != _EVERY:
            users = self._users(cell, plane)
            loss = sum(self._without(user, plane)[0] for user in users)
            return loss / max(plane_cost, link_cost) if users else np.inf
        uses = self.coverage.fan_out[self.coverage.planes(cell)]
        saved = cell_cost + plane_cost * np.count_nonzero(uses == 1) + link_cost * len(uses)
        return self._options(cell)[0] / saved

    def remove(self, cell: int, plane: int) -> None:
        if plane == _EVERY:
            self.coverage.drop_cell(cell)
            self.known.clear()
            return
        for user in self._users(cell, plane):
            self.coverage.link(user, self._without(user, plane)[1])
            for kin in self.coverage.cells_of(self.coverage.priorities[user]):
                self.known.pop(kin, None)


def shrink(
    coverage: Coverage, costs: Costs, size: float, rng: np.random.Generator, noise: float = 0
) -> None:
    """Remove what is missed least until the network has at most this size.

    Each cost is multiplied by a random factor of about exp(±`noise`), so that tries differ.
    """
    shrinker = _Shrinker(coverage, costs)
    parts = [(int(cell), _EVERY) for cell in coverage.cells()]
    if costs.link > costs.plane:
        parts += [(cell, plane) for cell, plane in np.argwhere(coverage.links).tolist()]
    else:
        parts += [(_EVERY, plane) for plane in np.flatnonzero(coverage.fan_out).tolist()]
    factors = np.exp(noise * rng.standard_normal(len(parts)))
    queue = [(shrinker.cost(*part) * f, part, f) for part, f in zip(parts, factors, strict=True)]
    heapq.heapify(queue)
    while queue and coverage.size(costs) > size:
        _, part, factor = heapq.heappop(queue)
        cost = shrinker.cost(*part) * factor  # earlier removals may have raised it
        if cost < np.inf and queue and cost > queue[0][0]:
            heapq.heappush(queue, (cost, part, factor))
        elif cost < np.inf:
            shrinker.remove(*part)
