"""From what the user gave to what is fitted: features, classes, and a teacher of features."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from voronet import limits
from voronet.core import frames, validation
from voronet.core.inputs import InputStage
from voronet.core.labels import find_classes
from voronet.core.precision import NO_CLASS
from voronet.core.synthetic import NumberFeature, number_features
from voronet.core.teachers import GivenTeacher
from voronet.fitting.distillation import Teaching
from voronet.fitting.repeats import without_copies
from voronet.fitting.table import ColumnOptions, RawTable, count_rows, labelled_rows
from voronet.support.arrays import LabelledRows

MOST_CLASSES = 2000


class Examples(NamedTuple):
    """Features with the classes to learn, which are a teacher's if there is one."""

    data: LabelledRows
    truth: np.ndarray | None  # the classes of the user's own labels


@dataclass(frozen=True)
class Problem:
    table: RawTable
    stage: InputStage | None  # None if the model takes the numbers as they are
    classes: np.ndarray
    training: Examples
    origins: np.ndarray  # each training row's number in the user's table
    validation: Examples | None
    teacher: Teaching | None
    n_rows: int  # of the user's table
    n_labelled: int

    @property
    def feature_names(self) -> frames.Names:
        """Those of the model behind the stage."""
        return self.table.stage.names if self.stage is None else self.stage.encoded_names


def pose(
    X: Any, y: Any, teacher: Any, held: Any, options: ColumnOptions, is_budgeted: bool
) -> Problem:
    """Read the table. Within a budget of bytes, only a table that needs one gets a stage."""
    if y is None and teacher is None:
        raise ValueError("give the labels y, or a teacher that can label the rows")
    if held is not None and not (isinstance(held, tuple | list) and len(held) == 2):
        raise ValueError("validation must be a pair (X, y)")
    labelled, labels = _labelled(X, y)
    if labels is not None:
        validation.require_categorical(labels)
        _require_classes(labels)
    table = RawTable.read(X, labelled, options)
    given = None if teacher is None else GivenTeacher(teacher, X, labels)
    classes = validation.as_classes(given.classes if given else np.unique(np.asarray(labels)))

    def classify(X: Any, rows: np.ndarray, labels: np.ndarray | None) -> tuple[np.ndarray, Any]:
        truth = None if labels is None else _known(labels, classes, given is not None)
        return given.classify(X, rows) if given else np.asarray(truth), truth

    codes, truth = classify(X, labelled, labels)
    if given:
        _require_classes(classes[codes])
    table.require_integers_apart(X, labelled, codes)
    kept = without_copies(list(table.used.values()), codes)
    is_encoded = not table.is_plain or (frames.is_frame(X) and not is_budgeted)
    rows = table.features(kept) if is_encoded else table.numbers(kept)
    if not is_budgeted:
        is_narrow = not is_encoded and getattr(X, "dtype", None) == validation.FLOAT32
        rows = rows.astype(np.float32 if is_narrow else np.float64, copy=False)
    training = Examples(LabelledRows(rows, codes[kept]), None if truth is None else truth[kept])
    checking = None
    if held is not None:
        if held[1] is None and given is None:
            raise ValueError("the validation rows need labels, unless there is a teacher")
        places, held_labels = _labelled(*held)
        held_codes, held_truth = classify(held[0], places, held_labels)
        held_rows = _features_of(held[0], table, is_encoded)[places]
        checking = Examples(LabelledRows(held_rows, held_codes), held_truth)
    origins = labelled[kept]
    teaching = None
    if given:
        teaching = Teaching(given.oracle(rows, origins, _numbers(table, is_encoded)), classes)
    stage = table.stage if is_encoded else None
    counts = count_rows(X), len(labelled)
    return Problem(table, stage, classes, training, origins, checking, teaching, *counts)


def _numbers(table: RawTable, is_encoded: bool) -> dict[int, NumberFeature]:
    """The features that are numbers, by their columns' places in the user's table."""
    place_of = dict(zip(table.slots, table.used, strict=True))
    return {
        place_of[column]: number if is_encoded else NumberFeature(column)
        for column, number in number_features(table.stage).items()
    }


def _labelled(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray | None]:
    n_rows = count_rows(X)
    limits.check_table(n_rows, 1)
    if not n_rows:
        raise ValueError("the table has no rows")
    return (np.arange(n_rows), None) if y is None else labelled_rows(y, n_rows)


def _known(labels: np.ndarray, classes: np.ndarray, is_taught: bool) -> np.ndarray:
    codes = find_classes(labels, classes)
    if strangers := labels[codes == NO_CLASS][:1].tolist():
        whose = "the teacher never gives" if is_taught else "no training row has"
        raise ValueError(f"{whose} the label {strangers[0]!r}; leave out the rows that have it")
    return codes


def _features_of(X: Any, table: RawTable, is_encoded: bool) -> np.ndarray:
    if is_encoded or table.stage.names:
        return table.features_of(X)
    return validation.as_rows(X, None, table.stage.n_columns)


def _require_classes(labels: np.ndarray) -> None:
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"every row has the label {classes.tolist()[0]!r}; fit needs two classes")
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"{len(classes):,} classes are over fit's limit of {MOST_CLASSES:,}; check that the "
            "labels are no ids, merge some, or use compile"
        )
    if 2 * np.count_nonzero(counts == 1) >= len(labels):
        raise ValueError(
            f"{np.count_nonzero(counts == 1):,} of {len(labels):,} rows have a label of their own, "
            "so models cannot be compared; check that the labels are no ids, or use compile"
        )
