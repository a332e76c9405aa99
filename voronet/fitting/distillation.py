"""Distillation for prototypes: rows between the table's own, labelled by a teacher.

Without the user's, it is a forest of extremely randomised trees, which sees what distances miss.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.teachers import Oracle, ask
from voronet.integer import teaching
from voronet.integer.batches import Batches
from voronet.support.arrays import LabelledRows, chunks, sample_indices

_TREES = 50
_MOST_TREE_ROWS = 30_000
_MOST_TREE_VALUES = 1_000_000  # rows times classes, and rows times features
_TRIAL_SHARE = 1 / 3  # of the synthetic rows
_LARGEST32 = 1e30


class Teaching(NamedTuple):
    """The user's teacher, as a function of features."""

    oracle: Oracle
    classes: np.ndarray


def synthetic_rows(
    data: LabelledRows,
    teacher: Teaching | None,
    scaling: Embedding,
    rng: np.random.Generator,
    is_final: bool,
) -> LabelledRows:
    """New rows like `data`, each with the class that the teacher finds likeliest."""

    def scaled(rows: np.ndarray) -> np.ndarray:
        return scaling.apply(rows).clip(-_LARGEST32, _LARGEST32)

    n_classes = int(data.codes.max()) + 1
    most = min(_MOST_TREE_ROWS, _MOST_TREE_VALUES // max(n_classes, data.rows.shape[1]))
    some = data.take(sample_indices(len(data.rows), max(most, 2 * n_classes), rng))
    batches = Batches.of(some._replace(rows=scaled(some.rows)), n_classes, rng)
    new = teaching.synthesise(some.rows, batches, rng)
    new = new if is_final else new[: int(_TRIAL_SHARE * len(new))]
    if teacher is not None:
        shares = ask(teacher.oracle, new, teacher.classes)
        return LabelledRows(new, shares.argmax(axis=1))
    from sklearn.ensemble import ExtraTreesClassifier

    trees = ExtraTreesClassifier(_TREES, random_state=rng.integers(2**31))
    trees.fit(batches.rows, some.codes)
    parts = chunks(len(new), n_classes + new.shape[1], 1 << 21)
    return LabelledRows(new, np.concatenate([trees.predict(scaled(new[part])) for part in parts]))
