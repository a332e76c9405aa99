"""What the estimators share: checks of rows and labels, in scikit-learn's manner."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from voronet.core import frames, validation
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.integers import require_integers_apart
from voronet.core.precision import LARGEST_VALUE
from voronet.search import Labeller, Outputs, Searcher
from voronet.support import seeds


def checked_rows(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    """`X` as finite floats. With `reset` its columns are recorded, otherwise they must match."""
    if not reset:
        check_is_fitted(estimator, "codebook_")
    if frames.is_frame(X):
        if not reset and feature_names(estimator) is None:
            frames.require_in_order(X)
        X = _with_text_names(X, None if reset else feature_names(estimator))
        frames.require_no_times(X)
    elif np.ma.is_masked(X):
        X = validation.as_table(X)
    types = [np.float64, np.float32]
    rows = validate_data(estimator, X, reset=reset, dtype=types, ensure_all_finite=False)
    validation.require_finite(rows, feature_names(estimator))
    if max(float(rows.max()), -float(rows.min())) > LARGEST_VALUE:
        raise validation.RowError(int(abs(rows).max(axis=1).argmax()), None, Embedding().fault)
    return rows


def _with_text_names(frame: Any, known: frames.Names) -> Any:
    """scikit-learn compares only names that are all text, and reads other frames by position."""
    if not hasattr(frame, "set_axis") or all(type(key) is str for key in frame.columns):
        return frames.select_features(frame, None)
    frame = frames.select_features(frame, known)
    names = frames.column_names(frame)
    return frame if names is None else frame.set_axis(list(names), axis=1)


def checked_table(classifier: Any, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
    """`checked_rows`, and one class label for each; measurements such as 0.37 are refused."""
    rows = checked_rows(classifier, X, reset=reset)
    if y is None:
        name = type(classifier).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    column_or_1d(y, warn=True)
    labels = validation.as_labels(y, len(rows))
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    require_integers_apart(X, rows, labels)
    return rows, labels


def feature_names(estimator: Any) -> frames.Names:
    """The names of the columns that `estimator` was fitted on."""
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(names)


def classify(book: Codebook, rows: np.ndarray) -> np.ndarray:
    """The codebook's exact label for each row; a tie goes to the first class."""
    return Labeller.of(book, Searcher.of(book)).label(rows)


def outputs(book: Codebook) -> Outputs:
    searcher = Searcher.of(book)
    return Outputs(book, searcher, Labeller.of(book, searcher))


def decision_values(probabilities: np.ndarray) -> np.ndarray:
    """Log-probabilities, kept finite; for two classes, as scikit-learn asks, the log-odds alone."""
    logs = np.log(probabilities.clip(min=np.finfo(float).tiny))
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = validation.as_parameter("sample_weight", sample_weight, (n_rows,))
    if weights.min() < 0 or not weights.any():
        raise ValueError("no sample_weight may be negative, nor may all weights be zero")
    return weights


def generator(random_state: Any) -> np.random.Generator:
    """As in scikit-learn, a number seeds a RandomState, and None stands for NumPy's global one."""
    is_generator = isinstance(random_state, np.random.Generator)
    return seeds.generator(random_state if is_generator else check_random_state(random_state))
