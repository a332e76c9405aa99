"""The oracle of an integer model: its definition in int64, with no tolerance."""

from collections.abc import Iterator

import numpy as np

from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.precision import NO_CLASS
from voronet.explanation.integer import linear_part
from voronet.verification.artefacts import Artefact
from voronet.verification.oracles import Finding, classless
from voronet.verification.report import FAULT


class IntegerOracle:
    """`class_codes` renumber the model's classes as the artefact does."""

    def __init__(self, book: IntegerCodebook, class_codes: np.ndarray, artefact: Artefact) -> None:
        self.book = book
        self.codes = class_codes[book.codes]
        self.points = 2 * book.half_step * book.prototypes.astype(np.int64)
        self.cost = (len(self.points) + book.n_features) * (self.points.shape[1] + 3.0)

    def seed_points(self) -> np.ndarray:
        return linear_part(self.book).invert(self.points.astype(np.float64))

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        valid = np.isfinite(rows).all(axis=1)
        inputs = self.book.as_input(np.nan_to_num(rows)).astype(np.int64)
        for at, answer in enumerate(answers.tolist()):
            expected = self._nearest_class(inputs[at]) if valid[at] else NO_CLASS
            if answer == expected:
                continue
            if min(answer, expected) < 0:
                yield classless(at, expected, answer)
            else:
                yield Finding(at, expected, FAULT, "the model's arithmetic gives another class")

    def _nearest_class(self, values: np.ndarray) -> int:
        book = self.book
        if book.clipping:
            values = book.clipping.apply(values)
        if book.projection:
            values = book.projection.weights @ values + book.projection.offset
        z = values >> book.shift
        # |z - p|^2 less |z|^2, which alone could pass int64.
        return int(self.codes[(self.points * (self.points - 2 * z)).sum(axis=1).argmin()])
