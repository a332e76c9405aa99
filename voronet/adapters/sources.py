"""Takes a source apart into affine steps and a last model, and folds them into one codebook."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from voronet.adapters.agreement import reproduces
from voronet.adapters.kinds import kind_of, refusal
from voronet.adapters.neighbours import from_centroids, from_neighbours
from voronet.adapters.quantisers import from_kmeans, from_minisom
from voronet.adapters.row_types import row_types
from voronet.adapters.steps import fold
from voronet.core.codebook import Codebook

_READERS: dict[type, Callable[[Any], Codebook]] = {
    KNeighborsClassifier: from_neighbours,
    NearestCentroid: from_centroids,
    KMeans: from_kmeans,
    MiniBatchKMeans: from_kmeans,
}
_WRAPPERS = (Pipeline, FrozenEstimator, GridSearchCV, RandomizedSearchCV)


def as_codebook(source: Any, X: Any = None, y: Any = None) -> Codebook:
    """The codebook that gives the answers of a fitted model, or a ValueError that says why not.

    Rows `X` and labels `y` label the points of a source that is no classifier, by vote.
    """
    if (X is None) != (y is None):
        raise ValueError("labelling by vote needs both X and y")
    stages = list(_stages(source))
    if not (working := [stage for stage in stages if not _is_identity(stage)]):
        raise refusal(source, "it holds no model")
    *steps, last = working
    own = _read(last)
    if X is not None and hasattr(last, "__sklearn_tags__") and is_classifier(last):
        raise ValueError(f"{type(last).__name__} has labels of its own; leave out X and y")
    dtypes = row_types(working, own.dtype)
    codebook = fold(steps, own, dtypes[0])
    if hasattr(last, "predict"):
        _require_agreement(source, working, own, codebook, dtypes)
    if X is not None and len(getattr(last, "dropped_units_", ())):
        # The units of a SOM that won no row in its fit may win one now.
        numbers = np.arange(len(last.prototypes_))
        own = replace(own, points=last.prototypes_, labels=numbers, classes=numbers)
        codebook = fold(steps, own, dtypes[0])
    for stage in (*takewhile(_is_identity, stages), working[0]):
        if (names := getattr(stage, "feature_names_in_", None)) is not None:
            codebook = replace(codebook, feature_names=tuple(names))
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
        raise refusal(
            source,
            f"its own rounding errors in {fitted} decide some of its answers. If features lie far "
            "from 0 beside their spread, as timestamps do, put a StandardScaler first or subtract "
            "an offset from them; if it whitens or scales a component that has no variance, lower "
            "n_components",
        )
    if not all(reproduces(codebook, stages, own, dtype) for dtype in others):
        raise refusal(
            source,
            "StandardScaler rounds its mean to the rows' type, which changes answers here, and no "
            "step shows whether that was float32; subtract an offset from the features that lie "
            "far from 0, and fit again",
        )


def _stages(source: Any) -> Iterator[Any]:
    """What a row passes through, in order, without wrappers and skipped steps."""
    kind = kind_of(source, _WRAPPERS)
    if kind is Pipeline:
        for _, step in source.steps:
            if step is not None and step != "passthrough":
                yield from _stages(step)
    elif kind is FrozenEstimator:
        yield from _stages(source.estimator)
    elif kind in (GridSearchCV, RandomizedSearchCV):
        check_is_fitted(source)
        if not source.refit:
            raise refusal(source, "with refit=False it holds no fitted model")
        yield from _stages(source.best_estimator_)
    else:
        yield source


def _is_identity(stage: Any) -> bool:
    return kind_of(stage, [FunctionTransformer]) is not None and stage.func is None


def _read(source: Any) -> Codebook:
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
        if hasattr(source, "model_") and source.model_.codebook is None:
            raise refusal(
                source,
                "with minimize it answers by a network, not by its base points; use its model_, "
                "which is compiled already, and scale=True in place of a scaler before it",
            )
        return source.codebook_
    names = ", ".join(kind.__name__ for kind in _READERS)
    raise refusal(
        source,
        f"the model must be one of LVQ, SOM, VoronoiClassifier, {names} and MiniSom; "
        "for plain arrays, use Codebook(points, labels)",
    )
