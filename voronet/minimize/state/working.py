"""The working network: an ordered rule set (decision list) whose literals are half-spaces."""

from typing import NamedTuple

import numpy as np

SIGNS = (1, -1)  # of a link, in the order of every axis of two sides


class Costs(NamedTuple):
    """An objective: what a plane, a cell and a link add to a network's size."""

    plane: float
    cell: float
    link: float


# The small costs only break ties.
OBJECTIVES = {
    "units": Costs(1, 1, 1e-6),
    "planes": Costs(1, 1e-4, 1e-9),
    "links": Costs(1e-5, 1e-5, 1),
}


class WorkingNetwork(NamedTuple):
    """A network in working coordinates.

    A class's *priority* is its place in `order`, whose last is the default class and has no cells.
    A row is right if no cell of an earlier class fires, and one of its own does or it has none.
    """

    weights: np.ndarray  # (planes, d)
    bias: np.ndarray  # (planes,)
    links: np.ndarray  # (cells, planes) int8
    priorities: np.ndarray  # (cells,) int32
    order: np.ndarray  # class indices

    @classmethod
    def of_planes(
        cls, weights: np.ndarray, bias: np.ndarray, order: np.ndarray
    ) -> "WorkingNetwork":
        """Planes without cells."""
        return cls(weights, bias, np.zeros((0, len(bias)), np.int8), np.zeros(0, np.int32), order)

    @classmethod
    def empty(cls, d: int, order: np.ndarray) -> "WorkingNetwork":
        return cls.of_planes(np.zeros((0, d)), np.zeros(0), order)

    def priorities_of(self, codes: np.ndarray) -> np.ndarray:
        table = np.zeros(self.order.max() + 1, np.int32)
        table[self.order] = np.arange(len(self.order))
        return table[codes]

    @property
    def n_planes(self) -> int:
        return len(self.bias)

    @property
    def n_cells(self) -> int:
        return len(self.priorities)

    @property
    def n_links(self) -> int:
        return int(np.count_nonzero(self.links))

    def size(self, costs: Costs) -> float:
        return float(np.dot(costs, (self.n_planes, self.n_cells, self.n_links)))

    def scaled(self, factor: float) -> "WorkingNetwork":
        """The same network, with each plane's sum multiplied by a positive factor."""
        return self._replace(weights=self.weights * factor, bias=self.bias * factor)

    def compacted(self, cells: np.ndarray | None = None) -> "WorkingNetwork":
        """These cells, or all, in order of priority, and only the planes that they use."""
        cells = np.arange(self.n_cells) if cells is None else cells
        cells = cells[np.argsort(self.priorities[cells], kind="stable")]
        used = self.links[cells].any(axis=0)
        links = np.ascontiguousarray(self.links[cells][:, used])
        priorities = self.priorities[cells]
        return WorkingNetwork(self.weights[used], self.bias[used], links, priorities, self.order)
