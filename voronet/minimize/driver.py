"""From a request to a minimised network, what it may claim, and its report."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import digest, distinct_points
from voronet.core.provenance import Estimate, Keeps, Provenance
from voronet.minimize import checking, keep_accuracy, passes, separation
from voronet.minimize.draft import OBJECTIVES
from voronet.minimize.job import Job, Table
from voronet.minimize.keep_accuracy import Descent, Entry
from voronet.minimize.keep_training import keep_training
from voronet.minimize.report import Report
from voronet.minimize.rounds import Rounds
from voronet.minimize.source import Source, among, held_out
from voronet.search.batches import count_workers
from voronet.support.parameters import require_choice, require_count, require_non_negative

_TOLERANCE = 0.01
_CHANCE = 1.5  # over the root of the rows: three standard errors of an accuracy, at least
_LEFT_OUT = 0.1  # half as many rows do where they only measure a result and need not pass it


class Outcome(NamedTuple):
    network: Network
    claim: Provenance
    report: Report


class Minimiser:
    """Takes the options that `Model.minimize` and `Model.frontier` share."""

    def __init__(
        self,
        source: Source,
        data: tuple[Any, Any],
        objective: str,
        validation: Any,
        random_state: Any,
        n_jobs: int | None,
        time_limit: float | None,
    ) -> None:
        require_choice("objective", objective, OBJECTIVES)
        if validation is not None and not (
            isinstance(validation, tuple | list) and len(validation) == 2
        ):
            raise ValueError("validation must be a pair (X, y)")
        if time_limit is not None:
            require_non_negative("time_limit", time_limit)
        count_workers(n_jobs)
        self.rounds, self.prices = Rounds(random_state, n_jobs, time_limit), OBJECTIVES[objective]
        self.source, self.table = source, passes.as_table(source.data, *data)
        self.validation = validation and passes.as_table(source.data, *validation)

    def _job(self, source: Source, table: Table) -> Job:
        parts = source.teacher(), source.blank(), self.source.network, source.modest_network
        return Job(table, *parts, self.prices, self.rounds)

    def minimize(
        self, keep: str, tolerance: float | None, max_units: int | None, chain: Sequence[Any] | None
    ) -> Outcome:
        require_choice("keep", keep, ("training", "accuracy"))
        if tolerance is not None:
            require_non_negative("tolerance", tolerance, most=1)
        if max_units is not None:
            require_count("max_units", max_units, least=0)
        steps = None if chain is None else passes.resolve(chain)
        if keep == "training" and (tolerance is not None or self.validation):
            raise ValueError("tolerance and validation are for keep='accuracy'")
        if tolerance is None and max_units is None:
            tolerance = _TOLERANCE
        with self.rounds.interruptible():
            if keep == "training":
                outcome = self._training(steps)
            else:
                outcome = self._accuracy(tolerance, max_units, steps)
        if max_units is not None and outcome.network.n_units > max_units:
            raise ValueError(
                f"the smallest network found has {outcome.network.n_units} units, over "
                f"max_units={max_units}; raise it, or ask to keep less"
            )
        if lost := outcome.report.lost_classes:
            warnings.warn(
                f"the minimised network misses most or all rows of the classes {lost}",
                stacklevel=3,
            )
        return outcome

    def _training(self, steps: passes.Chain | None) -> Outcome:
        rows, codes = self.table
        if self.source.data.dtype == np.float32:
            rows, codes = np.vstack([rows, checking.as_float32(rows)]), np.tile(codes, 2)
        given, distinct = distinct_points(*self.table), distinct_points(rows, codes)
        if distinct.conflicts > 2 * given.conflicts or not np.isfinite(rows).all():
            raise ValueError("the model's dtype, float32, cannot tell these rows apart")
        job = self._job(self.source, Table(rows[distinct.rows], distinct.codes))
        if given.conflicts:
            note = f"{given.conflicts:,} points have several labels; each keeps its majority."
            job.report.notes.append(note)
        if steps is None:
            network = keep_training(job)
        else:
            network = self._chain(job, steps, job.table, goal=1)
            job.log_bound(separation.lower_bound(*job.table), network)
        if checking.surely_right(short := checking.shortened(network), *job.table).all():
            network = short
        return self._outcome(job, network, job.table, Provenance(Keeps.TRAINING))

    def _descent(self, part: float = _LEFT_OUT) -> Descent:
        if self.validation:
            job, judge = self._job(self.source, self.table), self.validation
        else:
            apart = held_out(self.table.codes, part, self.rounds.rng)
            table, judge = self.table.take(~apart), self.table.take(apart)
            source, fair = self.source.refitted(table, judge)
            job = self._job(source, table)
            job.report.optimistic = not fair
        right = job.teacher(judge.rows) == judge.codes
        job.report.source_accuracy = float(right.mean())
        # The source's network has seen any left-out rows, so there the refitted source stands in.
        if self.validation and job.given is not None:
            right = checking.answers(job.given, judge.rows) == judge.codes
        if repeats := int(among(judge.rows, job.table.rows).sum()):
            job.report.notes.append(f"Judging rows that repeat a training row: {repeats:,}.")
            job.report.optimistic |= 2 * repeats > len(judge.codes)
        return Descent(job, judge, right)

    def _accuracy(
        self, tolerance: float | None, max_units: int | None, steps: passes.Chain | None
    ) -> Outcome:
        if steps is not None and not self.validation:
            raise ValueError("passes start from the model's own network, so give validation rows")
        descent = self._descent(_LEFT_OUT / 2 if tolerance is None else _LEFT_OUT)
        job = descent.job
        goal = 0.0 if tolerance is None else (job.report.source_accuracy or 0) - tolerance
        if steps is not None:
            entry = descent.add(self._chain(job, steps, descent.judge, goal))
        elif tolerance is None:
            entry = keep_accuracy.most_accurate(descent, max_units or 0)
        else:
            entry = keep_accuracy.smallest(descent, goal, max_units)
        return self._judged(descent, entry)

    def frontier(self) -> list[Outcome]:
        with self.rounds.interruptible():
            descent = self._descent()
            return [self._judged(descent, e) for e in keep_accuracy.frontier(descent)]

    def _chain(self, job: Job, steps: passes.Chain, judge: Table, goal: float) -> Network:
        """Run the user's passes on the source's network. One that does harm is undone."""

        def score(network: Network) -> float:
            return float(checking.surely_right(network, *judge).mean())

        network = self.source.build()
        job.log("source network", network, accuracy := score(network))
        with self.rounds.stage("Running passes"):
            for name, step in steps:
                if self.rounds.stopped():
                    break
                result = step(network, job.table.rows.copy(), network.classes[job.table.codes])
                if not isinstance(result, Network) or not (
                    np.array_equal(result.classes, network.classes)
                    and result.n_features == network.n_features
                ):
                    raise ValueError(f"pass {name} must return a Network of the same classes")
                result = replace(result, feature_names=network.feature_names, dtype=network.dtype)
                job.log(name, result, new := score(result))
                grew = job.size(result) > job.size(network) and accuracy >= goal
                if grew or new < min(accuracy, goal):
                    job.report.notes.append(f"{name} was undone: it lost rows or added size.")
                else:
                    network, accuracy = result, new
        if accuracy < goal:
            raise ValueError(
                f"after these passes the accuracy is {accuracy:.4f}, not {goal:.4f}; "
                "start with the pass 'repair'"
            )
        return network

    def _judged(self, descent: Descent, entry: Entry) -> Outcome:
        optimistic = bool(descent.job.report.optimistic)
        estimate = Estimate(entry.accuracy, len(entry.right), not self.validation, optimistic)
        claim = Provenance(Keeps.ACCURACY, estimate=estimate)
        outcome = self._outcome(descent.job, entry.network, descent.judge.take(entry.right), claim)
        if not self.validation:
            # Rows left out of many tiny classes reach only some of them, and may flatter.
            own = np.mean(checking.answers(entry.network, self.table.rows) == self.table.codes)
            if entry.accuracy - own > _CHANCE / np.sqrt(len(entry.right)):
                note = f"The left-out rows flatter this network: on all rows it scores {own:.4f}."
                outcome.report.notes.append(note)
                claim = replace(outcome.claim, estimate=replace(estimate, on_all_rows=float(own)))
                return outcome._replace(claim=claim)
        return outcome

    def _outcome(self, job: Job, network: Network, kept: Table, claim: Provenance) -> Outcome:
        """`kept` are the rows that the claim counts as right."""
        report, (rows, codes) = deepcopy(job.report), self.table
        report.cut_short = self.rounds.cut_short
        report.passes.append(
            job.step("result", network, claim.estimate.accuracy if claim.estimate else 1)
        )
        lost = checking.lost_classes(
            network, rows, codes, share=0 if claim.estimate is None else 0.5
        )
        report.lost_classes = network.classes[lost].tolist()
        narrow = checking.surely_right(network, checking.as_float32(kept.rows), kept.codes).all()
        names = tuple(map(str, report.lost_classes))
        claim = replace(claim, lost_classes=names, in_float32=bool(narrow), table=digest(rows))
        return Outcome(network, claim, report)
