"""A model's accuracy on a labelled table."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

import voronet
from voronet.cli.printout import Printout
from voronet.cli.training_options import FitOptions
from voronet.core.labels import find_classes
from voronet.io.tables import integers
from voronet.io.tables.dataset import Dataset
from voronet.leave_one_out import leave_one_out


@dataclass(frozen=True)
class HeldOutScore:
    path: str
    rows: int
    correct: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"accuracy": self.correct / self.rows}

    def __str__(self) -> str:
        return f"{self.correct / self.rows:.2%} ({self.correct:,} of {self.rows:,} rows)"


def score(model: "voronet.Model", test: Dataset) -> HeldOutScore:
    """Count the rows that get their own label."""
    with test.locating():
        answers = integers.predict(model, test.values, test.dropped)
    right = np.searchsorted(model.classes, answers) == find_classes(test.labels, model.classes)
    return HeldOutScore(test.table.path, len(right), int(right.sum()))


def add_leave_one_out(report: Printout, train: Dataset, options: FitOptions) -> None:
    """What to expect of the exact model on new rows."""
    estimate = leave_one_out(train.values, train.labels, options.metric, options.scale)
    if estimate is None:
        return
    sample = f" on a sample of {estimate.rows:,} rows" if estimate.rows < len(train.rows) else ""
    copies = ", each row with its copies" if estimate.has_copies else ""
    report.add_field(
        "leave-one-out",
        f"{estimate.accuracy:.2%} right{sample}{copies} (majority class: {estimate.majority:.2%})",
        leave_one_out=estimate.accuracy,
        leave_one_out_rows=estimate.rows,
        majority_baseline=estimate.majority,
    )
    if (scaled := estimate.if_scaled) is not None:
        report.add_field("", f"--scale would reach {scaled:.2%}", leave_one_out_scaled=scaled)
