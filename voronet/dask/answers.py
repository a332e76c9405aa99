"""The columns that a model adds to a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from voronet.core.labels import identity, with_label
from voronet.explanation.rows import answer_codes
from voronet.model import Model
from voronet.support.text import distinct_names


def answer_table(model: Model, rows: Any, probabilities: bool) -> pa.Table:
    """Each row's `label` and, if asked, each class's probability."""
    labels = label_values(model).take(answer_codes(model.predict(rows, n_jobs=1), model.classes))
    if not probabilities:
        return pa.table({"label": labels})
    shares = np.ascontiguousarray(model.predict_proba(rows, n_jobs=1).T)
    return pa.table([labels, *shares], names=["label", *probability_names(model)])


def probability_names(model: Model) -> tuple[str, ...]:
    return distinct_names([f"p_{identity(label)}" for label in model.classes.tolist()])


def label_values(model: Model) -> pa.Array:
    """The classes and then the outliers' label: NaN as null, and all as text if no type fits."""
    outlier = model.summary().outlier_label
    if outlier is None or outlier != outlier:
        classes = pa.array(model.classes)
        return pa.concat_arrays([classes, pa.nulls(1, classes.type)])
    answers = with_label(model.classes, outlier)
    return pa.array(list(map(identity, answers)) if answers.dtype == object else answers)
