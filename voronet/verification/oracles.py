"""Test oracles: slow, plain statements of each rule, sharing no code with the search engines."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from voronet.core import evaluation
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import EPSILON, NO_CLASS, distinct_points
from voronet.explanation.distances import distance_powers, only_weighs, term_size
from voronet.support.arrays import thinned
from voronet.verification.artefacts import GARBLED, Artefact
from voronet.verification.ballots import EXACT, Ballot, Tolerance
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
        GARBLED: "the label and the class_index disagree",
        NO_CLASS: "a valid row must get a class",
    }
    return Finding(at, expected, FAULT, reasons.get(answer, "an invalid row must get no class"))


class NearestPointOracle:
    """The k-nearest-neighbour rule, by direct differences to every point.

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
        rows, codes = np.arange(len(book.codes)), class_codes[book.codes]
        self.distinct = None
        if book.vote.n_neighbors == 1:  # repeats are merged, and each point gets its own label
            self.distinct = distinct_points(_places(book, exact), codes)
            rows, codes, _ = self.distinct
        order = np.argsort(codes, kind="stable")  # so that the first of equals is the first class
        self.book = book.select(rows[order], book.codes[rows[order]])
        self.codes = codes[order]
        self.outlier_code = artefact.outlier_code
        self.cost = len(rows) * (book.sites.shape[1] + 3.0)
        self.epsilon = EPSILON[artefact.dtype]
        counts = not book.vote.weighs_by_distance  # sums of weights are rounded
        self.first_wins = counts and book.embedding.is_identity and not artefact.is_network
        self.roundoff = 0.0 if exact else float(np.finfo(mapped_in or "float64").eps)

    def seed_points(self) -> np.ndarray:
        return self.book.decode(thinned(np.arange(len(self.codes)), MOST_SEED_POINTS))

    def ballots(self, rows: np.ndarray) -> Iterator[Ballot | None]:
        """The vote on each of the float64 `rows`, or None for one that is not valid."""
        embedding = self.book.embedding
        valid = np.isfinite(embedding.apply(rows)).all(axis=1)
        for is_valid, powers in zip(valid, distance_powers(self.book, rows), strict=True):
            distances = powers ** (1 / embedding.metric.power)
            yield Ballot(self.book, self.codes, distances) if is_valid else None

    def tolerance(self, row: np.ndarray) -> Tolerance:
        map_error = 4 * np.sqrt(len(row) + 4) * self.roundoff * term_size(self.book.embedding, row)
        return Tolerance(self.epsilon, map_error)

    def judge(self, rows: np.ndarray, answers: np.ndarray) -> Iterator[Finding]:
        rows = rows.astype(np.float64)
        for at, ballot in enumerate(self.ballots(rows)):
            answer, expected = int(answers[at]), self._expected(ballot)
            if answer == expected:
                continue
            if ballot is None or answer < 0:
                yield classless(at, expected, answer)
            else:
                yield Finding(at, expected, *self._weigh(rows[at], ballot, answer))

    def _expected(self, ballot: Ballot | None) -> int:
        if ballot is None:
            return NO_CLASS
        return self.outlier_code if ballot.may_be_outlier(EXACT) else ballot.winner()

    def _admits(self, ballot: Ballot, answer: int, tolerance: Tolerance) -> bool:
        if answer == self.outlier_code and ballot.may_be_outlier(tolerance):
            return True
        return ballot.may_be_inlier(tolerance) and ballot.may_win(answer, tolerance)

    def _weigh(self, row: np.ndarray, ballot: Ballot, answer: int) -> tuple[str, str]:
        if not self._admits(ballot, answer, EXACT):
            within = self._admits(ballot, answer, self.tolerance(row))
            return ROUNDING if within else FAULT, self._reason(ballot, answer)
        values = np.append(row, self.book.sites[ballot.split(EXACT)[1]])
        if self.first_wins and not (values % 0.5).any() and abs(values).max() < _MODEST:
            return FAULT, "an exact tie must go to the first class"
        if len(ballot.voters) > 1:
            return TIE, "the vote is tied, or points tie for its last place"
        return TIE, "both classes have a base point at the nearest distance"

    def _reason(self, ballot: Ballot, answer: int) -> str:
        least, limit = ballot.reported(ballot.distances.min()), ballot.vote.max_distance
        if limit is not None and (answer == self.outlier_code or least > limit):
            return f"the nearest distance differs from max_distance by {least - limit:+.3g}"
        own = ballot.reported(ballot.distances[self.codes == answer])
        if not len(own):
            return "no base point has that class"
        if (k := len(ballot.voters)) > 1:
            return f"its class has {np.sum(self.codes[ballot.voters] == answer)} of the {k} nearest"
        return f"its class lies {own.min() - least:.3g} beyond the nearest distance, {least:.6g}"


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
        self.roundoff = float(np.finfo(artefact.dtype).eps) / 2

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
