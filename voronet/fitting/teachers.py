"""A user's teacher, asked about rows in the form of the user's own table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.core import frames
from voronet.core.inputs import Numeric
from voronet.core.inputs.cells import cut
from voronet.core.labels import class_indices
from voronet.core.validation import as_labels
from voronet.fitting.table import RawTable, as_array
from voronet.integer import teaching
from voronet.support.arrays import row_hashes


class GivenTeacher:
    """A fitted classifier, or a function from rows to labels or probabilities.

    A function's probabilities are those of the sorted `labels` or, with none, of 0, 1, 2, ...
    """

    def __init__(self, teacher: Any, X: Any, labels: np.ndarray | None) -> None:
        self._X = _as_table(X)
        known = getattr(teacher, "classes_", getattr(teacher, "classes", None))
        self._ask = _answering(teacher, known is not None, _take(self._X, np.arange(1)))
        if known is None:
            known = _classes_of(self._answers(self._X), labels)
        self.classes, self._order = np.unique(as_labels(known), return_index=True)

    def _answers(self, X: Any) -> np.ndarray:
        answers = np.asarray(self._ask(X))
        return answers[:, 0] if answers.shape[1:] == (1,) else answers

    def _sorted_answers(self, X: Any) -> np.ndarray:
        answers = self._answers(X)
        return answers[:, self._order] if answers.shape[1:] == self.classes.shape else answers

    def classify(self, X: Any, rows: np.ndarray) -> np.ndarray:
        """The class indices that it gives these rows of a raw table."""
        table = _as_table(X)

        def oracle(numbers: np.ndarray) -> np.ndarray:
            return self._sorted_answers(_take(table, numbers[:, 0]))

        return teaching.ask(oracle, rows[:, None], self.classes).argmax(axis=1)

    def oracle(
        self, table: RawTable, features: np.ndarray, origins: np.ndarray, is_encoded: bool
    ) -> teaching.Oracle:
        """The teacher as a function of features. `features` are those of the rows `origins` of X.

        A synthetic row has the categories of a real one, which lends it all but its numbers.
        """
        place_of = dict(zip(table.slots, table.used, strict=True))
        numbers = {
            place_of[part.column]: start if is_encoded else part.column
            for part, start in table.stage.placed_parts()
            if isinstance(part, Numeric)
        }
        flags = np.setdiff1d(np.arange(features.shape[1]), list(numbers.values()))
        same = {key: row for row, key in enumerate(_keys(features))}
        alike = {key: row for row, key in enumerate(_keys(features[:, flags]))}

        def ask(rows: np.ndarray) -> np.ndarray:
            keys = zip(_keys(rows), _keys(rows[:, flags]), strict=True)
            donors = np.array([same.get(key, alike.get(kind, 0)) for key, kind in keys])
            raw = _take(self._X, origins[donors])
            for place, feature in numbers.items():
                is_new = rows[:, feature] != features[donors, feature]
                if len(table.plans[place].parts) > 1:  # the next feature flags a missing cell
                    is_new &= rows[:, feature + 1] == 0
                raw = _with_numbers(raw, place, is_new, rows[is_new, feature])
            return self._sorted_answers(raw)

        return ask


def _keys(rows: np.ndarray) -> list[int]:
    return row_hashes(rows).tolist()


def _as_table(X: Any) -> Any:
    if frames.is_frame(X):
        return frames.select_features(X, None)
    table = as_array(X)
    return table.astype(object) if table.dtype.kind == "U" else table  # room for longer numbers


def _answering(teacher: Any, has_classes: bool, first_row: Any) -> Callable[[Any], Any]:
    """The teacher's probabilities if it has them, and otherwise its labels."""
    if has_classes and hasattr(teacher, "predict_proba"):
        try:
            teacher.predict_proba(first_row)
        except ValueError:  # as a threshold network does; any other fault shows in `predict`
            return teacher.predict
        return teacher.predict_proba
    if hasattr(teacher, "predict"):
        return teacher.predict
    if not callable(teacher):
        raise ValueError(
            f"teacher must be a fitted classifier or a function, not a {type(teacher).__name__}"
        )
    return teacher


def _classes_of(answers: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    if answers.ndim == 2:
        return np.arange(answers.shape[1]) if labels is None else np.unique(labels)
    given = as_labels(answers)
    if labels is None:
        return np.unique(given)
    classes = np.unique(labels)
    class_indices(given, classes)
    return classes


def _take(X: Any, rows: np.ndarray) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[rows].reset_index(drop=True)
    return X.take(rows) if hasattr(X, "column_names") else X[rows]


def _with_numbers(X: Any, place: int, where: np.ndarray, numbers: np.ndarray) -> Any:
    """`X` with new numbers in some cells of a column, which keeps its type."""
    if not len(numbers):
        return X
    column = frames.columns(X)[place] if frames.is_frame(X) else X[:, place]
    cells = cut(column, slice(None)).copy()
    is_text = cells.dtype == object and all(isinstance(c, str | None) for c in cells)
    cells[where] = numbers.astype(str) if is_text else numbers
    if hasattr(X, "iloc"):
        X.isetitem(place, cells)
    elif hasattr(X, "column_names"):
        return X.set_column(place, X.column_names[place], [cells.tolist()])
    elif frames.is_frame(X):
        return X.with_columns(type(column)(column.name, cells.tolist(), strict=False))
    else:
        X[:, place] = cells
    return X
