"""The nearest site's class."""

from importlib import import_module

import numpy as np

from voronet.core.validation import frozen
from voronet.search import plain
from voronet.search.engine import Engine, Stage
from voronet.search.indexes import Index, Plan, aligned

# A table of this many rows gets its kernels when it is compiled, rather than when needed.
INDEXED_ROWS = 1000
_SAVED_ROWS = 4000  # for fewer, building the index again is as quick as reading it
_TYPICAL_ROWS = 100_000


def bind_index(index: Index, sites: np.ndarray, codes: np.ndarray, dtype: np.dtype) -> Stage:
    """The kernel for this kind of index, ready to run."""
    from voronet.search.kernels.binding import bind

    kernels = import_module(f"voronet.search.kernels.{type(index).__name__.lower()}")
    fixed = index, frozen(sites, np.float64), frozen(codes, np.int64)
    return bind(kernels.classify, fixed, dtype)


class Searcher(Engine):
    """Gives the class of the nearest of `sites` (n, d), whose class indices are `codes` (n,).

    An exact tie goes to the lowest class. The indexes are built when first needed, unless a
    `plan` that was made for the same sites is given. They are tuned for rows like the sites, and
    like the `typical` ones if there are any.
    """

    def __init__(
        self,
        sites: np.ndarray,
        codes: np.ndarray,
        plan: Plan | None = None,
        typical: np.ndarray | None = None,
    ) -> None:
        super().__init__(plain_cycles=len(sites) * (4.0 * sites.shape[1] + 25))
        self.sites, self.codes, self.plan = frozen(sites, np.float64), frozen(codes, np.int64), plan
        self._lasting = (
            plan is not None or len(sites if typical is None else typical) >= _SAVED_ROWS
        )
        self._typical = (
            None if typical is None else typical[:: len(typical) // _TYPICAL_ROWS + 1].copy()
        )
        self.cycles = self._plain_cycles

    def make_plan(self) -> Plan:
        """Choose and build the indexes, once."""
        typical = self._typical
        if self.plan is None:
            from voronet.search.planner import make_plan

            self.plan, self._typical = make_plan(self.sites, self.codes, typical), None
        return self.plan

    def lasting_plan(self) -> Plan | None:
        return self.make_plan() if self._lasting else None

    def _plain(self, rows: np.ndarray) -> np.ndarray:
        return plain.classify(self.sites, self.codes, rows)

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        plan = self.make_plan()
        if not self.stages:
            self.plan = plan = plan._replace(indexes=tuple(map(aligned, plan.indexes)))
        self.cycles = plan.cycles
        return [bind_index(index, self.sites, self.codes, dtype) for index in plan.indexes]
