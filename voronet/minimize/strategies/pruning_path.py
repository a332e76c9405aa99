"""The networks of falling size that distillation passes through, and their validation results."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import cycle
from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.minimize import checking
from voronet.minimize.folds import Fold, teacher_right
from voronet.minimize.problem import Problem
from voronet.minimize.report import Recorder
from voronet.minimize.restarts import Restarts
from voronet.minimize.state.frames import in_float32, working_rows
from voronet.minimize.state.working import OBJECTIVES, WorkingNetwork
from voronet.minimize.strategies import distillation
from voronet.minimize.strategies.decision_tree import tree_network
from voronet.minimize.strategies.rare_classes import StudentNetwork, TrainingSet
from voronet.minimize.teacher import Predict
from voronet.minimize.transfer_set import RELABELLED, make_transfer_set
from voronet.support.arrays import LabelledRows

_UNITS = OBJECTIVES["units"]


class Candidate(NamedTuple):
    """A size that was tried: a network for each fold, and their validation results."""

    network: Network  # the largest of them
    right: np.ndarray
    students: Sequence[StudentNetwork] = ()
    agreement: float | None = None  # with a given teacher

    @property
    def fidelity(self) -> float:
        return min((student.fidelity for student in self.students), default=0)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())


class Choice(NamedTuple):
    network: Network
    accuracy: float  # which allows for its having been chosen
    agreement: float | None = None  # with a given teacher, on the validation rows


class PruningPath:
    """Restarts that shrink side by side, each in every fold. `candidates` has all that they met."""

    def __init__(
        self,
        problem: Problem,
        folds: list[Fold],
        protected: np.ndarray,
        restarts: Restarts,
    ) -> None:
        self.problem = problem
        self.folds = folds
        self.teacher_right = teacher_right(folds)
        self.protected = protected
        self.restarts = restarts
        self.recorder = Recorder()
        self.settings = problem.settings.distillation
        self.candidates: list[Candidate] = []
        self.current: list[Candidate] = []  # one for each restart
        commonest = np.array([np.bincount(problem.table.codes).argmax()])
        constant = WorkingNetwork.empty(problem.teacher.n_features, commonest)
        self.add([problem.network(constant, problem.scaling)] * len(folds))
        if problem.teacher.network is not None:
            # It has seen any held-out rows, so the teacher of each fold stands in for it.
            self.candidates.append(Candidate(problem.teacher.network, self.teacher_right))

    @property
    def is_cross_validated(self) -> bool:
        """Whether the folds learn from fewer rows than the result may."""
        return self.folds[0].training is not self.problem.table

    def add(self, networks: list[Network], students: Sequence[StudentNetwork] = ()) -> Candidate:
        pairs = zip(networks, self.folds, strict=True)
        right = np.concatenate([checking.surely_right(n, *fold.validation) for n, fold in pairs])
        largest = max(networks, key=self.problem.size)
        self.candidates.append(Candidate(largest, right, students, self._agreement(networks)))
        return self.candidates[-1]

    def _agreement(self, networks: list[Network]) -> float | None:
        if not self.problem.teacher.is_given:
            return None
        pairs = zip(networks, self.folds, strict=True)
        same = [checking.answers(n, f.validation.rows) == f.teacher_answers for n, f in pairs]
        return float(np.concatenate(same).mean())

    def add_trees(self, most_units: int) -> None:
        """Decision trees, for a search that was stopped before it had a result."""
        for balanced in (False, True):
            trees = [
                tree_network(self.problem, f.training, most_units, balanced) for f in self.folds
            ]
            candidate = self.add(trees)
            self.recorder.record("decision tree", candidate.network, candidate.accuracy)

    def by_size(self) -> list[Candidate]:
        return sorted(self.candidates, key=lambda c: (self.problem.size(c.network), -c.accuracy))

    def start(self, prototypes: int, n_restarts: int) -> None:
        most = min(len(self.problem.table.codes) // 4, self.settings.most_prototypes)
        prototypes = max(min(prototypes, most), 2 * self.problem.n_classes)
        starts = [
            partial(distillation.start, data, prototypes, restart, self.settings)
            for restart, data in enumerate(self._training_sets * n_restarts)
        ]
        self.current = self._enter("prototypes", self.restarts.each(starts))

    def shrink(self, pace: float, units: int = 0) -> None:
        """One round, to `pace` of the size. If `units` are given, they count, and are the least."""
        costs = _UNITS if units else self.problem.costs
        steps = []
        for candidate in self.current:
            size = int(np.mean([student.network.size(costs) for student in candidate.students]))
            kept = self.settings.kept_when_far if 0 < 2.5 * units < size else pace
            goal = units if self.restarts.stopped() else max(units, int(size * kept))
            for student, data in zip(candidate.students, self._training_sets, strict=True):
                step = partial(distillation.shrink, student, data, costs, goal + 0.5, self.settings)
                steps.append(step)
        self.current = self._enter("shrink and retrain", self.restarts.each(steps))

    def shrink_until(self, done: Callable[[list[Candidate]], bool], pace: float) -> None:
        while not self.restarts.stopped():
            students = [student for candidate in self.current for student in candidate.students]
            if not any(s.network.n_planes and s.keeps_classes for s in students):
                return
            far = all(s.network.n_planes > 3 * max(s.network.n_cells, 1) for s in students)
            self.shrink(min(pace, self.settings.kept_when_far) if far else pace)
            if done(self.current):
                return

    def polish(self, candidates: list[Candidate]) -> list[Candidate]:
        students = [student for candidate in candidates for student in candidate.students]
        if not students or self.restarts.stopped():
            return []
        return self._enter("polish", self._polished(students, self._training_sets))

    def finish(self, candidate: Candidate) -> list[Network]:
        """The networks that a candidate stands for, best first.

        After cross-validation, the best two folds' networks are polished on all the rows.
        """
        if not (self.is_cross_validated and candidate.students):
            return [candidate.network]
        students = list(candidate.students)
        with self.restarts.stage("Training on all rows"):
            if not self.restarts.stopped():
                data = self._whole_training_set
                students.sort(key=lambda s: -distillation.fidelity(s.network, data, self.settings))
                polished = self._polished(students[:2], [data])
                students = sorted(polished, key=lambda student: -student.fidelity) + students
        return [self._network(student) for student in students]

    def _polished(
        self, students: list[StudentNetwork], sets: list[TrainingSet]
    ) -> list[StudentNetwork]:
        return self.restarts.each(
            partial(distillation.polish, student, data, self.problem.costs, self.settings)
            for student, data in zip(students, cycle(sets))
        )

    def _enter(self, name: str, students: list[StudentNetwork]) -> list[Candidate]:
        """Validate students, which come a restart at a time."""
        entered = []
        for first in range(0, len(students), len(self.folds)):
            restart = students[first : first + len(self.folds)]
            entered.append(self.add([self._network(student) for student in restart], restart))
        leader = max(entered, key=lambda candidate: candidate.accuracy)
        self.recorder.record(name, leader.network, leader.accuracy)
        return entered

    def _network(self, student: StudentNetwork) -> Network:
        return checking.shortened(self.problem.network(student.network))

    @cached_property
    def _training_sets(self) -> list[TrainingSet]:
        return [self._training_set(fold.training, fold.predict) for fold in self.folds]

    @cached_property
    def _whole_training_set(self) -> TrainingSet:
        return self._training_set(self.problem.table, self.problem.teacher.predict)

    def _training_set(self, table: LabelledRows, predict: Predict) -> TrainingSet:
        frame = self.problem.frame
        teacher = self.problem.teacher
        accuracy = 1 if teacher.is_given else float(self.teacher_right.mean())
        settings = self.problem.settings.transfer
        rng = self.restarts.rng
        transfer = make_transfer_set(table, frame, predict, teacher.snap, accuracy, settings, rng)
        if transfer.relabelled:
            self.recorder.note(RELABELLED)
        return TrainingSet(in_float32(working_rows(frame, table)), transfer.table, self.protected)
