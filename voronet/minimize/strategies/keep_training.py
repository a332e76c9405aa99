"""The smallest network that can be found with every training row right."""

from functools import partial

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.minimize import checking, separation
from voronet.minimize.passes.repairing import repair
from voronet.minimize.problem import Problem
from voronet.minimize.report import Recorder
from voronet.minimize.restarts import Restarts
from voronet.minimize.separation import Bound
from voronet.minimize.state.conversion import fits_in_memory, from_network, planes_in_frame
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.frames import in_float32, working_rows
from voronet.minimize.state.working import OBJECTIVES, WorkingNetwork
from voronet.minimize.strategies import distillation, local_search, shapes
from voronet.minimize.strategies.decision_tree import tree_network
from voronet.minimize.strategies.local_search import ChainInputs, SearchChain
from voronet.minimize.strategies.rare_classes import TrainingSet
from voronet.minimize.strategies.seeding import class_order
from voronet.minimize.transfer_set import make_transfer_set


def keep_training(
    problem: Problem, bound: Bound, restarts: Restarts, recorder: Recorder
) -> tuple[Network, Bound]:
    """The network, and the lower bound as the search may have raised it."""
    search = _Portfolio(problem, bound, restarts, recorder)
    if problem.teacher.network is not None:
        search.offer("source network", problem.teacher.network)
    with restarts.stage("Keeping every row"):
        convex = search.simple_shapes()
        if not search.is_unbeatable():
            search.run_chains(convex)
    with restarts.stage("Finishing"):
        if not search.is_unbeatable():
            search.clean_up_chains()
            search.prune_source()
            search.fewest_planes()
    if restarts.cut_short:
        search.fall_back()
    if search.best is None and restarts.cut_short:
        raise ValueError("no network that keeps every row was found in time; allow more time")
    if search.best is None:
        raise ValueError(
            "no network was found that keeps every row by a margin that rounding cannot cross; "
            "some differently labelled rows are nearly equal, so merge them or use keep='accuracy'"
        )
    return search.best, search.bound


