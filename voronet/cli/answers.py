"""The columns that `predict` writes after the label."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from voronet.core.labels import as_plain
from voronet.io.tables.labels import as_cell


class ClassColumns:
    """A model's probabilities or distances: for every class, or for each row's `top` classes."""

    def __init__(self, model: Any, is_distance: bool, top: int | None) -> None:
        self._measure = model.class_distances if is_distance else model.predict_proba
        self._is_distance = is_distance
        classes = list(map(as_plain, model.classes.tolist()))
        self._cells = np.array(list(map(as_cell, classes)), object)
        self.n_classes = len(classes)
        self._top = top and min(top, len(classes))
        ranked, number = ("nearest", "distance") if is_distance else ("top", "p")
        if self._top:
            ranks = range(1, self._top + 1)
            self.names = [f"{word}_{rank}" for rank in ranks for word in (ranked, number)]
        else:
            self.names = [f"{number}_{label}" for label in classes]

    def columns(self, rows: Any) -> Iterator[list[str]]:
        """The cells under each of `names`. A class of probability 0 has no rank."""
        numbers = self._measure(rows)
        if not self._top:
            yield from numbers.T.astype(str).tolist()
            return
        order = np.argsort(numbers if self._is_distance else -numbers, axis=1, kind="stable")
        for codes in order.T[: self._top]:
            best = numbers[np.arange(len(codes)), codes]
            is_ranked = (best > 0) | self._is_distance
            yield np.where(is_ranked, self._cells[codes], "").tolist()
            yield np.where(is_ranked, best.astype(str), "").tolist()
