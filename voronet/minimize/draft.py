"""A network while it is being changed, and the rows that it is changed for."""

from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Labelled rows in working coordinates."""

    points: np.ndarray  # (n, d)
    codes: np.ndarray  # (n,) indices into the model's classes

    def take(self, which: np.ndarray | slice) -> "Rows":
        return Rows(self.points[which], self.codes[which])

    def joined(self, *others: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(self, *others, strict=True)))

    def narrow(self) -> "Rows":
        return Rows(self.points.astype(np.float32), self.codes)


class Prices(NamedTuple):
    """What a plane, a cell and a link add to a network's size."""

    plane: float
    cell: float
    link: float


# The small prices only break ties.
OBJECTIVES = {
    "units": Prices(1, 1, 1e-6),
    "planes": Prices(1, 1e-4, 1e-9),
    "links": Prices(1e-5, 1e-5, 1),
}


class Draft(NamedTuple):
    """A network in working coordinates.

    A class's *rank* is its place in `order`, whose last is the default class. A row is right if a
    cell of its own rank fires, or its rank is the last, and no cell of an earlier rank does.
    """

    weights: np.ndarray  # (planes, d)
    bias: np.ndarray  # (planes,)
    links: np.ndarray  # (cells, planes) int8
    ranks: np.ndarray  # (cells,) int32
    order: np.ndarray  # class indices

    @classmethod
    def of_planes(cls, weights: np.ndarray, bias: np.ndarray, order: np.ndarray) -> "Draft":
        """Planes without cells."""
        return cls(weights, bias, np.zeros((0, len(bias)), np.int8), np.zeros(0, np.int32), order)

    @classmethod
    def empty(cls, d: int, order: np.ndarray) -> "Draft":
        return cls.of_planes(np.zeros((0, d)), np.zeros(0), order)

    def ranks_of(self, codes: np.ndarray) -> np.ndarray:
        table = np.zeros(self.order.max() + 1, np.int32)
        table[self.order] = np.arange(len(self.order))
        return table[codes]

    @property
    def counts(self) -> tuple[int, int, int]:
        """Planes, cells and links."""
        return len(self.bias), len(self.ranks), int(np.count_nonzero(self.links))

    def size(self, prices: Prices) -> float:
        return float(np.dot(prices, self.counts))

    def scaled(self, factor: float | np.ndarray) -> "Draft":
        """The same network, with each plane's sum multiplied by a positive factor."""
        return self._replace(weights=(self.weights.T * factor).T, bias=self.bias * factor)

    def tidy(self, cells: np.ndarray | None = None) -> "Draft":
        """These cells, or all, in order of rank, and only the planes that they use."""
        cells = np.arange(len(self.ranks)) if cells is None else cells
        cells = cells[np.argsort(self.ranks[cells], kind="stable")]
        used = self.links[cells].any(axis=0)
        links = np.ascontiguousarray(self.links[cells][:, used])
        return Draft(self.weights[used], self.bias[used], links, self.ranks[cells], self.order)
