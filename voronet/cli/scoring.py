"""A model's accuracy on a labelled table."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

import voronet
from voronet.cli.printout import Printout
from voronet.cli.training_options import CompileOptions
from voronet.core.labels import find_classes, identity
from voronet.core.precision import NO_CLASS
from voronet.fitting.scoring import Score
from voronet.io.tables import integers
from voronet.io.tables.cells import listing
from voronet.io.tables.dataset import Dataset
from voronet.leave_one_out import leave_one_out


@dataclass(frozen=True)
class HeldOutScore:
    path: str
    score: Score
    outliers: dict[str, int] | None  # how many rows of known and of new labels were rejected

    def as_dict(self) -> dict[str, Any]:
        return {"path": self.path, **self.score.as_dict(), **(self.outliers or {})}

    def __str__(self) -> str:
        text = f"Accuracy on {self.path}: {self.score}"
        if self.outliers:
            text += (
                "\nOutliers: {rejected_known:,} of {known_rows:,} rows of known labels, and "
                "{rejected_new:,} of {new_rows:,} of new ones"
            ).format_map(self.outliers)
        return text


def score(model: "voronet.Model", test: Dataset) -> HeldOutScore:
    """A row whose label the model does not know is right only if it is taken for an outlier."""
    with test.locating():
        answers = integers.predict(model, test.values, test.dropped)
    truth = test.labels
    is_new = find_classes(truth, model.classes) == NO_CLASS
    outlier = model.summary().outlier_label
    counts = None
    if outlier is not None:
        truth = np.where(is_new, outlier, truth.astype(object))
        rejected = np.array(list(map(identity, answers.tolist()))) == identity(outlier)
        counts = {
            "known_rows": int(np.sum(~is_new)),
            "rejected_known": int(np.sum(rejected & ~is_new)),
            "new_rows": int(np.sum(is_new)),
            "rejected_new": int(np.sum(rejected & is_new)),
        }
    elif is_new.any():
        problem = "no training row has these labels, so they count as wrong: "
        problem += listing(np.unique(truth[is_new]).tolist())
        warnings.warn(test.table.describe(problem, column=test.label), stacklevel=1)
    return HeldOutScore(test.table.path, Score.of(truth, answers, model.classes), counts)


def add_leave_one_out(
    report: Printout, train: Dataset, recipe: CompileOptions, model: "voronet.Model"
) -> None:
    """What to expect of the exact model on new rows."""
    assert model.codebook is not None
    vote = model.codebook.vote
    estimate = leave_one_out(train.values, train.labels, recipe.metric, recipe.scale, vote)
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
