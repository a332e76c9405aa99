"""A user's teacher, asked about rows in the form of the user's own table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.core import frames
from voronet.core.inputs.cells import cut
from voronet.core.labels import class_indices, find_classes, one_hot
from voronet.core.precision import NO_CLASS
from voronet.core.synthetic import NumberFeature
from voronet.core.validation import as_labels, as_table
from voronet.support.arrays import chunks, row_hashes

Oracle = Callable[[np.ndarray], Any]  # rows -> probabilities (rows, classes), or labels (rows,)

_VALUES_A_CALL = 1 << 21


def ask(teacher: Oracle, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The teacher's probabilities (rows, classes), or 1 for its label if it gives those."""
    parts = chunks(len(rows), rows.shape[1] + len(classes), _VALUES_A_CALL)
    return np.vstack([_as_shares(teacher(rows[p]), len(rows[p]), classes) for p in parts])


def _as_shares(given: Any, n: int, classes: np.ndarray) -> np.ndarray:
    answers = np.asarray(given)
    if answers.shape == (n,):
        codes = find_classes(answers, classes)
        if (codes == NO_CLASS).any():
            unknown = answers[codes == NO_CLASS].tolist()[0]
            raise ValueError(f"the teacher gave the label {unknown!r}, which is not a known class")
        return one_hot(codes, len(classes))
    if answers.shape != (n, len(classes)):
        raise ValueError(
            f"the teacher must give labels of shape ({n},) or probabilities of shape "
            f"({n}, {len(classes)}), not shape {answers.shape}"
        )
    shares = answers.astype(np.float32)
    totals = shares.sum(axis=1, keepdims=True)
    if not ((shares >= 0).all() and np.isfinite(totals).all() and totals.all()):
        raise ValueError("the teacher's probabilities must be finite, at least 0, and not all 0")
    return shares / totals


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

        return ask(oracle, rows[:, None], self.classes).argmax(axis=1)

    def oracle(
        self, features: np.ndarray, origins: np.ndarray, numbers: dict[int, NumberFeature]
    ) -> Oracle:
        """The teacher as a function of features. `features` are those of the rows `origins` of X.

        A synthetic row has the categories of a real one, which lends it all but its `numbers`.
        Those go by their columns' places in X.
        """
        flags = np.setdiff1d(np.arange(features.shape[1]), [n.feature for n in numbers.values()])
        same = {key: row for row, key in enumerate(_keys(features))}
        alike = {key: row for row, key in enumerate(_keys(features[:, flags]))}

        def answer(rows: np.ndarray) -> np.ndarray:
            keys = zip(_keys(rows), _keys(rows[:, flags]), strict=True)
            donors = np.array([same.get(key, alike.get(kind, 0)) for key, kind in keys])
            raw = _take(self._X, origins[donors])
            for place, number in numbers.items():
                values = rows[:, number.feature]
                is_new = (values != features[donors, number.feature]) & number.is_present(rows)
                raw = _with_numbers(raw, place, is_new, values[is_new])
            return self._sorted_answers(raw)

        return answer


def _keys(rows: np.ndarray) -> list[int]:
    return row_hashes(rows).tolist()


def _as_table(X: Any) -> Any:
    if frames.is_frame(X):
        return frames.select_features(X, None)
    table = as_table(X)
    # An array of text would hold a list's numbers as text too, and has no room for longer ones.
    return np.array(X, object) if table.dtype.kind == "U" else table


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
