"""The references: slow, plain statements of each rule, sharing no code with the search engines."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import EPSILON, distinct_points
from voronet.explanation.points import map_terms
from voronet.verification.artefacts import GARBLED, NO_CLASS, Artefact
from voronet.verification.report import FAULT, ROUNDING, TIE

_BLOCK = 1 << 21  # values in a table of distances or sums
_MODEST = 2.0**20  # squared distances between half numbers below this are exact


class Finding(NamedTuple):
    at: int  # the input's place among those judged
    expected: int
    kind: str
    reason: str


class Judge(Protocol):
    cost: float  # multiplications for one input

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        """Explain each answer that is not the reference's own."""


def classless(at: int, expected: int, answer: int) -> Finding:
    """The fault where either side has no class."""
    reasons = {
        GARBLED: "the outputs label and class_index disagree",
        NO_CLASS: "a valid row must get a class",
    }
    return Finding(at, expected, FAULT, reasons.get(answer, "an invalid row must get no class"))


class NearestPoint:
    """The nearest-neighbour rule, by direct differences to every point.

    `codes` number the points' classes as the artefact does. Mapped points are taken to be as
    exact as the type `precision`.
    """

    def __init__(
        self, book: Codebook, codes: np.ndarray, artefact: Artefact, precision: str = "float64"
    ) -> None:
        self.distinct = distinct_points(book.sites, codes)
        rows, codes, _ = self.distinct
        order = np.argsort(codes, kind="stable")  # so that the first of equals is the first class
        self.book, self.sites, self.codes = book, book.sites[rows[order]], codes[order]
        self.cost = len(rows) * (self.sites.shape[1] + 3.0)
        self.epsilon = EPSILON[np.dtype(artefact.summary.dtype)]
        self.first_wins = book.is_plain and not artefact.is_network
        self.roundoff = float(np.finfo(precision).eps)

    def squares(self, sites: np.ndarray) -> Iterator[np.ndarray]:
        """For each of `sites`, its squared distance to every point."""
        step = max(1, _BLOCK // len(self.sites))
        for start in range(0, len(sites), step):
            yield from cdist(sites[start : start + step], self.sites, "sqeuclidean")

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        rows = rows.astype(np.float64)
        sites = self.book.embed(rows)
        valid = np.isfinite(sites).all(axis=1)
        for at, squares in enumerate(self.squares(sites)):
            nearest, answer = int(squares.argmin()), int(answers[at])
            expected = int(self.codes[nearest]) if valid[at] else NO_CLASS
            if answer == expected:
                continue
            if min(answer, expected) < 0:
                yield classless(at, expected, answer)
            else:
                yield Finding(at, expected, *self._weigh(rows[at], squares, nearest, answer))

    def _weigh(
        self, row: np.ndarray, squares: np.ndarray, nearest: int, answer: int
    ) -> tuple[str, str]:
        first, last = np.searchsorted(self.codes, [answer, answer + 1])
        if first == last:
            return FAULT, "no base point has that class"
        given = first + squares[first:last].argmin()
        if squares[given] == squares[nearest]:
            values = np.r_[row, self.sites[nearest], self.sites[given]]
            if self.first_wins and not (values % 0.5).any() and abs(values).max() < _MODEST:
                return FAULT, "an exact tie must go to the first class"
            return TIE, "both classes have a base point at the nearest distance"
        least, distance = np.sqrt(squares[[nearest, given]])
        reason = f"its class lies {distance - least:.3g} beyond the nearest distance, {least:.6g}"
        within = distance <= (1 + self.epsilon) * least + self._blur(row)
        return ROUNDING if within else FAULT, reason

    def _blur(self, row: np.ndarray) -> float:
        """How far rounding in the map can move a row, or a base point beside it."""
        if self.book.is_plain:
            return 0.0
        length, terms = map_terms(self.book, row)
        return 4 * np.sqrt(len(row) + 4) * self.roundoff * terms / length


class Thresholds:
    """A network's rule, from its arrays. `codes` renumber its classes as the artefact does."""

    def __init__(self, network: Network, codes: np.ndarray, artefact: Artefact) -> None:
        self.network = network
        self.codes = codes[np.append(network.cell_class, network.default_class)]
        self.cost = network.weights.size + 4.0 * (network.n_links + network.n_units) + 1
        self.roundoff = (network.n_features + 2) * float(np.finfo(artefact.summary.dtype).eps)
        self._on, self._off = ((network.links * s > 0).astype(np.int32) for s in (1, -1))

    def _fires(self, may_be_on: np.ndarray, may_be_off: np.ndarray) -> np.ndarray:
        """The cells, then the default, that no plane stands against; planes are the first axis."""
        against = self._on @ (~may_be_on).astype(np.int32)
        against += self._off @ (~may_be_off).astype(np.int32)
        return np.concatenate([against == 0, np.ones((1, *against.shape[1:]), dtype=bool)])

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        net = self.network
        step = max(1, _BLOCK // (net.n_units + net.n_features))
        for start in range(0, len(rows), step):
            centred = rows[start : start + step] - net.origin
            sums = net.weights @ centred.T + net.bias[:, None]
            due = self.codes[self._fires(sums >= 0, sums < 0).argmax(axis=0)]
            due[~np.isfinite(centred).all(axis=1)] = NO_CLASS
            for i in np.flatnonzero(due != answers[start : start + step]).tolist():
                at, expected, answer = start + i, int(due[i]), int(answers[start + i])
                if min(answer, expected) < 0:
                    yield classless(at, expected, answer)
                else:
                    yield Finding(at, expected, *self._weigh(centred[i], sums[:, i], answer))

    def _weigh(self, centred: np.ndarray, sums: np.ndarray, answer: int) -> tuple[str, str]:
        net = self.network
        error = self.roundoff * (abs(net.weights) @ abs(centred) + abs(net.bias))
        for doubt, kind, reason in (
            (0, TIE, "the point lies on a plane that parts the two"),
            (error, ROUNDING, "the point is within rounding of a plane that parts the two"),
        ):
            possible = self._fires(sums >= -doubt, sums <= doubt)
            first_sure = self._fires(sums > doubt, sums < -doubt).argmax()
            if (possible & (self.codes == answer))[: first_sure + 1].any():
                return kind, reason
        return FAULT, "no rounding of the network's planes gives that class"
