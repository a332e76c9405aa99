"""The nearest site's class."""

from importlib import import_module

import numpy as np

from voronet.search import plain
from voronet.search.engine import Engine, Stage, bind
from voronet.search.indexes import Index, Plan, aligned
from voronet.validation import frozen

# Fewer base points than this are indexed in a moment, so it is done only when needed.
INDEXED_ROWS = 1000


def bind_index(index: Index, sites: np.ndarray, codes: np.ndarray, dtype: np.dtype) -> Stage:
    """The kernel for this kind of index, ready to run."""
    kernels = import_module(f"voronet.search.kernels.{type(index).__name__.lower()}")
    fixed = aligned(index), frozen(sites, np.float64), frozen(codes, np.int64)
    return bind(kernels.classify, fixed, dtype)


class Searcher(Engine):
    """Gives the class of the nearest of `sites` (n, d), whose class indices are `codes` (n,).

    An exact tie goes to the lowest class. The indexes are built when first needed, unless a
    `plan` that was made for the same sites is given.
    """

    def __init__(self, sites: np.ndarray, codes: np.ndarray, plan: Plan | None = None) -> None:
        super().__init__(plain_cycles=len(sites) * (4.0 * sites.shape[1] + 25))
        self.sites, self.codes, self.plan = frozen(sites, np.float64), frozen(codes, np.int64), plan

    @property
    def cycles(self) -> float:  # type: ignore[override]
        return self.plan.cycles if self.plan else self._plain_cycles

    def make_plan(self) -> Plan:
        """Choose and build the indexes, once."""
        if self.plan is None:
            from voronet.search.planner import make_plan

            self.plan = make_plan(self.sites, self.codes)
        return self.plan

    def lasting_plan(self) -> Plan | None:
        return self.make_plan() if len(self.sites) >= INDEXED_ROWS else None

    def _plain(self, rows: np.ndarray) -> np.ndarray:
        return plain.classify(self.sites, self.codes, rows)

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        plan = self.make_plan()
        self.plan = plan = plan._replace(indexes=tuple(map(aligned, plan.indexes)))
        return [bind_index(index, self.sites, self.codes, dtype) for index in plan.indexes]
