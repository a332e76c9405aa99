"""What a search is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.minimize.settings import SearchSettings
from voronet.minimize.state.conversion import to_network
from voronet.minimize.state.frames import projected_frame, scaling_frame
from voronet.minimize.state.working import Costs, WorkingNetwork
from voronet.minimize.teacher import Teacher
from voronet.support.arrays import LabelledRows


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that a result may learn from, their teacher, and what counts as small."""

    table: LabelledRows  # the user's, as float64
    teacher: Teacher
    costs: Costs
    settings: SearchSettings

    @cached_property
    def scaling(self) -> Embedding:
        """Working coordinates that keep every feature."""
        return scaling_frame(self.table.rows)

    @cached_property
    def frame(self) -> Embedding:
        """Those that the search works in: `scaling` itself, unless the rows are wide."""
        return projected_frame(self.scaling, self.table.rows)

    @cached_property
    def n_classes(self) -> int:
        return len(np.unique(self.table.codes))

    def network(self, working: WorkingNetwork, frame: Embedding | None = None) -> Network:
        return to_network(working, frame or self.frame, self.teacher)

    def size(self, network: Network) -> float:
        return float(np.dot(self.costs, (network.n_planes, network.n_cells, network.n_links)))
