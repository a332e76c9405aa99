"""Probabilities for the one-nearest-neighbour rule, calibrated by holding rows out."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import distinct_points
from voronet.prototypes import inputs
from voronet.prototypes.calibration import ENOUGH_ROWS, calibrate
from voronet.search import Outputs
from voronet.search.by_class import ClassSearch
from voronet.support.holdout import stratified_folds


class SoftNeighbour:
    """`book` is the rule of these `rows`. Nothing is fitted until probabilities are asked for."""

    def __init__(self, book: Codebook, rows: np.ndarray, labels: np.ndarray) -> None:
        self._table = replace(book, points=rows, labels=labels, table_rows=None, condensed=False)

    def predict_proba(self, rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self._outputs.probabilities(rows, n_jobs)

    def _merged(self, which: np.ndarray) -> Codebook:
        """The rule of these rows of the table alone."""
        table = self._table
        rows, codes, _ = distinct_points(table.search_space.points[which], table.codes[which])
        return table.select(which[rows], codes)

    @cached_property
    def _outputs(self) -> Outputs:
        table = self._table
        n = len(table.codes)
        distances, codes = [np.empty((0, len(table.classes)))], [table.codes[:0]]
        n_folds = max(10, n // ENOUGH_ROWS)
        for held in stratified_folds(table.codes, n_folds, np.random.default_rng(0)):
            measure = ClassSearch(self._merged(np.flatnonzero(~held))).measurer(int(held.sum()))
            distances.append(measure(table.search_space.points[held]))
            codes.append(table.codes[held])
            if sum(map(len, codes)) >= ENOUGH_ROWS:
                break
        calibration = calibrate(np.vstack(distances), np.concatenate(codes))
        book = self._merged(np.arange(n))
        return inputs.outputs(replace(book, vote=replace(book.vote, calibration=calibration)))
