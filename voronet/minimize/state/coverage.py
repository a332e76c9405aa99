"""Incremental coverage of rows by a working network's cells, so that a move is cheap to price."""

from typing import NamedTuple

import numpy as np

from voronet.minimize.state import bits
from voronet.minimize.state.working import Costs, WorkingNetwork
from voronet.support.arrays import LabelledRows
from voronet.support.cancellation import checkpoint

_DROPPED = np.iinfo(np.int32).max  # the priority of a dropped cell: it matters to no row


class MoveGains(NamedTuple):
    """What each single change to a cell would gain, in weighted rows."""

    planes: np.ndarray  # (links,): those that it links to
    worth: float  # of the cell as it is
    dropping: np.ndarray  # (links,)
    adding: np.ndarray  # (1 + links, 2, planes): a +1 or -1 link, alone or in place of each link


class Coverage:
    """Counts, for each row, the cells of its own class and of earlier ones that fire.

    A cell's *positives* are the rows of its class, and its *negatives* those of later classes.
    """

    def __init__(
        self, network: WorkingNetwork, table: LabelledRows, row_weights: np.ndarray | None = None
    ) -> None:
        n, d = table.rows.shape
        words = -(-n // 64)
        self.rows = table.rows
        self.order = network.order
        self.row_priorities = network.priorities_of(table.codes)
        self.row_weights = np.ones(n) if row_weights is None else row_weights
        padded = np.zeros((words * 64, d), table.rows.dtype)
        padded[:n] = table.rows
        self._columns = padded.reshape(words, 64, d).transpose(0, 2, 1).copy()
        self._concerned: dict[int, np.ndarray] = {}
        self._by_plane = np.zeros((0, words), np.int64)
        self._by_row = np.zeros((0, words * 64), np.int64)

        self.weights = np.zeros((0, d))
        self.bias = np.zeros(0)
        self.fan_out = np.zeros(0, np.int64)  # each plane's links
        self.links = np.zeros((network.n_cells, 0), np.int8)  # with room to grow into
        self.priorities = network.priorities.copy()
        self.add_planes(network.weights, network.bias)
        self.links[:, : len(self.bias)] = network.links

        self.own_cover = (self.row_priorities == len(self.order) - 1).astype(np.int32)
        self.earlier_cover = np.zeros(n, np.int32)
        for cell in range(network.n_cells):
            self._count(cell, 1)

    def network(self) -> WorkingNetwork:
        links = self.links[:, : len(self.bias)]
        network = WorkingNetwork(self.weights, self.bias, links, self.priorities, self.order)
        return network.compacted(self.cells())

    def cells(self) -> np.ndarray:
        return np.flatnonzero(self.priorities != _DROPPED)

    def cells_of(self, priority: int) -> list[int]:
        return np.flatnonzero(self.priorities == priority).tolist()

    def users(self, plane: int) -> list[int]:
        return np.flatnonzero(self.links[:, plane]).tolist()

    def planes(self, cell: int) -> np.ndarray:
        return np.flatnonzero(self.links[cell])

    def lengths(self, planes: np.ndarray) -> np.ndarray:
        """What these planes' sums are divided by to give distances."""
        return np.linalg.norm(self.weights[planes], axis=1) + 1e-200

    def size(self, costs: Costs) -> float:
        counts = np.count_nonzero(self.fan_out), len(self.cells()), self.fan_out.sum()
        return float(np.dot(costs, np.array(counts)))

    def right(self) -> np.ndarray:
        return (self.own_cover > 0) & (self.earlier_cover == 0)

    def add_planes(self, weights: np.ndarray, bias: np.ndarray) -> int:
        """Add planes that no cell links to yet, and return the number of the first."""
        first = len(self.bias)
        self.weights = np.vstack([self.weights, weights])
        self.bias = np.append(self.bias, bias)
        self.fan_out = np.append(self.fan_out, np.zeros(len(bias), np.int64))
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
        bits.record(self._columns, *planes, first, self._by_plane, self._by_row)

    def add_cell(self, priority: int, place: int | None = None) -> int:
        """Add a cell without links, which always fires; `place` is a dropped cell's number."""
        if not (self.priorities == _DROPPED).any():
            more = len(self.priorities) // 8 + 1
            self.links = np.pad(self.links, [(0, more), (0, 0)])
            self.priorities = np.pad(self.priorities, (0, more), constant_values=_DROPPED)
        cell = int(self.priorities.argmax()) if place is None else place
        self.priorities[cell] = priority
        self._count(cell, 1)
        return cell

    def drop_cell(self, cell: int) -> None:
        self._count(cell, -1)
        self.links[cell] = 0
        self.priorities[cell] = _DROPPED

    def link(self, cell: int, changes: dict[int, int]) -> None:
        """Set the cell's link to each of these planes: +1, -1, or 0 for none."""
        self._count(cell, -1)
        self.links[cell, list(changes)] = list(changes.values())
        self._count(cell, 1)

    def _count(self, cell: int, step: int) -> None:
        positives, negatives = self.inside(cell)
        self.own_cover[positives] += step
        self.earlier_cover[negatives] += step
        self.fan_out[self.planes(cell)] += step

    def near(self, cell: int, beside: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """As `bits.near`, among the cell's positives and negatives."""
        checkpoint()  # every pass comes here for each of its moves
        priority = int(self.priorities[cell])
        if priority not in self._concerned:
            wanted = np.zeros(self._by_row.shape[1], dtype=bool)
            wanted[: len(self.rows)] = self.row_priorities >= priority
            self._concerned[priority] = np.packbits(wanted, bitorder="little").view("<i8")
        return bits.near(self._by_plane, self.links[cell], self._concerned[priority], beside)

    def inside(self, cell: int) -> tuple[np.ndarray, np.ndarray]:
        """The positives and the negatives that the cell covers."""
        rows = self.near(cell)[0]
        own = self.row_priorities[rows] == self.priorities[cell]
        return rows[own], rows[~own]

    def side_counts(self, rows: np.ndarray) -> np.ndarray:
        """How many of the rows are on the +1 and on the -1 side of each plane, (2, planes)."""
        return self._side_sums(rows, np.ones(len(rows)), np.zeros(len(rows), np.int64), 1)[0]

    def _side_sums(
        self, rows: np.ndarray, values: np.ndarray, groups: np.ndarray, n: int
    ) -> np.ndarray:
        on = np.zeros((n, self.links.shape[1]), np.float32)
        bits.add_up(self._by_row, rows, groups, values.astype(np.float32), on)
        on = on[:, : len(self.bias)]
        return np.stack([on, np.bincount(groups, values, n)[:, None] - on], axis=1)

    def critical_rows(self, cell: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows in or beside the cell that it decides, their groups, and what firing gains."""
        state = self.row_priorities, self.own_cover, self.earlier_cover, self.row_weights
        return bits.critical(*self.near(cell, beside=True), int(self.priorities[cell]), *state)

    def move_gains(self, cell: int) -> MoveGains:
        planes = self.planes(cell)
        rows, groups, values = self.critical_rows(cell)
        totals = np.bincount(groups, values, 1 + len(planes))
        kept = self._side_sums(rows, values, groups, len(totals))
        kept[1:] += kept[0]
        kept[:, :, planes] = -np.inf
        return MoveGains(planes, totals[0], totals[1:], kept - totals[0])