class _Portfolio:
    """Several searches, and the best network that any has offered."""

    def __init__(
        self, problem: Problem, bound: Bound, restarts: Restarts, recorder: Recorder
    ) -> None:
        self.problem = problem
        self.bound = bound
        self.restarts = restarts
        self.recorder = recorder
        self.best: Network | None = None
        self.deepest = 2  # counting units, fewer layers come first where the classes allow them
        self.chains: list[SearchChain] = []
        self.projected = working_rows(problem.frame, problem.table)
        self.scaled = self.projected
        if problem.frame.mixes_features:
            self.scaled = working_rows(problem.scaling, problem.table)

    def offer(self, name: str, network: Network) -> None:
        """Take the network if it surely keeps every row, and is smaller or has a wider margin."""
        table, size = self.problem.table, self.problem.size
        if network.depth > self.deepest or (self.best and size(network) > size(self.best)):
            return
        if self.best and size(network) == size(self.best):
            new, old = (checking.least_margin(each, *table) for each in (network, self.best))
            if new <= old:
                return
        right = checking.surely_right(network, *table)
        self.recorder.record(name, network, right.mean())
        if right.all():
            self.best = network

    def offer_cleaned(self, name: str, working: WorkingNetwork, frame: Embedding) -> None:
        problem = self.problem
        rows = self.projected if frame.mixes_features else self.scaled
        network = problem.network(local_search.clean_up(working, rows, problem.costs), frame)
        if frame.mixes_features and not checking.surely_right(network, *problem.table).all():
            # Some rows differ only in what the projection drops.
            weights = frame.pull_back(working.weights) / problem.scaling.matrix
            self.offer_repaired(name, working._replace(weights=weights))
        else:
            self.offer(name, network)

    def offer_repaired(self, name: str, scaled: WorkingNetwork) -> None:
        coverage = Coverage(scaled, self.scaled)
        repair(coverage)
        self.offer_cleaned(name, coverage.network(), self.problem.scaling)

    def is_unbeatable(self) -> bool:
        if self.best is None:
            return False
        return not self.deepest or (not self.best.depth and self.best.n_planes <= self.bound.planes)

    def simple_shapes(self) -> list[WorkingNetwork]:
        """Try the shapes that need fewer layers, and return the convex networks."""
        problem = self.problem
        if half_spaces := shapes.half_spaces(self.scaled):
            self.offer_cleaned("half-spaces", half_spaces, problem.scaling)
        convex = []
        if problem.n_classes == 2 and not self.is_unbeatable():
            classes = np.unique(problem.table.codes)
            for order in (classes, classes[::-1]):
                if found := shapes.convex(self.projected, order, problem.costs):
                    self.offer_cleaned("convex", found, problem.frame)
                    convex.append(found)
        if self.best and problem.costs == OBJECTIVES["units"] and (convex or not self.best.depth):
            self.deepest = self.best.depth
        return convex

    def run_chains(self, convex: list[WorkingNetwork]) -> None:
        """The general search."""
        problem, restarts = self.problem, self.restarts
        settings = problem.settings.local_search
        transfer = make_transfer_set(
            problem.table,
            problem.frame,
            problem.teacher.predict,
            problem.teacher.snap,
            1,
            problem.settings.transfer,
            restarts.rng,
            settings.transfer_share,
        )
        inputs = ChainInputs(
            self.projected, transfer.table, problem.costs, settings, restarts.deadline
        )
        self._begin_chains(convex, inputs)
        self._record_leader("repair")
        work = 0.0
        for _ in range(settings.most_rounds):
            busy = [i for i, chain in enumerate(self.chains) if chain.idle < settings.patience]
            if not busy or restarts.stopped():
                break
            work += local_search.round_cost(self.chains[0].best, self.projected)
            if work > settings.most_work:
                break
            steps = [partial(local_search.advance, self.chains[i], inputs) for i in busy]
            for i, chain in zip(busy, restarts.finished(steps), strict=True):
                self.chains[i] = chain or self.chains[i]
        self._record_leader("shrink and retrain")

    def _begin_chains(self, convex: list[WorkingNetwork], inputs: ChainInputs) -> None:
        """Start from the convex networks and from prototypes."""
        problem = self.problem
        n = len(problem.table.codes)
        starts = [
            partial(local_search.begin, network, shapes.repair_convex, inputs)
            for network in convex * (3 - len(convex))
        ]
        if self.deepest == 2 or not convex:
            prototypes = max(int(np.sqrt(n)), 4 * problem.n_classes)
            data = TrainingSet(in_float32(self.projected), inputs.transfer, np.zeros(0, np.int64))
            students = self.restarts.each(
                partial(distillation.start, data, prototypes, i, problem.settings.distillation)
                for i in range(2 if n > 2000 else 4)
            )
            starts += [partial(local_search.begin, s.network, repair, inputs) for s in students]
            last = problem.network(students[-1].network)
            right = checking.answers(last, problem.table.rows) == problem.table.codes
            self.recorder.record("prototypes", last, right.mean())
        self.chains = [chain for chain in self.restarts.finished(starts) if chain]

    def _smallest_first(self) -> list[WorkingNetwork]:
        return sorted((c.best for c in self.chains), key=lambda n: n.size(self.problem.costs))

    def _record_leader(self, name: str) -> None:
        if self.chains:
            self.recorder.record(name, self.problem.network(self._smallest_first()[0]), 1)

    def clean_up_chains(self) -> None:
        problem = self.problem
        for working in self._smallest_first():
            if self.best is None or working.size(problem.costs) <= problem.size(self.best):
                self.offer_cleaned("merge and centre", working, problem.frame)

    def prune_source(self) -> None:
        """The teacher's network, pruned to what the rows need."""
        problem = self.problem
        is_needed = self.best is None and problem.teacher.has_modest_network
        if self.restarts.stopped() or not (problem.teacher.network or is_needed):
            return
        network = problem.teacher.exact_network()
        if self.best and problem.size(self.best) * 4 < problem.size(network):
            return
        self.offer("source network", network)
        if fits_in_memory(network, len(problem.table.codes)):
            working, codes = from_network(network, problem.scaling, problem.table)
            same_classes = len(working.order) == problem.n_classes
            if same_classes and np.array_equal(codes, problem.table.codes):
                self.offer_repaired("prune source network", working)

    def fewest_planes(self) -> None:
        """The search over planes alone, for small problems."""
        problem, best, restarts = self.problem, self.best, self.restarts
        rows, codes = problem.table
        if best is None or best.n_planes <= self.bound.planes or restarts.stopped():
            return
        by_planes = problem.costs == OBJECTIVES["planes"]
        if not (by_planes or best.n_cells == 1) or not separation.is_small(*rows.shape):
            return
        rng = np.random.default_rng(int(restarts.rng.integers(2**31)))
        if by_planes:
            goal = separation.Separation(rows, codes, rng)
        else:
            goal = separation.PolyhedralSeparation(rows, codes == best.cell_class[0], rng)
        found = separation.fewest_planes(
            goal, at_most=best.n_planes, at_least=self.bound.planes, stop=restarts.stopped
        )
        if found is None:
            return
        if found.proved and by_planes and len(found.bias) > self.bound.planes:
            self.bound = Bound(len(found.bias), "exact search")
        planes = planes_in_frame(problem.scaling, found.weights, found.bias)
        for restart in range(2):
            order = class_order(codes, restart, restarts.rng)
            working = shapes.on_planes(*planes, self.scaled, order)
            self.offer_cleaned("fewest planes", working, problem.scaling)

    def fall_back(self) -> None:
        """For a search that was cut short: the best chain as it stands, or else a tree."""
        if self.chains:
            self.offer("unfinished search", self.problem.network(self._smallest_first()[0]))
        if self.best is None:
            self.offer("decision tree", tree_network(self.problem, self.problem.table))
