"""A draft laid over rows, so that a change to one cell can be priced and made cheaply."""

from typing import NamedTuple

import numpy as np

from voronet.minimize import sides
from voronet.minimize.draft import Draft, Prices, Rows

_GONE = np.iinfo(np.int32).max  # the rank of a dropped cell: it matters to no row


class Survey(NamedTuple):
    """What each single change to a cell would gain, in weighted rows."""

    planes: np.ndarray  # (links,): those that it links to
    worth: float  # of the cell as it is
    dropping: np.ndarray  # (links,)
    adding: np.ndarray  # (1 + links, 2, planes): a +1 or -1 link, alone or in place of each link


class Board:
    """Counts, for each row, the cells of its own class and of earlier ones that fire."""

    def __init__(self, draft: Draft, rows: Rows, importance: np.ndarray | None = None) -> None:
        (n, d), words = rows.points.shape, -(-len(rows.codes) // 64)
        self.points, self.order = rows.points, draft.order
        self.row_ranks = draft.ranks_of(rows.codes)
        self.importance = np.ones(n) if importance is None else importance
        padded = np.zeros((words * 64, d), rows.points.dtype)
        padded[:n] = rows.points
        self._columns = padded.reshape(words, 64, d).transpose(0, 2, 1).copy()
        self._concerned: dict[int, np.ndarray] = {}
        self.weights, self.bias, self.uses = np.zeros((0, d)), np.zeros(0), np.zeros(0, np.int64)
        self._by_plane = np.zeros((0, words), np.int64)
        self._by_row = np.zeros((0, words * 64), np.int64)
        # `links` has spare rows and columns, to grow into.
        self.links, self.ranks = np.zeros((len(draft.ranks), 0), np.int8), draft.ranks.copy()
        self.add_planes(draft.weights, draft.bias)
        self.links[:, : len(self.bias)] = draft.links
        self.held = (self.row_ranks == len(self.order) - 1).astype(np.int32)
        self.blocked = np.zeros(n, np.int32)
        for cell in range(len(self.ranks)):
            self._count(cell, 1)

    def draft(self) -> Draft:
        links = self.links[:, : len(self.bias)]
        return Draft(self.weights, self.bias, links, self.ranks, self.order).tidy(self.cells())

    def cells(self) -> np.ndarray:
        return np.flatnonzero(self.ranks != _GONE)

    def cells_of(self, rank: int) -> list[int]:
        return np.flatnonzero(self.ranks == rank).tolist()

    def users(self, plane: int) -> list[int]:
        return np.flatnonzero(self.links[:, plane]).tolist()

    def planes(self, cell: int) -> np.ndarray:
        return np.flatnonzero(self.links[cell])

    def lengths(self, planes: np.ndarray) -> np.ndarray:
        """What these planes' sums are divided by to give distances."""
        return np.linalg.norm(self.weights[planes], axis=1) + 1e-200

    def size(self, prices: Prices) -> float:
        counts = np.count_nonzero(self.uses), len(self.cells()), self.uses.sum()
        return float(np.dot(prices, np.array(counts)))

    def right(self) -> np.ndarray:
        return (self.held > 0) & (self.blocked == 0)

    def add_planes(self, weights: np.ndarray, bias: np.ndarray) -> int:
        """Add planes that no cell links to yet, and return the number of the first."""
        first = len(self.bias)
        self.weights, self.bias = np.vstack([self.weights, weights]), np.append(self.bias, bias)
        self.uses = np.append(self.uses, np.zeros(len(bias), np.int64))
        if len(self.bias) >= len(self._by_plane):
            more = ((len(self.bias) + first // 8) // 64 + 1) * 64 - len(self._by_plane)
            self._by_plane = np.pad(self._by_plane, [(0, more), (0, 0)])
            self._by_row = np.pad(self._by_row, [(0, more // 64), (0, 0)])
            self.links = np.pad(self.links, [(0, 0), (0, more)])
        self._record(first, len(self.bias))
        return first

    def move_plane(self, plane: int, weights: np.ndarray, bias: float) -> None:
        users = self.users(plane)
        for cell in users:
            self._count(cell, -1)
        self.weights[plane], self.bias[plane] = weights, bias
        self._record(plane, plane + 1)
        for cell in users:
            self._count(cell, 1)

    def _record(self, first: int, end: int) -> None:
        planes = (part[first:end].astype(self._columns.dtype) for part in (self.weights, self.bias))
        sides.record(self._columns, *planes, first, self._by_plane, self._by_row)

    def add_cell(self, rank: int, place: int | None = None) -> int:
        """Add a cell without links, which always fires; `place` is a dropped cell's number."""
        if not (self.ranks == _GONE).any():
            more = len(self.ranks) // 8 + 1
            self.links = np.pad(self.links, [(0, more), (0, 0)])
            self.ranks = np.pad(self.ranks, (0, more), constant_values=_GONE)
        cell = int(self.ranks.argmax()) if place is None else place
        self.ranks[cell] = rank
        self._count(cell, 1)
        return cell

    def drop_cell(self, cell: int) -> None:
        self._count(cell, -1)
        self.links[cell], self.ranks[cell] = 0, _GONE

    def link(self, cell: int, changes: dict[int, int]) -> None:
        """Set the cell's link to each of these planes: +1, -1, or 0 for none."""
        self._count(cell, -1)
        self.links[cell, list(changes)] = list(changes.values())
        self._count(cell, 1)

    def _count(self, cell: int, step: int) -> None:
        own, foes = self.inside(cell)
        self.held[own] += step
        self.blocked[foes] += step
        self.uses[self.planes(cell)] += step

    def near(self, cell: int, beside: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """As `sides.near`, among the rows that the cell matters to."""
        if (rank := int(self.ranks[cell])) not in self._concerned:
            wanted = np.zeros(self._by_row.shape[1], dtype=bool)
            wanted[: len(self.held)] = self.row_ranks >= rank
            self._concerned[rank] = np.packbits(wanted, bitorder="little").view("<i8")
        return sides.near(self._by_plane, self.links[cell], self._concerned[rank], beside)

    def inside(self, cell: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of its class that the cell holds, and its *foes*: those of later classes."""
        rows = self.near(cell)[0]
        own = self.row_ranks[rows] == self.ranks[cell]
        return rows[own], rows[~own]

    def side_counts(self, rows: np.ndarray) -> np.ndarray:
        """How many of the rows are on the +1 and on the -1 side of each plane, (2, planes)."""
        return self._side_sums(rows, np.ones(len(rows)), np.zeros(len(rows), np.int64), 1)[0]

    def _side_sums(
        self, rows: np.ndarray, values: np.ndarray, groups: np.ndarray, n: int
    ) -> np.ndarray:
        on = np.zeros((n, self.links.shape[1]), np.float32)
        sides.add_up(self._by_row, rows, groups, values.astype(np.float32), on)
        on = on[:, : len(self.bias)]
        return np.stack([on, np.bincount(groups, values, n)[:, None] - on], axis=1)

    def stakes(self, cell: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows in or beside the cell that it decides, their groups, and what firing gains."""
        state = self.row_ranks, self.held, self.blocked, self.importance
        return sides.decided(*self.near(cell, beside=True), int(self.ranks[cell]), *state)

    def survey(self, cell: int) -> Survey:
        planes = self.planes(cell)
        rows, groups, values = self.stakes(cell)
        totals = np.bincount(groups, values, 1 + len(planes))
        kept = self._side_sums(rows, values, groups, len(totals))
        kept[1:] += kept[0]
        kept[:, :, planes] = -np.inf
        return Survey(planes, totals[0], totals[1:], kept - totals[0])
