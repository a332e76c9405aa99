"""Holds an ONNX file's probabilities, class distances and neighbours to the oracle's."""

from collections.abc import Iterator

import numpy as np

from voronet.core.vote import Calibration
from voronet.export.onnx import names
from voronet.verification.ballots import Ballot, Tolerance
from voronet.verification.oracles import Finding, NearestPointOracle
from voronet.verification.report import FAULT

_PRINTED = 1e-6  # the rounding of an output that is float32, with room for a sum of them


def judge_output(
    oracle: NearestPointOracle,
    name: str,
    rows: np.ndarray,
    answers: np.ndarray,
    values: np.ndarray,
) -> Iterator[Finding]:
    """A fault for each of the `rows` whose `values` of the output `name` no rounding explains."""
    is_right, reason = OUTPUTS[name]
    rows = rows.astype(np.float64)
    for at, ballot in enumerate(oracle.ballots(rows)):
        answer = int(answers[at])
        if ballot and not is_right(oracle, ballot, oracle.tolerance(rows[at]), answer, values[at]):
            yield Finding(at, answer, FAULT, f"{name} {reason}: {values[at][:8].tolist()}")


def _probabilities(
    oracle: NearestPointOracle, ballot: Ballot, tolerance: Tolerance, answer: int, given: np.ndarray
) -> bool:
    if not given.any():
        return answer == oracle.outlier_code and ballot.may_be_outlier(tolerance)
    if not 0 <= answer < len(given) or given[answer] < given.max():
        return False
    if calibration := ballot.vote.calibration:
        bounds = _odds_bounds(calibration, ballot.class_distances(len(given)), tolerance)
    else:
        bounds = ballot.vote_bounds(tolerance)
    low, high = (np.append(each, np.zeros(len(given)))[: len(given)] for each in bounds)
    # Without a division, since both sides may be 0: share / (1 - share) = votes / other votes.
    least, most = given - _PRINTED, given + _PRINTED
    enough = most * _others(high) >= (1 - most) * low
    not_too_many = least * _others(low) <= (1 - least) * high
    return bool(enough.all() and not_too_many.all() and abs(given.sum() - 1) < 10 * _PRINTED)


@np.errstate(over="ignore", invalid="ignore")
def _odds_bounds(
    calibration: Calibration, distances: np.ndarray, tolerance: Tolerance
) -> tuple[np.ndarray, np.ndarray]:
    squares = np.square([tolerance.above(distances), tolerance.below(distances)])
    penalties = calibration.quadratic * squares
    penalties += calibration.logarithmic * np.log(squares + calibration.floor)
    low, high = np.nan_to_num(np.exp(np.nanmin(penalties) - penalties))
    return low, high


def _others(votes: np.ndarray) -> np.ndarray:
    """For each class, the sum of the rest. Subtracting from the total would cancel."""
    before = np.append(0, np.cumsum(votes[:-1]))
    after = np.append(np.cumsum(votes[:0:-1])[::-1], 0)
    return before + after


def _class_distances(
    oracle: NearestPointOracle, ballot: Ballot, tolerance: Tolerance, answer: int, given: np.ndarray
) -> bool:
    return _are_close(given, ballot.class_distances(len(given)), ballot, tolerance)


def _neighbor_distances(
    oracle: NearestPointOracle, ballot: Ballot, tolerance: Tolerance, answer: int, given: np.ndarray
) -> bool:
    return _are_close(given, ballot.distances[ballot.voters], ballot, tolerance)


def _neighbors(
    oracle: NearestPointOracle, ballot: Ballot, tolerance: Tolerance, answer: int, given: np.ndarray
) -> bool:
    """Whether they are different rows, each as far as the true neighbour of its rank."""
    assert oracle.book.table_rows is not None
    near = np.concatenate(ballot.split(tolerance))
    distances = dict(zip(oracle.book.table_rows[near], ballot.distances[near], strict=True))
    named = np.array([distances.pop(row, np.nan) for row in given])
    return _neighbor_distances(oracle, ballot, tolerance, answer, ballot.reported(named))


@np.errstate(over="ignore")
def _are_close(given: np.ndarray, due: np.ndarray, ballot: Ballot, tolerance: Tolerance) -> bool:
    low = ballot.reported(tolerance.below(due)).astype(given.dtype)
    high = ballot.reported(tolerance.above(due)).astype(given.dtype)
    return given.shape == due.shape and bool(((low <= given) & (given <= high)).all())


OUTPUTS = {
    names.PROBABILITIES: (_probabilities, "are not those due, or not largest at the label"),
    names.CLASS_DISTANCES: (_class_distances, "are not those to each class's nearest base point"),
    names.NEIGHBORS: (_neighbors, "are not the rows of the nearest base points, in order"),
    names.NEIGHBOR_DISTANCES: (_neighbor_distances, "are not those to the nearest base points"),
}
