"""Quantisation-aware training: Adam on a cosine schedule, ending on the exact integer steps."""

from collections.abc import Callable
from copy import deepcopy
from math import cos, pi, sqrt
from typing import NamedTuple

import numpy as np

from voronet.core.labels import one_hot
from voronet.integer import loss
from voronet.integer.batches import Batches, SoftRows
from voronet.integer.freezing import Steps, freeze
from voronet.integer.student import Arrays, Student
from voronet.support.adam import Adam
from voronet.support.arrays import chunks

BATCH = 192
_BATCHES_A_DRAW = 16
_FREE_SHARE = 0.8  # of the steps; in the rest only the prototypes move
_GRID_RATE = 0.02  # of half a grid's range, in a short training
_SHORT = 1500  # steps; a longer training takes smaller ones, by the root of its length
_SCALE_RATE = 0.01
_MOST_LOG_GAIN = 3.0  # so that the gains of all features still fit int16
# The pull of each real value to its rounded one, which stops it from flipping between two at
# random as training ends (Nagel et al. 2022).
_DAMPENING = 0.1

# Told how many steps were just taken, it says whether there is time for more.
Proceed = Callable[[int], bool]


class Outcome(NamedTuple):
    """A student that can be trained further, and the integer model that it ended as."""

    student: Student
    steps: Steps
    points: np.ndarray
    sharpness: float

    def probabilities(self, rows: np.ndarray, n_classes: int) -> np.ndarray:
        """What it was trained to give (rows, classes) for these inputs."""
        members = one_hot(self.student.codes, n_classes)
        shares = np.empty((len(rows), n_classes), np.float32)
        for part in chunks(len(rows), len(members) + rows.shape[1]):
            z = self.steps.coordinates(rows[part])
            shares[part] = loss.assign(z, self.points, members, self.sharpness).probabilities.T
        return shares


def train(
    student: Student, batches: Batches, n_steps: int, rng: np.random.Generator, proceed: Proceed
) -> Outcome:
    """Train a copy of `student`."""
    student = deepcopy(student)
    members = one_hot(student.codes, batches.n_classes)
    descent = _Descent(student, n_steps)

    def run(learner: Student, until: float, gradients: Callable[[SoftRows], Arrays]) -> None:
        while descent.done < until and proceed(_BATCHES_A_DRAW):
            rows, shares = batches.draw(BATCH * _BATCHES_A_DRAW, student.shape.jitter, rng)
            for at in range(0, len(rows), BATCH):
                batch = SoftRows(rows[at : at + BATCH], shares[at : at + BATCH])
                descent.step(learner, gradients(batch))

    run(student, _FREE_SHARE, lambda batch: student.gradients(*batch, members))
    steps = freeze(student)
    last = _moved_onto(steps, student, batches.draw(BATCH, 0.0, rng).rows)

    def by_prototypes(batch: SoftRows) -> Arrays:
        z = steps.coordinates(batch.rows)
        gradient = loss.gradient(z, last.points, members, last.sharpness, batch.shares)
        return {"prototypes": gradient.prototypes, "log_sharpness": gradient.log_sharpness}

    run(last, 1.0, by_prototypes)
    return Outcome(student, steps, last.points, last.sharpness)


def _moved_onto(steps: Steps, student: Student, rows: np.ndarray) -> Student:
    """A copy whose prototypes follow what freezing did to the coordinates' origin and scale."""
    before = student.coordinates(rows)
    after = steps.coordinates(rows)
    spread = before.std(axis=0).sum()
    ratio = after.std(axis=0).sum() / spread if spread else 1
    moved = deepcopy(student)
    centred = student.learnt["prototypes"] - before.mean(axis=0)
    moved.learnt["prototypes"] = centred * ratio + after.mean(axis=0)
    return moved


class _Descent:
    """The optimiser's state, and how far along the schedule it is."""

    def __init__(self, student: Student, n_steps: int) -> None:
        half = 2 ** (student.shape.bits - 1)
        weight_half = 2 ** (student.shape.weight_bits - 1)
        grid_rate = _GRID_RATE * min(1, sqrt(_SHORT / n_steps))
        self.done = 0.0
        self._stride = 1 / n_steps
        self._adams = {name: Adam(values) for name, values in student.learnt.items()}
        self._halves = {"prototypes": half, "weights": weight_half}
        self._rates = {
            "prototypes": grid_rate * half,
            # The steps of many weights add up in one coordinate.
            "weights": grid_rate * weight_half * min(1, 4 / sqrt(len(student.centre))),
            "bias": _SCALE_RATE * half,
            "log_sharpness": _SCALE_RATE,
            "log_gain": _SCALE_RATE,
            "log_scale": _SCALE_RATE / 3,
            "move": _SCALE_RATE / 3,
        }

    def step(self, student: Student, gradients: Arrays) -> None:
        pace = (1 + cos(pi * min(self.done, 1))) / 2
        for name, gradient in gradients.items():
            values = student.learnt[name]
            direction = self._adams[name].direction(gradient)
            half = self._halves.get(name)
            if half:
                direction += _DAMPENING * self.done**2 * (values - np.rint(values))
            values -= pace * self._rates[name] * direction
            if half:
                values.clip(-half - 0.49, half - 0.51, out=values)
            if name == "log_gain":
                values.clip(-_MOST_LOG_GAIN, _MOST_LOG_GAIN, out=values)
        self.done += self._stride
