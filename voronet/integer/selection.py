"""Candidates on held-out rows: which is best, how accurate that one is, and how sure it may be."""

from typing import NamedTuple

import numpy as np

from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.labels import one_hot
from voronet.integer import loss
from voronet.integer.training import Outcome
from voronet.support.arrays import LabelledRows, chunks

_RESAMPLES = 200


class RowResults(NamedTuple):
    """A candidate's result for each held-out row."""

    right: np.ndarray
    brier: np.ndarray  # ranks candidates with less noise than their errors do


def validate(outcome: Outcome, held: LabelledRows, n_classes: int) -> RowResults:
    codes = outcome.student.codes
    members = one_hot(codes, n_classes)
    right = np.empty(len(held.rows), bool)
    brier = np.empty(len(held.rows), np.float32)
    for part in chunks(len(held.rows), len(codes) + held.rows.shape[1]):
        z = outcome.steps.coordinates(held.rows[part])
        shared = loss.assign(z, outcome.points, members, outcome.sharpness)
        right[part] = codes[shared.logits.argmax(axis=0)] == held.codes[part]
        gaps = shared.probabilities.T - one_hot(held.codes[part], n_classes)
        brier[part] = np.square(gaps).sum(axis=1)
    return RowResults(right, brier)


def accuracy_of_choosing(candidates: list[RowResults], rng: np.random.Generator) -> float:
    """The accuracy of the candidate with the best Brier score, without the luck of being chosen.

    This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018): choose
    on a resample of the rows, and measure on the rows that it left out.
    """
    right = np.array([results.right for results in candidates])
    brier = np.array([results.brier for results in candidates])
    n = right.shape[1]
    hits = tries = 0
    for _ in range(_RESAMPLES):
        drawn = np.bincount(rng.integers(n, size=n), minlength=n)
        chosen = (brier @ drawn.astype(np.float32)).argmin()
        hits += int(right[chosen, drawn == 0].sum())
        tries += int(np.sum(drawn == 0))
    return float(hits / tries if tries else right.mean())


def calibrated_sharpness(book: IntegerCodebook, held: LabelledRows) -> float:
    """The sharpness, near the book's own, under which `held` is likeliest: temperature scaling."""
    scores = book.class_scores(held.rows)
    targets = one_hot(held.codes, len(book.classes))

    def surprise(factor: float) -> float:
        return float(loss.losses(book.probabilities(factor * scores).T, targets).mean())

    return book.sharpness * float(min(np.geomspace(1 / 8, 4, 31), key=surprise))
