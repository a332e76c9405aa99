"""What the estimators share: checks of rows and labels, in scikit-learn's manner."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.precision import LARGEST_VALUE
from voronet.search import Searcher
from voronet.search.batches import Labeller


def checked_rows(estimator: Any, X: Any, *, reset: bool) -> np.ndarray:
    """`X` as finite floats. With `reset` its columns are recorded, otherwise they must match."""
    if not reset:
        check_is_fitted(estimator, "codebook_")
    if np.ma.is_masked(X):
        X = validation.as_table(X)
    types = [np.float64, np.float32]
    rows = validate_data(estimator, X, reset=reset, dtype=types, ensure_all_finite=False)
    validation.require_finite(rows, feature_names(estimator))
    if max(float(rows.max()), -float(rows.min())) > LARGEST_VALUE:
        problem = f"values beyond {LARGEST_VALUE:g} are too large; rescale the features"
        raise validation.RowError(int(abs(rows).max(axis=1).argmax()), None, problem)
    return rows


def checked_labels(classifier: Any, y: Any, n_rows: int) -> np.ndarray:
    """`y` as one class label a row; measurements such as 0.37 are refused."""
    if y is None:
        name = type(classifier).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    column_or_1d(y, warn=True)
    labels = validation.as_labels(y, n_rows)
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    return labels


def feature_names(estimator: Any) -> validation.Names:
    """The names of the columns that `estimator` was fitted on."""
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else tuple(names)


def classify(codebook: Codebook, rows: np.ndarray) -> np.ndarray:
    """The codebook's exact label for each row; a tie goes to the first class."""
    return Labeller(codebook, Searcher(codebook.sites, codebook.codes), codebook.classes).label(
        rows
    )


def generator(random_state: Any) -> np.random.Generator:
    """A generator for a seed, a RandomState or None."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
