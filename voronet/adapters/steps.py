"""scikit-learn's affine transformers. Each function mirrors one class's `transform`."""

from collections.abc import Callable
from functools import reduce
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import decomposition, preprocessing, random_projection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.utils.validation import check_is_fitted

from voronet.adapters.affine import Affine
from voronet.adapters.kinds import kind_of, refusal
from voronet.adapters.selection import SELECTORS, widen
from voronet.core.codebook import Codebook

# 2 GiB of float64. A codebook and its map are dense.
MOST_DENSE_VALUES = 2**28


def fold(steps: list[Any], codebook: Codebook) -> Codebook:
    """The codebook that answers for x as `codebook` does for x after these fitted transformers."""
    for selects, run in groupby(steps[::-1], lambda step: bool(kind_of(step, SELECTORS))):
        if selects:
            codebook = reduce(widen, (step.get_support() for step in run), codebook)
        else:
            maps = [_as_affine(step, codebook.dtype) for step in run]
            codebook = reduce(Affine.then, maps[::-1]).before(codebook)
    return codebook


def _as_affine(step: Any, dtype: np.dtype) -> Affine:
    """The map that a fitted transformer applies to rows of type `dtype`."""
    kind = kind_of(step, _MAPS)
    if kind is None:
        if isinstance(step, preprocessing.Normalizer):
            raise refusal(step, "it is not affine; leave it out and use metric='cosine'")
        raise refusal(step, f"it is not one of the affine steps {_NAMES}")
    check_is_fitted(step)
    if getattr(step, "clip", False):
        raise refusal(step, "clip=True is not affine; fit it with clip=False")
    affine = _MAPS[kind](step)
    if kind is preprocessing.StandardScaler:
        # It keeps its mean in float64, but rounds it to the type of the rows before use.
        return Affine.of(affine.matrix, affine.shift.astype(dtype))
    return affine


def dense(owner: Any, values: Any) -> np.ndarray:
    """A fitted attribute of `owner` as an array, though it may be sparse."""
    if not sparse.issparse(values):
        return np.asarray(values)
    if values.shape[0] * values.shape[1] > MOST_DENSE_VALUES:
        raise refusal(owner, f"a sparse table of shape {values.shape} is too large to make dense")
    return values.toarray()


def _scaling(step: Any, centre: Any, scale: Any) -> Affine:
    scale = np.ones(step.n_features_in_) if scale is None else scale.astype(np.float64)
    return Affine.of(1 / scale, centre)


def _standard(step: Any) -> Affine:
    centre = step.mean_ if step.with_mean else None
    return _scaling(step, centre, step.scale_ if step.with_std else None)


def _robust(step: Any) -> Affine:
    centre = step.center_ if step.with_centering else None
    return _scaling(step, centre, step.scale_ if step.with_scaling else None)


def _max_abs(step: Any) -> Affine:
    return _scaling(step, None, step.scale_)


def _min_max(step: Any) -> Affine:
    low = step.data_min_.astype(np.float64)
    return Affine.of(step.scale_, low, low * step.scale_ + step.min_)


def _pca(step: Any) -> Affine:
    matrix = step.components_.T.astype(np.float64)
    if step.whiten:
        deviations = np.sqrt(step.explained_variance_)
        matrix /= np.maximum(deviations, np.finfo(deviations.dtype).eps)
    sizes = np.hypot(step.mean_, _deviations(step))
    return Affine.of(matrix, step.mean_).rounding(sizes, step.components_.dtype)


def _svd(step: Any) -> Affine:
    return _projection(step).rounding(_deviations(step), step.components_.dtype)


def _deviations(step: Any) -> np.ndarray:
    """Each feature's standard deviation, as far as the components hold it."""
    return np.sqrt(step.explained_variance_ @ np.square(step.components_, dtype=np.float64))


def _ica(step: Any) -> Affine:
    if not step.whiten:
        return _projection(step)
    # Its rows are orthogonal, and `components_` is a rotation of it times a number.
    whitening = step.whitening_.astype(np.float64)
    inverse = whitening / np.square(whitening).sum(axis=1, keepdims=True)
    affine = Affine.of(step.components_.T, step.mean_)
    factor = np.linalg.norm(affine.matrix) / np.linalg.norm(whitening)
    return affine.rounding(np.linalg.norm(inverse, axis=0) / factor, step.components_.dtype)


def _lda(step: Any) -> Affine:
    if step.solver == "lsqr":
        raise refusal(step, "solver='lsqr' has no transform; use 'svd' or 'eigen'")
    matrix = step.scalings_[:, : len(step.get_feature_names_out())]
    return Affine.of(matrix, step.xbar_ if step.solver == "svd" else None)


def _projection(step: Any) -> Affine:
    return Affine.of(dense(step, step.components_).T)


_MAPS: dict[type, Callable[[Any], Affine]] = {
    preprocessing.StandardScaler: _standard,
    preprocessing.RobustScaler: _robust,
    preprocessing.MinMaxScaler: _min_max,
    preprocessing.MaxAbsScaler: _max_abs,
    decomposition.PCA: _pca,
    decomposition.IncrementalPCA: _pca,
    decomposition.TruncatedSVD: _svd,
    decomposition.FastICA: _ica,
    LinearDiscriminantAnalysis: _lda,
    NeighborhoodComponentsAnalysis: _projection,
    random_projection.GaussianRandomProjection: _projection,
    random_projection.SparseRandomProjection: _projection,
}
_NAMES = ", ".join(kind.__name__ for kind in (*_MAPS, *SELECTORS))
