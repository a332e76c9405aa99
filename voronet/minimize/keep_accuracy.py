"""Networks of falling size that stay as accurate as they can, judged on rows kept apart."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.minimize import checking, distilling
from voronet.minimize.draft import OBJECTIVES, Draft, Rows
from voronet.minimize.job import Job, Table

_UNITS = OBJECTIVES["units"]
_KEPT_A_ROUND, _KEPT_WHEN_FAR = 0.88, 0.7
_MOST_PROTOTYPES = 600  # or 2 a class
_FRONTIER_STEP = 1.5  # between the sizes that are polished
_CLEARLY = 2.0  # standard errors


class Entry(NamedTuple):
    """A network, and which of the judging rows it gets right."""

    network: Network
    right: np.ndarray
    draft: Draft | None = None
    fit: float = 0.0  # its share of the pool, once polished

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())


class Descent:
    """Restarts that shrink side by side. Every network met on the way is in `entries`."""

    def __init__(self, job: Job, judge: Table, given_right: np.ndarray) -> None:
        """`given_right` marks the judging rows that the source's own network is credited with."""
        self.job, self.judge, self.rounds = job, judge, job.rounds
        self.entries: list[Entry] = []
        self.drafts: list[Draft] = []
        commonest = np.array([np.bincount(job.table.codes).argmax()])
        self.add(job.whole.network(Draft.empty(job.blank.n_features, commonest), job.blank))
        if job.given is not None:
            self.entries.append(Entry(job.given, given_right))

    @cached_property
    def pool(self) -> Rows:
        return self.job.pool()

    def add(self, network: Network, draft: Draft | None = None, fit: float = 0.0) -> Entry:
        right = checking.surely_right(network, *self.judge)
        self.entries.append(Entry(network, right, draft, fit))
        return self.entries[-1]

    def _enter(self, name: str, results: list[tuple[Draft, float]]) -> list[Entry]:
        job = self.job
        networks = (checking.shortened(job.frame.network(d, job.blank)) for d, _ in results)
        entries = [self.add(net, *result) for net, result in zip(networks, results, strict=True)]
        leader = max(entries, key=lambda entry: entry.accuracy)
        job.log(name, leader.network, leader.accuracy)
        return entries

    def start(self, prototypes: int, restarts: int) -> list[Entry]:
        job, n = self.job, len(self.job.table.codes)
        prototypes = max(min(prototypes, n // 4, _MOST_PROTOTYPES), 2 * job.n_classes)
        real = job.working(job.frame).narrow()
        starts = [(real, self.pool, prototypes, restart) for restart in range(restarts)]
        self.drafts = self.rounds.each(distilling.start, starts)
        return self._enter("prototypes", [(draft, 0) for draft in self.drafts])

    def lessen(self, units: float = 0, pace: float = _KEPT_A_ROUND) -> list[Entry]:
        """One round. Above `units`, if given, that is what counts, and no step goes past it."""
        jobs = []
        for draft in self.drafts:
            prices = _UNITS if units else self.job.prices
            size = int(draft.size(prices))
            goal = max(units, int(size * (_KEPT_WHEN_FAR if 0 < 2.5 * units < size else pace)))
            jobs.append(
                (draft, self.pool, prices, (units if self.rounds.stopped() else goal) + 0.5)
            )
        self.drafts = self.rounds.each(distilling.lessen, jobs)
        return self._enter("shrink and retrain", [(draft, 0) for draft in self.drafts])

    def lessen_until(self, done: Callable[[list[Entry]], bool], pace: float) -> None:
        while any(len(draft.bias) for draft in self.drafts) and not self.rounds.stopped():
            far = min(len(draft.bias) / max(len(draft.ranks), 1) for draft in self.drafts) > 3
            if done(self.lessen(pace=min(pace, _KEPT_WHEN_FAR) if far else pace)):
                return

    def polish(self, entries: list[Entry]) -> list[Entry]:
        jobs = [(e.draft, self.pool, self.job.prices) for e in entries if e.draft is not None]
        if not jobs or self.rounds.stopped():
            return []
        return self._enter("polish", self.rounds.each(distilling.polish, jobs))

    def usual_prototypes(self) -> int:
        return max(2 * int(np.sqrt(len(self.job.table.codes))), 10 * self.job.n_classes)

    def usual_restarts(self) -> int:
        """More for a small table, where they are cheap and chance counts for more."""
        return 6 if self.job.table.rows.size < 5000 else 2

    def by_size(self) -> list[Entry]:
        return sorted(self.entries, key=lambda e: (self.job.size(e.network), -e.accuracy))


def _clearly_better(entry: Entry, than: Entry) -> bool:
    """McNemar's test: by more than chance would give among the rows where they differ."""
    wins, losses = np.sum(entry.right & ~than.right), np.sum(than.right & ~entry.right)
    return bool(wins - losses > _CLEARLY * np.sqrt(wins + losses))


def most_accurate(descent: Descent, max_units: int) -> Entry:
    """The best network of at most `max_units`.

    The judging rows are few, so the pool chooses among networks of full size, and another takes
    their place only if it is clearly better.
    """
    job = descent.job
    most = max_units if job.given is None else min(max_units, job.given.n_units)
    with job.rounds.stage("Minimising"):
        if most >= 2 and job.n_classes > 1:
            entries = descent.start(most, restarts=8 if most <= 100 else 4 if most <= 500 else 2)
            while max(entry.network.n_units for entry in entries) > most:
                entries = descent.lessen(units=most)
            if polished := descent.polish(entries):
                best = max(polished, key=lambda entry: entry.fit)
                descent.drafts = [best.draft] if best.draft is not None else []
                descent.lessen_until(lambda now: _clearly_better(best, now[0]), _KEPT_WHEN_FAR)
    if job.rounds.cut_short and descent.drafts and descent.drafts[0].size(_UNITS) > most + 0.5:
        descent.lessen(units=most)
    largest = np.inf if job.given is None else job.size(job.given)
    allowed = [
        entry
        for entry in descent.by_size()
        if entry.network.n_units <= most and job.size(entry.network) <= largest
    ]
    best = max(allowed, key=lambda entry: (entry.fit, entry.accuracy))
    rivals = [entry for entry in allowed if _clearly_better(entry, best)]
    return max(rivals, key=lambda entry: entry.accuracy, default=best)


def smallest(descent: Descent, goal: float, max_units: int | None) -> Entry:
    """The smallest network whose accuracy reaches `goal`."""
    job = descent.job

    def within() -> list[Entry]:
        return [e for e in descent.by_size() if max_units is None or e.network.n_units <= max_units]

    def passing() -> list[Entry]:
        return [e for e in within() if e.accuracy >= goal - 1e-12]

    def hopeless(entries: list[Entry]) -> bool:
        chance = 1 / np.sqrt(len(descent.judge.codes)) / 2
        return bool(max(e.accuracy for e in entries) < goal - 0.01 - chance)

    with job.rounds.stage("Minimising"):
        for scale in (1, 3):
            if job.n_classes == 1 or any(not e.network.n_units for e in passing()):
                break
            descent.start(scale * descent.usual_prototypes(), descent.usual_restarts())
            descent.lessen_until(hopeless, _KEPT_A_ROUND)
            size = job.size(passing()[0].network) if passing() else np.inf
            smaller = [e for e in descent.entries if not e.fit and job.size(e.network) < size - 0.5]
            descent.polish(sorted(smaller, key=lambda entry: -entry.accuracy)[:4])
            # Many classes start with all the prototypes that there may be, and at great cost.
            if passing() or job.rounds.stopped() or 2 * job.n_classes >= _MOST_PROTOTYPES:
                break
    if not passing() and not job.rounds.stopped() and (exact := job.exact()) is not None:
        descent.add(exact)
    if not passing():
        best = max(within(), key=lambda entry: entry.accuracy)
        limit = "" if max_units is None else f"within max_units={max_units} "
        cure = "allow more time" if job.rounds.cut_short else "raise tolerance"
        raise ValueError(
            f"no network {limit}reached an accuracy of {goal:.4f}; the best has "
            f"{best.accuracy:.4f} with {best.network.n_units} units; {cure}"
        )
    return passing()[0]


def frontier(descent: Descent) -> list[Entry]:
    """Networks of several sizes, each more accurate than all smaller ones."""
    job = descent.job
    with job.rounds.stage("Minimising"):
        if job.n_classes > 1:
            descent.start(descent.usual_prototypes(), descent.usual_restarts())
            descent.lessen_until(lambda _: False, _KEPT_A_ROUND)
            descent.polish(_thinned(job, descent.by_size()))
    return _thinned(job, descent.by_size())


def _thinned(job: Job, entries: list[Entry]) -> list[Entry]:
    """The most accurate in each band of size, if it beats all smaller ones."""
    kept: dict[int, Entry] = {}
    record = -1.0
    for entry in entries:
        if entry.accuracy > record:
            record = entry.accuracy
            kept[int(np.log(1 + job.size(entry.network)) / np.log(_FRONTIER_STEP))] = entry
    return list(kept.values())
