"""scikit-learn's affine transformers. Each function mirrors one class's `transform`."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition, preprocessing, random_projection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.utils.validation import check_is_fitted

from voronet.adapters.kinds import kind_of, refusal
from voronet.adapters.selection import SELECTORS, mapped_points, require_width, widen
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding

# 2 GiB of float64. A codebook and its map are dense.
MOST_DENSE_VALUES = 2**28


def fold(steps: list[Any], codebook: Codebook, dtype: np.dtype) -> Codebook:
    """The codebook that answers for x as `codebook` does for x after these fitted transformers.

    `dtype` is the type of the rows that the transformers get.
    """
    for selects, run in groupby(steps[::-1], lambda step: bool(kind_of(step, SELECTORS))):
        if selects:
            codebook = reduce(widen, (step.get_support() for step in run), codebook)
        else:
            codebook = prepend([as_embedding(step, dtype) for step in run][::-1], codebook)
    return codebook


def prepend(maps: list[Embedding], codebook: Codebook) -> Codebook:
    """The codebook that answers for x as `codebook` does for x after these maps."""
    shapes = [np.shape(each.matrix) for each in maps]  # type: ignore[arg-type]
    for earlier, later in pairwise([*shapes, (codebook.n_features,)]):
        require_width(earlier[-1], later[0])
    whole = reduce(Embedding.then, [*maps, codebook.embedding])
    return replace(
        codebook,
        points=mapped_points(codebook),
        mapped=True,
        shift=whole.shift,
        matrix=whole.matrix,
        offset=whole.offset,
        feature_names=None,
    )


def as_embedding(step: Any, dtype: np.dtype) -> Embedding:
    """The map that a fitted transformer applies to rows of type `dtype`."""
    kind = kind_of(step, _MAPS)
    if kind is None:
        raise refusal(
            step,
            "it is no ColumnTransformer, SimpleImputer, OneHotEncoder, OrdinalEncoder or "
            f"Normalizer, nor one of the affine steps {_NAMES}; apply it to the rows yourself and "
            "convert the steps after it, or let voronet.fit learn from this model as its teacher",
        )
    check_is_fitted(step)
    if getattr(step, "clip", False):
        raise refusal(step, "clip=True is not affine; fit it with clip=False")
    embedding = _MAPS[kind](step)
    if kind is preprocessing.StandardScaler and step.with_mean:
        return _affine(embedding.matrix, step.mean_.astype(dtype))  # as `transform` rounds it
    return embedding


def dense(owner: Any, values: Any) -> np.ndarray:
    """A fitted attribute of `owner` as an array, though it may be sparse."""
    if not sparse.issparse(values):
        return np.asarray(values)
    if values.shape[0] * values.shape[1] > MOST_DENSE_VALUES:
        raise refusal(owner, f"a sparse table of shape {values.shape} is too large to make dense")
    return values.toarray()


def _affine(matrix: Any, shift: Any = None, offset: Any = None) -> Embedding:
    shift, matrix, offset = (
        None if part is None else np.asarray(part, np.float64) for part in (shift, matrix, offset)
    )
    return Embedding(shift, matrix, offset)


def _scaling(step: Any, centre: Any, scale: Any) -> Embedding:
    scale = np.ones(step.n_features_in_) if scale is None else scale.astype(np.float64)
    return _affine(1 / scale, centre)


def _standard(step: Any) -> Embedding:
    centre = step.mean_ if step.with_mean else None
    return _scaling(step, centre, step.scale_ if step.with_std else None)


def _robust(step: Any) -> Embedding:
    centre = step.center_ if step.with_centering else None
    return _scaling(step, centre, step.scale_ if step.with_scaling else None)


def _max_abs(step: Any) -> Embedding:
    return _scaling(step, None, step.scale_)


def _min_max(step: Any) -> Embedding:
    low = step.data_min_.astype(np.float64)
    return _affine(step.scale_, low, low * step.scale_ + step.min_)


def _pca(step: Any) -> Embedding:
    matrix = step.components_.T.astype(np.float64)
    if step.whiten:
        deviations = np.sqrt(step.explained_variance_)
        matrix /= np.maximum(deviations, np.finfo(deviations.dtype).eps)
    return _affine(matrix, step.mean_)


def _ica(step: Any) -> Embedding:
    return _affine(step.components_.T, step.mean_ if step.whiten else None)


def _lda(step: Any) -> Embedding:
    if step.solver == "lsqr":
        raise refusal(step, "solver='lsqr' has no transform; use 'svd' or 'eigen'")
    matrix = step.scalings_[:, : len(step.get_feature_names_out())]
    return _affine(matrix, step.xbar_ if step.solver == "svd" else None)


def _projection(step: Any) -> Embedding:
    return _affine(dense(step, step.components_).T)


_MAPS: dict[type, Callable[[Any], Embedding]] = {
    preprocessing.StandardScaler: _standard,
    preprocessing.RobustScaler: _robust,
    preprocessing.MinMaxScaler: _min_max,
    preprocessing.MaxAbsScaler: _max_abs,
    decomposition.PCA: _pca,
    decomposition.IncrementalPCA: _pca,
    decomposition.TruncatedSVD: _projection,
    decomposition.FastICA: _ica,
    LinearDiscriminantAnalysis: _lda,
    NeighborhoodComponentsAnalysis: _projection,
    random_projection.GaussianRandomProjection: _projection,
    random_projection.SparseRandomProjection: _projection,
}
_NAMES = ", ".join(kind.__name__ for kind in (*_MAPS, *SELECTORS))
