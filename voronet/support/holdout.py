"""Stratified hold-out and folds, and McNemar's test for two classifiers on the same rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


def _by_class(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Row numbers sorted by class, and shuffled within each."""
    return np.lexsort((rng.random(len(codes)), codes))


def stratified_holdout(codes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of `share` of each class's rows. Every class keeps a row, so it may mark none."""
    order = _by_class(codes, rng)
    due = np.floor(np.arange(len(codes) + 1) * share + 0.5)
    first_of_class = np.diff(codes[order], prepend=-1) != 0
    held = np.zeros(len(codes), dtype=bool)
    held[order] = (np.diff(due) > 0) & ~first_of_class
    return held


def stratified_folds(
    codes: np.ndarray, n_folds: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """A mask of held-out rows for each fold that has any. A class's only row is in no fold."""
    fold = np.empty(len(codes), dtype=int)
    fold[_by_class(codes, rng)] = np.arange(len(codes)) % n_folds
    fold[np.bincount(codes)[codes] == 1] = -1
    return (fold == number for number in np.unique(fold[fold >= 0]))


class Comparison(NamedTuple):
    """How many more rows one classifier gets right than another, and that lead's standard error."""

    lead: np.ndarray
    error: np.ndarray

    def exceeds(self, standard_errors: float) -> np.ndarray:
        """Whether the lead is more than so many standard errors."""
        return self.lead > standard_errors * self.error


def mcnemar(right: np.ndarray, other_right: np.ndarray) -> Comparison:
    """Compare masks of the rows that each classifier gets right, along the last axis.

    Rows on which the two agree add nothing to the variance of their difference (McNemar 1947).
    """
    wins = np.sum(right & ~other_right, axis=-1)
    losses = np.sum(other_right & ~right, axis=-1)
    return Comparison(wins - losses, np.sqrt(wins + losses))
