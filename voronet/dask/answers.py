"""The columns that a model adds to a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from voronet.core.labels import as_plain, identity, with_label
from voronet.explanation.rows import answer_codes
from voronet.model import Model
from voronet.support.text import distinct_names


def probability_columns(model: Model, rows: Any) -> dict[str, np.ndarray]:
    names = distinct_names([f"p_{as_plain(label)}" for label in model.classes.tolist()])
    return dict(zip(names, model.predict_proba(rows, n_jobs=1).T, strict=True))


def arrow_labels(model: Model, rows: Any) -> pa.Array:
    """The rows' labels, in a type that depends on the model alone.

    An outlier label of NaN is null. Beside one of another type than the classes', all are text.
    """
    outlier = model.summary().outlier_label
    if outlier is None or outlier != outlier:
        classes = pa.array(model.classes)
        values = pa.concat_arrays([classes, pa.nulls(1, classes.type)])
    else:
        answers = with_label(model.classes, outlier)
        values = pa.array(list(map(identity, answers)) if answers.dtype == object else answers)
    return values.take(answer_codes(model.predict(rows, n_jobs=1), model.classes))
