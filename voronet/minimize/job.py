"""What every search shares: the rows, the source, the clock and the report."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.minimize import vicinity
from voronet.minimize.coordinates import Frame, choose_frame
from voronet.minimize.draft import Prices, Rows
from voronet.minimize.report import Report, Step
from voronet.minimize.rounds import Rounds
from voronet.minimize.separation import Bound
from voronet.minimize.vicinity import Teacher

_POOL_ROWS = (10_000, 300_000)
_POOL_A_ROW = 60
_TEACHER_WORK = 1e12  # multiplications, were the source to scan as many points as there are rows


class Table(NamedTuple):
    """The user's rows, as float64, and their class indices."""

    rows: np.ndarray
    codes: np.ndarray

    def take(self, which: np.ndarray) -> "Table":
        return Table(self.rows[which], self.codes[which])


@dataclass
class Job:
    """One call of `minimize` or `frontier`."""

    table: Table  # what the search may learn from
    teacher: Teacher
    blank: Network  # no units, but the model's classes, names and input type
    given: Network | None  # the source's own network, if it has one already
    exact: Callable[[], Network | None]  # that network, built now if it is of modest size
    prices: Prices
    rounds: Rounds
    report: Report = field(default_factory=Report)

    def __post_init__(self) -> None:
        self._logged = self.rounds.started
        self.whole = choose_frame(self.table.rows)
        self.frame = self.whole.projected(self.table.rows)
        self.n_classes = len(np.unique(self.table.codes))

    def working(self, frame: Frame) -> Rows:
        return Rows(frame.inward(self.table.rows), self.table.codes)

    def pool(self, share: float = 1.0) -> Rows:
        """Real and made-up rows to train on."""
        n, d = self.table.rows.shape
        size = np.clip(min(_POOL_A_ROW * n * share, _TEACHER_WORK / (n * d)), *_POOL_ROWS)
        teaching = self.teacher, self.report.source_accuracy or 1
        return vicinity.pool(*self.table, self.frame, *teaching, int(size), self.rounds.rng)

    def size(self, network: Network) -> float:
        return float(np.dot(self.prices, (network.n_planes, network.n_cells, network.n_links)))

    def step(self, name: str, network: Network, accuracy: float) -> Step:
        """A line of the report, for the work since the line before."""
        since, self._logged = self._logged, time.monotonic()
        sizes = network.n_planes, network.n_cells, network.n_links
        return Step(name, *sizes, float(accuracy), self._logged - since)

    def log(self, name: str, network: Network, accuracy: float) -> None:
        self.report.passes.append(self.step(name, network, accuracy))

    def log_bound(self, bound: Bound, network: Network) -> None:
        """Record the lower bound, and whether `network`, which keeps every row, meets it."""
        self.report.lower_bound, self.report.bound_reason = bound
        self.report.optimal = network.n_planes <= bound.planes
