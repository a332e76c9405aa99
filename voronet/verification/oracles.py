"""Test oracles: slow, plain statements of each rule, sharing no code with the search engines."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from voronet.core import evaluation
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import EPSILON, NO_CLASS, distinct_points
from voronet.explanation.distances import only_weighs, squared_distances, term_size
from voronet.support.arrays import thinned
from voronet.verification.artefacts import GARBLED, Artefact
from voronet.verification.report import FAULT, ROUNDING, TIE

MOST_SEED_POINTS = 5000
_MODEST = 2.0**20  # squared distances between half numbers below this are exact


class Finding(NamedTuple):
    at: int  # the input's place among those judged
    expected: int
    kind: str
    reason: str


class Oracle(Protocol):
    cost: float  # multiplications for one input

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        """Explain each answer that is not the oracle's own."""

    def seed_points(self) -> np.ndarray:
        """Rows from which probes should start, besides the table's."""


def classless(at: int, expected: int, answer: int) -> Finding:
    """The fault where either side has no class."""
    reasons = {
        GARBLED: "the outputs label and class_index disagree",
        NO_CLASS: "a valid row must get a class",
    }
    return Finding(at, expected, FAULT, reasons.get(answer, "an invalid row must get no class"))


class NearestPointOracle:
    """The nearest-neighbour rule, by direct differences to every point.

    `class_codes` renumber the codebook's classes as the artefact does. `mapped_in` is the type in
    which the artefact's source mapped these points, if the artefact holds only their images.
    """

    def __init__(
        self,
        book: Codebook,
        class_codes: np.ndarray,
        artefact: Artefact,
        mapped_in: str | None = None,
    ) -> None:
        exact = only_weighs(book) and mapped_in is None
        self.distinct = distinct_points(_places(book, exact), class_codes[book.codes])
        rows, codes, _ = self.distinct
        order = np.argsort(codes, kind="stable")  # so that the first of equals is the first class
        self.book = book.select(rows[order], book.codes[rows[order]])
        self.codes = codes[order]
        self.cost = len(rows) * (book.sites.shape[1] + 3.0)
        self.epsilon = EPSILON[np.dtype(artefact.summary.dtype)]
        self.first_wins = book.embedding.is_identity and not artefact.is_network
        self.roundoff = 0.0 if exact else float(np.finfo(mapped_in or "float64").eps)

    def seed_points(self) -> np.ndarray:
        return self.book.decode(thinned(np.arange(len(self.codes)), MOST_SEED_POINTS))

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        rows = rows.astype(np.float64)
        valid = np.isfinite(self.book.embedding.apply(rows)).all(axis=1)
        for at, squares in enumerate(squared_distances(self.book, rows)):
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
            values = np.r_[row, self.book.sites[nearest], self.book.sites[given]]
            if self.first_wins and not (values % 0.5).any() and abs(values).max() < _MODEST:
                return FAULT, "an exact tie must go to the first class"
            return TIE, "both classes have a base point at the nearest distance"
        least, distance = np.sqrt(squares[[nearest, given]])
        reason = f"its class lies {distance - least:.3g} beyond the nearest distance, {least:.6g}"
        map_error = 4 * np.sqrt(len(row) + 4) * self.roundoff * term_size(self.book.embedding, row)
        within = distance <= (1 + self.epsilon) * least + map_error
        return ROUNDING if within else FAULT, reason


def _places(book: Codebook, exact: bool) -> np.ndarray:
    """The points, equal just where they are at distance 0."""
    if not exact:
        return book.sites
    return book.points if book.matrix is None else np.where(book.matrix == 0, 0, book.points)


class NetworkOracle:
    """A network's rule, from its arrays. `class_codes` are as for `NearestPointOracle`."""

    def __init__(self, network: Network, class_codes: np.ndarray, artefact: Artefact) -> None:
        self.network, self.class_codes = network, class_codes
        self.cost = network.weights.size + 4.0 * (network.n_links + network.n_units) + 1
        self.roundoff = float(np.finfo(artefact.summary.dtype).eps) / 2

    def seed_points(self) -> np.ndarray:
        return np.empty((0, self.network.n_features))

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        codes = evaluation.classify(self.network, rows)
        due = np.where(codes == NO_CLASS, NO_CLASS, self.class_codes[codes])
        for at in np.flatnonzero(due != answers).tolist():
            expected, answer = int(due[at]), int(answers[at])
            if min(answer, expected) < 0:
                yield classless(at, expected, answer)
            else:
                yield Finding(at, expected, *self._weigh(rows[[at]], answer))

    def _weigh(self, row: np.ndarray, answer: int) -> tuple[str, str]:
        net = self.network
        sums = evaluation.plane_sums(net, row)
        errors = evaluation.sum_errors(net, row, self.roundoff)
        gives_answer = self.class_codes[evaluation.cell_classes(net)] == answer
        for error, kind, reason in (
            (0, TIE, "the point lies on a plane that parts the two"),
            (errors, ROUNDING, "the point is within rounding of a plane that parts the two"),
        ):
            may_fire = evaluation.firing_cells(net, sums >= -error, sums <= error)[:, 0]
            first_sure = evaluation.firing_cells(net, sums > error, sums < -error).argmax()
            if (may_fire & gives_answer)[: first_sure + 1].any():
                return kind, reason
        return FAULT, "no rounding of the network's planes gives that class"
