"""The search for a shape: best-first steps on short trainings, then successive halving.

Effort is counted in steps, each weighed by the size of its arrays, so a seed fixes the result.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voronet.integer.batches import Batches
from voronet.integer.ensemble import taught_by_ensemble
from voronet.integer.inputs import Bulk, find_bulk, without_far_tails
from voronet.integer.selection import RowResults, validate
from voronet.integer.shapes import TAILS, Shape, ShapeSpace
from voronet.integer.starts import start
from voronet.integer.student import Student
from voronet.integer.teaching import with_real_share
from voronet.integer.training import Outcome, Proceed, train
from voronet.support.arrays import LabelledRows

_TRIALS = 28
_ENSEMBLE = 5
_SEMIFINALISTS, _LONGER = 4, 3  # how many go on, and how many times longer they then train
_FINALISTS, _LONGEST = 2, 9
_FIRST_STEPS = (160, 1500)  # fewest and most; between them, one for every few rows
_ROWS_A_STEP = 3
_FIRST_WORK = 3200  # the most for one short training, in steps of the smallest model
_FIXED_COST = 12_000  # of a step, in what one more coordinate of one prototype costs


class Attempt(NamedTuple):
    """A trained candidate."""

    outcome: Outcome
    length: int  # of its last training, in short trainings
    on_rival: bool  # whether it trained on the second kind of batches
    results: RowResults

    @property
    def shape(self) -> Shape:
        return self.outcome.student.shape

    @property
    def brier(self) -> float:
        return float(self.results.brier.mean())


@dataclass
class ShapeSearch:
    """Trains candidates on `batches`, and validates them on `held`."""

    space: ShapeSpace
    batches: Batches
    held: LabelledRows
    effort: float
    rng: np.random.Generator
    proceed: Proceed
    attempts: list[Attempt] = field(default_factory=list)
    _ensemble: list[Attempt] = field(default_factory=list)
    _bulks: dict[float | None, Bulk] = field(default_factory=dict)

    def run(self) -> Attempt:
        """The best candidate. Every one that was tried is left in `attempts`."""
        self._explore()
        leaders = _ranked(self.attempts)
        self._ensemble = leaders[:_ENSEMBLE]
        rivals = [self.batches]
        if self.proceed(0):
            rivals.append(self._rival(self.batches, (member.outcome for member in self._ensemble)))
        # A short training's luck fades in a longer one, so only the longer ones can win.
        heats = [self._prolong(leaders[:_SEMIFINALISTS], _LONGER, batches) for batches in rivals]
        if not all(heats):  # time is up
            return _ranked(self.attempts)[0]
        better = int(np.argmin([np.mean([attempt.brier for attempt in heat]) for heat in heats]))
        finalists = _ranked(heats[better])[:_FINALISTS]
        return _ranked(finalists + self._prolong(finalists, _LONGEST, rivals[better]))[0]

    def retrain(self, best: Attempt, batches: Batches, proceed: Proceed) -> Outcome:
        """Train `best` further on other `batches`, in the way that made it the best."""

        def further(attempt: Attempt, length: int, on: Batches) -> Outcome:
            steps = self._steps(attempt.shape, length)
            focused = on.focused(attempt.outcome.probabilities)
            return train(attempt.outcome.student, focused, steps, self.rng, proceed)

        members = (further(member, 1, batches) for member in self._ensemble)
        chosen = self._rival(batches, members) if best.on_rival else batches
        return further(best, best.length + 1, chosen)

    def _rival(self, batches: Batches, members: Iterable[Outcome]) -> Batches:
        """The second kind of batches: taught by the search's own ensemble, or with more real rows.

        A teacher has often learnt the real rows by heart. That helps unless their labels are noisy.
        """
        if batches.taught is None:
            return taught_by_ensemble(list(members), batches, self.rng)
        return batches._replace(taught=with_real_share(batches.taught, len(batches.rows)))

    def _explore(self) -> None:
        trials = max(4, round(_TRIALS * min(self.effort, 1) ** 0.5))
        waiting = self.space.first()
        while len(self.attempts) < trials and (not self.attempts or self.proceed(0)):
            shape = waiting.pop(0) if waiting else self._next_shape()
            if shape is None:
                return
            student = start(shape, self.batches, self._bulk(shape.tail), self.rng)
            self._attempt(student, 1, self.batches)

    def _prolong(self, attempts: list[Attempt], length: int, batches: Batches) -> list[Attempt]:
        outcomes = (attempt.outcome for attempt in attempts if self.proceed(0))
        return [
            self._attempt(outcome.student, length, batches.focused(outcome.probabilities))
            for outcome in outcomes
        ]

    def _steps(self, shape: Shape, length: int) -> int:
        """The steps of a training that is `length` times as long as the first."""
        width = self.space.features
        axes = shape.axes or width
        by_point = shape.n_prototypes * (40 + axes + self.batches.n_classes)
        weight = 1 + (by_point + width * (60 + axes)) / _FIXED_COST
        wanted = np.clip(len(self.batches.rows) / _ROWS_A_STEP, *_FIRST_STEPS)
        return max(32, round(self.effort * length * min(wanted, _FIRST_WORK / weight)))

    def _next_shape(self) -> Shape | None:
        """An untried neighbour of the best shape that has one."""
        tried = {attempt.shape for attempt in self.attempts}
        nearby = (
            step for best in _ranked(self.attempts) for step in self.space.neighbours(best.shape)
        )
        return next((shape for shape in nearby if shape not in tried), None)

    def _bulk(self, tail: float | None) -> Bulk:
        if tail not in self._bulks:
            rows = self.batches.rows
            bulk = find_bulk(rows, tail or TAILS[1])
            # The other shapes keep the tails, in case the classes differ there.
            self._bulks[tail] = without_far_tails(rows, bulk) if tail == TAILS[-1] else bulk
        return self._bulks[tail]

    def _attempt(self, student: Student, length: int, batches: Batches) -> Attempt:
        steps = self._steps(student.shape, length)
        outcome = train(student, batches, steps, self.rng, self.proceed)
        results = validate(outcome, self.held, batches.n_classes)
        on_rival = batches.taught is not self.batches.taught
        self.attempts.append(Attempt(outcome, length, on_rival, results))
        return self.attempts[-1]


def _ranked(attempts: list[Attempt]) -> list[Attempt]:
    return sorted(attempts, key=lambda attempt: attempt.brier)
