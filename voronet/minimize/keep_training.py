"""The smallest network that can be found with every training row right."""

import numpy as np

from voronet.core.network import Network
from voronet.minimize import checking, distilling, memorising, separation, shapes
from voronet.minimize.board import Board
from voronet.minimize.coordinates import Frame
from voronet.minimize.draft import OBJECTIVES, Draft, Rows
from voronet.minimize.job import Job
from voronet.minimize.passes import as_draft, fits
from voronet.minimize.repair import repair

_PATIENCE = 8  # rounds without a gain
_MOST_ROUNDS = 40
_WORK = 1.2e9  # see `_work`


class _Search:
    def __init__(self, job: Job) -> None:
        self.job, self.bound = job, separation.lower_bound(*job.table)
        self.best: Network | None = None
        self.deepest = 2  # counting units, fewer layers come first where the classes allow them
        self.rows = job.working(job.frame)
        self.whole = self.rows if job.frame.axes is None else job.working(job.whole)

    def offer(self, name: str, network: Network) -> None:
        """Take the network if it surely keeps every row, and is smaller or has a wider margin."""
        job, best = self.job, self.best
        if network.depth > self.deepest or (best and job.size(network) > job.size(best)):
            return
        if best and job.size(network) == job.size(best):
            new, old = (checking.least_margin(each, *job.table) for each in (network, best))
            if new <= old:
                return
        right = checking.surely_right(network, *job.table)
        job.log(name, network, right.mean())
        if right.all():
            self.best = network

    def offer_draft(self, name: str, draft: Draft | None, frame: Frame) -> None:
        if draft is None:
            return
        rows = self.whole if frame.axes is None else self.rows
        network = frame.network(memorising.settle(draft, rows, self.job.prices), self.job.blank)
        if frame.axes is not None and not checking.surely_right(network, *self.job.table).all():
            # Some rows differ only in what the projection drops.
            board = Board(draft._replace(weights=draft.weights @ frame.axes.T), self.whole)
            repair(board)
            return self.offer_draft(name, board.draft(), self.job.whole)
        return self.offer(name, network)

    def unbeatable(self) -> bool:
        if (best := self.best) is None:
            return False
        return not self.deepest or (not best.depth and best.n_planes <= self.bound.planes)

    def simple_shapes(self) -> list[Draft]:
        """Try the shapes that need fewer layers, and return the convex drafts."""
        job, drafts = self.job, []
        self.offer_draft("half-spaces", shapes.half_spaces(self.whole), job.whole)
        if job.n_classes == 2 and not self.unbeatable():
            classes = np.unique(job.table.codes)
            tries = (shapes.convex(self.rows, classes[::way], job.prices) for way in (1, -1))
            drafts = [draft for draft in tries if draft is not None]
            for draft in drafts:
                self.offer_draft("convex", draft, job.frame)
        if self.best and job.prices == OBJECTIVES["units"] and (drafts or not self.best.depth):
            self.deepest = self.best.depth
        return drafts

    def _first_walks(self, convex: list[Draft], pool: Rows) -> list[memorising.Walk]:
        """Walks from the convex drafts and from prototypes, with every row right."""
        job, rows, rounds, n = self.job, self.rows, self.job.rounds, len(self.rows.codes)
        starts = [(draft, shapes.mend_convex) for draft in convex * (3 - len(convex))]
        if self.deepest == 2 or not convex:
            size = max(int(np.sqrt(n)), 4 * job.n_classes)
            seeds = [(rows.narrow(), pool, size, i) for i in range(2 if n > 2000 else 4)]
            starts += [(draft, repair) for draft in rounds.each(distilling.start, seeds)]
            first = job.frame.network(starts[-1][0], job.blank)
            right = checking.answers(first, job.table.rows) == rows.codes
            job.log("prototypes", first, right.mean())
        jobs = [(*start, rounds.alarm, rows, pool, job.prices) for start in starts]
        return rounds.each(memorising.begin, jobs)

    def walk(self, convex: list[Draft]) -> None:
        """The general search."""
        job, rows, rounds = self.job, self.rows, self.job.rounds
        walks, pool, spent = [], job.pool(share=0.3), 0.0
        with rounds.stage("Keeping every row"):
            walks = self._first_walks(convex, pool)
            job.log("repair", self._leader(walks), 1)
            for _ in range(_MOST_ROUNDS):
                busy = [i for i, walk in enumerate(walks) if walk.idle < _PATIENCE]
                spent += _work(walks[0].best, rows)
                if rounds.stopped() or not busy or spent > _WORK:
                    break
                jobs = [(walks[i], rows, pool, job.prices) for i in busy]
                for i, walk in zip(busy, rounds.each(memorising.advance, jobs), strict=True):
                    walks[i] = walk
        if walks:
            job.log("shrink and retrain", self._leader(walks), 1)
        elif self.best is None:
            raise KeyboardInterrupt  # it ended the workers' first round, so there is no network
        for walk in sorted(walks, key=lambda walk: walk.best.size(job.prices)):
            if self.best is None or walk.best.size(job.prices) <= job.size(self.best):
                self.offer_draft("merge and centre", walk.best, job.frame)

    def _leader(self, walks: list[memorising.Walk]) -> Network:
        best = min((walk.best for walk in walks), key=lambda draft: draft.size(self.job.prices))
        return self.job.frame.network(best, self.job.blank)

    def fewest_planes(self) -> None:
        """The search over planes alone, for small problems."""
        job, best, rounds = self.job, self.best, self.job.rounds
        if best is None or best.n_planes <= self.bound.planes or rounds.stopped():
            return
        rows, codes = job.table
        one_cell = best.n_cells == 1 and job.prices != OBJECTIVES["planes"]
        with rounds.stage("Searching for fewer planes"):
            found = (separation.convex_planes if one_cell else separation.fewest_planes)(
                rows,
                codes == best.cell_class[0] if one_cell else codes,
                at_most=best.n_planes,
                at_least=self.bound.planes,
                seed=int(rounds.rng.integers(2**31)),
                stop=rounds.stopped,
            )
            if found is None:
                return
            if found.proved and not one_cell and len(found.bias) > self.bound.planes:
                self.bound = separation.Bound(len(found.bias), "exact search")
            planes = job.whole.planes_inward(found.weights, found.bias)
            for restart in range(2):
                order = distilling.class_order(codes, restart, rounds.rng)
                draft = shapes.on_planes(*planes, self.whole, order)
                self.offer_draft("fewest planes", draft, job.whole)

    def own_network(self, network: Network | None) -> None:
        """The source's network, pruned to what the rows need."""
        job = self.job
        if network is None or (self.best and job.size(self.best) * 4 < job.size(network)):
            return
        self.offer("source network", network)
        if fits(network, len(job.table.codes)) and not job.rounds.stopped():
            draft, codes = as_draft(network, job.whole, *job.table)
            if np.array_equal(codes, job.table.codes) and len(draft.order) == job.n_classes:
                board = Board(draft, self.whole)
                repair(board)
                self.offer_draft("prune source network", board.draft(), job.whole)


def _work(draft: Draft, rows: Rows) -> float:
    """What a round costs, roughly, in units of 50 ns."""
    (n, d), (planes, cells, links) = rows.points.shape, draft.counts
    return 4e5 + planes * (3e4 + 1500 * d + n * d / 200) + (cells + links) * (8e3 + n / 4)


def keep_training(job: Job) -> Network:
    search = _Search(job)
    if job.given is not None:
        search.offer("source network", job.given)
    convex = search.simple_shapes()
    if not search.unbeatable():
        search.walk(convex)
        search.own_network(job.given or (job.exact() if search.best is None else None))
        by_planes = job.prices == OBJECTIVES["planes"] or (search.best and search.best.n_cells == 1)
        if by_planes and separation.is_small(*job.table.rows.shape):
            search.fewest_planes()
    if search.best is None:
        raise ValueError(
            "no network was found that keeps every row by a margin that rounding cannot cross; "
            "some differently labelled rows are nearly equal, so merge them or use keep='accuracy'"
        )
    job.log_bound(search.bound, search.best)
    return search.best
