"""Takes a source apart into affine steps and a last model, and folds them into one codebook."""

import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.utils.validation import check_is_fitted

from voronet.adapters.agreement import reproduces
from voronet.adapters.kinds import kind_of, refusal, rounding_refusal
from voronet.adapters.neighbours import from_centroids, from_neighbours
from voronet.adapters.quantisers import from_kmeans, from_minisom
from voronet.adapters.row_types import row_types
from voronet.adapters.steps import fold
from voronet.adapters.tables import prepend_table_steps, split_steps
from voronet.adapters.wrappers import is_identity, stages_of
from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded

_READERS: dict[type, Callable[[Any], Codebook]] = {
    KNeighborsClassifier: from_neighbours,
    NearestCentroid: from_centroids,
    KMeans: from_kmeans,
    MiniBatchKMeans: from_kmeans,
}


def as_source(source: Any, X: Any = None, y: Any = None) -> Codebook | Encoded:
    """The codebook that gives the answers of a fitted model, or a ValueError that says why not.

    It stands behind an input stage if a step is not affine. Rows `X` and labels `y` label the
    points of a source that is no classifier, by vote.
    """
    if (X is None) != (y is None):
        raise ValueError("labelling by vote needs both X and y")
    stages = list(stages_of(source))
    if not (working := [stage for stage in stages if not is_identity(stage)]):
        raise refusal(source, "it holds no model")
    last = working[-1]
    table_steps, steps = split_steps(working[:-1])
    own = _read(last)
    if X is not None and hasattr(last, "__sklearn_tags__") and is_classifier(last):
        raise ValueError(f"{type(last).__name__} has labels of its own; leave out X and y")
    if isinstance(own, Encoded):
        if len(working) > 1:
            raise refusal(
                source,
                "its VoronoiClassifier(auto=True) encodes or imputes columns itself, after other "
                "steps; fit it on the raw table alone, or have those steps give it a NumPy "
                "array of numbers, none missing",
            )
        return own
    dtypes = row_types([*steps, last], own.dtype)
    codebook = fold(steps, own, dtypes[0])
    if hasattr(last, "predict"):
        _require_agreement(source, [*steps, last], own, codebook, dtypes)
    if X is not None and len(getattr(last, "dropped_units_", ())):
        # The units of a SOM that won no row in its fit may win one now.
        numbers = np.arange(len(last.prototypes_))
        own = replace(own, points=last.prototypes_, labels=numbers, classes=numbers)
        codebook = fold(steps, own, dtypes[0])
    names = None
    for stage in (*takewhile(is_identity, stages), working[0]):
        names = getattr(stage, "feature_names_in_", names)
    if not table_steps:
        named = codebook if names is None else replace(codebook, feature_names=tuple(names))
        return _relabel(named, X, y)
    whole = prepend_table_steps(table_steps, codebook, names, dtypes[0])
    if isinstance(whole, Codebook):
        return _relabel(whole, X, y)
    rows = None if X is None else whole.stage.transform(X)
    return Encoded(whole.stage, _relabel(whole.inner, rows, y))


def _relabel(codebook: Codebook, X: Any, y: Any) -> Codebook:
    if X is None:
        return codebook
    from voronet.prototypes.voting import label_by_vote

    # A calibration was fitted to the old labels.
    uncalibrated = replace(codebook, vote=replace(codebook.vote, calibration=None), table_rows=None)
    return label_by_vote(uncalibrated, X, y)[0]


def _require_agreement(
    source: Any, stages: list[Any], own: Codebook, codebook: Codebook, dtypes: tuple[np.dtype, ...]
) -> None:
    fitted, *others = dtypes
    if not reproduces(codebook, stages, own, fitted):
        raise rounding_refusal(source, fitted)
    if not all(reproduces(codebook, stages, own, dtype) for dtype in others):
        raise refusal(
            source,
            "StandardScaler rounds its mean to the rows' type, which changes answers here, and no "
            "step shows whether that was float32; subtract an offset from the features that lie "
            "far from 0, and fit again",
        )


def _read(source: Any) -> Codebook | Encoded:
    if isinstance(source, Codebook):
        return source
    if isinstance(source, type):
        raise ValueError(f"{source.__name__} is a class; pass a fitted instance of it")
    # MiniSom is no dependency. Whoever holds one has imported it.
    if (minisom := sys.modules.get("minisom")) and kind_of(source, [minisom.MiniSom]):
        return from_minisom(source)
    if kind := kind_of(source, _READERS):
        check_is_fitted(source)
        return _READERS[kind](source)
    if hasattr(source, "fit") and hasattr(source, "__sklearn_tags__"):
        check_is_fitted(source)
    if isinstance(getattr(source, "codebook_", None), Codebook):
        # An estimator that shows its codebook is held to the `predict` of the class that began it.
        kind_of(source, [kind for kind in type(source).__mro__ if "predict" in vars(kind)][-1:])
        if not hasattr(source, "model_"):
            return source.codebook_
        if source.model_.codebook is None:
            raise refusal(
                source,
                "with minimize it answers by a network, not by its base points; use its model_, "
                "which is compiled already, and scale=True in place of a scaler before it",
            )
        return source.model_.source
    names = ", ".join(kind.__name__ for kind in _READERS)
    raise refusal(
        source,
        f"the model must be one of LVQ, SOM, VoronoiClassifier, {names} and MiniSom; "
        "for plain arrays, use Codebook(points, labels)",
    )
