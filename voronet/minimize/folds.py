"""Validation rows: given, held out, or by cross-validation; and the teacher's results on them."""

from typing import NamedTuple

import numpy as np

from voronet.minimize.teacher import Predict, Refitted, Teacher
from voronet.support.arrays import LabelledRows, row_keys
from voronet.support.holdout import stratified_folds, stratified_holdout

_FOLDS = 5
_ENOUGH_ROWS = 20_000
_TOO_FEW = "there are too few rows to leave any out; give validation=(X, y)"


class Fold(NamedTuple):
    """Rows to learn from, rows to validate on, and a teacher that has seen the former."""

    training: LabelledRows
    validation: LabelledRows
    predict: Predict
    teacher_answers: np.ndarray  # for each validation row
    fair: bool  # whether the teacher has not seen the validation rows

    @property
    def teacher_right(self) -> np.ndarray:
        return self.teacher_answers == self.validation.codes


def given(teacher: Teacher, table: LabelledRows, validation: LabelledRows) -> list[Fold]:
    if teacher.validation_answers is not None:
        return [Fold(table, validation, teacher.predict, teacher.validation_answers, fair=True)]
    return [_fold(table, validation, Refitted(teacher.predict, fair=True))]


def hold_out(
    teacher: Teacher, table: LabelledRows, share: float, rng: np.random.Generator
) -> list[Fold]:
    """One fold of `share` of each class, or of up to a quarter in a small table."""
    n = len(table.codes)
    share = min(0.25, share * max(1, 4000 / n), _ENOUGH_ROWS / n)
    held = stratified_holdout(table.codes, share, rng)
    if not held.any():
        raise ValueError(_TOO_FEW)
    return [_without(teacher, table, held)]


def cross_validation(teacher: Teacher, table: LabelledRows, rng: np.random.Generator) -> list[Fold]:
    """Five stratified folds or, of a large table, as many as give enough validation rows."""
    n_folds = max(_FOLDS, len(table.codes) // _ENOUGH_ROWS)
    folds: list[Fold] = []
    for held in stratified_folds(table.codes, n_folds, rng):
        folds.append(_without(teacher, table, held))
        if sum(len(fold.teacher_right) for fold in folds) >= _ENOUGH_ROWS:
            break
    if not folds:
        raise ValueError(_TOO_FEW)
    return folds


def teacher_right(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([fold.teacher_right for fold in folds])


def count_repeats(folds: list[Fold]) -> int:
    """The validation rows that are training rows of their fold too."""
    return sum(int(among(fold.validation.rows, fold.training.rows).sum()) for fold in folds)


def among(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of `points`, whether it is one of `rows`."""
    return np.isin(row_keys(points), row_keys(rows))


def _without(teacher: Teacher, table: LabelledRows, held: np.ndarray) -> Fold:
    training, validation = table.take(~held), table.take(held)
    if teacher.refit is None:
        return _fold(training, validation, Refitted(teacher.predict, fair=False))
    return _fold(training, validation, teacher.refit(training, validation))


def _fold(training: LabelledRows, validation: LabelledRows, teacher: Refitted) -> Fold:
    answers = teacher.predict(validation.rows)
    return Fold(training, validation, teacher.predict, answers, teacher.fair)
