"""A model's accuracy on a labelled table."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

import voronet
from voronet.io.tables.dataset import Dataset
from voronet.io.tables.labels import places


@dataclass(frozen=True)
class Score:
    path: str
    rows: int
    correct: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"accuracy": self.correct / self.rows}

    def __str__(self) -> str:
        return f"{self.correct / self.rows:.2%} ({self.correct:,} of {self.rows:,} rows)"


def score(model: "voronet.Model", test: Dataset) -> Score:
    """Count the rows that get their own label."""
    with test.locating():
        answers = model.predict(test.values)
    right = np.searchsorted(model.classes, answers) == places(test.labels, model.classes)
    return Score(test.table.path, len(right), int(right.sum()))
