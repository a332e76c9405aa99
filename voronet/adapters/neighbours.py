"""scikit-learn's nearest-neighbour and nearest-centroid classifiers."""

from typing import Any

import numpy as np

from voronet.adapters.kinds import refusal
from voronet.adapters.steps import dense
from voronet.core.codebook import Codebook
from voronet.core.precision import ROUNDOFF64, round_origin

# A deviation this small beside a feature's values is the rounding of their mean.
_ONLY_ROUNDING = 1e-12

# The metrics that are Euclidean after a linear map, or cosine, and the parameters of each.
_METRICS = {
    "euclidean": (),
    "l2": (),
    "sqeuclidean": (),
    "cosine": (),
    "minkowski": ("p", "w"),
    "seuclidean": ("V",),
    "mahalanobis": ("V", "VI"),
}


def from_neighbours(source: Any) -> Codebook:
    """The codebook of a KNeighborsClassifier."""
    if source.n_neighbors != 1:
        raise refusal(source, f"n_neighbors={source.n_neighbors}; only n_neighbors=1 is supported")
    if source.outputs_2d_:
        raise refusal(source, "it is multi-output; fit one classifier for each column of y")
    if callable(source.weights):
        raise refusal(source, "weights is a function; use 'uniform' or 'distance'")
    _check_metric(source)
    points = dense(source, source._fit_X)
    matrix = _metric_matrix(source)
    return Codebook(
        points,
        source.classes_[source._y],
        matrix=matrix,
        shift=None if matrix is None else round_origin(points.astype(np.float64)),
        metric="cosine" if source.effective_metric_ == "cosine" else "euclidean",
    )


def _check_metric(source: Any) -> None:
    metric, parameters = source.effective_metric_, source.effective_metric_params_
    if not isinstance(metric, str) or metric not in _METRICS:
        raise refusal(source, f"metric={metric!r} is not one of {', '.join(_METRICS)}")
    if extra := sorted(set(parameters) - set(_METRICS[metric])):
        raise refusal(source, f"metric_params has {extra[0]!r}, which {metric} does not take")
    # scikit-learn reads the constructor's metric and p on some paths, the fitted ones on others.
    if source.metric == "minkowski":
        for p in (parameters.get("p"), source.p):
            if p not in (2, None):
                raise refusal(source, f"metric='minkowski' with p={p}; only p=2 is supported")
        changed = metric not in ("euclidean", "minkowski")
    else:
        changed = source.metric != metric
    if changed:
        raise refusal(source, f"metric was set to {source.metric!r} after fit; fit it again")


def _metric_matrix(source: Any) -> np.ndarray | None:
    """M such that the source's distance is the length of ``(x - y) @ M``; None for the identity."""
    metric = source.effective_metric_
    given = {
        name: np.asarray(values, dtype=np.float64)
        for name, values in source.effective_metric_params_.items()
        if values is not None
    }
    if metric == "minkowski":
        return np.sqrt(given["w"])
    if metric not in ("seuclidean", "mahalanobis"):
        return None
    if not given:
        raise refusal(source, f"{metric} needs {' or '.join(_METRICS[metric])} in metric_params")
    if metric == "seuclidean":
        if not (given["V"] > 0).all():
            raise refusal(source, "the variances V in metric_params must be positive")
        return 1 / np.sqrt(given["V"])
    return _square_root(source, given["VI"] if "VI" in given else np.linalg.inv(given["V"]))


def _square_root(source: Any, form: np.ndarray) -> np.ndarray:
    """M such that ``M @ M.T`` is the same quadratic form as `form`, which may be singular."""
    if form.shape != (source.n_features_in_,) * 2 or not np.isfinite(form).all():
        raise refusal(source, "VI must be finite, with a row and a column for each feature")
    # With a unit diagonal, features in very different units all keep their digits.
    units = np.sqrt(abs(np.diag(form)))
    units[units == 0] = 1
    values, vectors = np.linalg.eigh((form + form.T) / 2 / np.outer(units, units))
    if values[0] < -1e-12 * values[-1]:
        raise refusal(source, "VI is not positive semi-definite, so it gives no distance")
    values[values < len(values) * ROUNDOFF64 * values[-1]] = 0  # only the rounding of a 0
    return units[:, None] * vectors * np.sqrt(values)


def from_centroids(source: Any) -> Codebook:
    """The codebook of a NearestCentroid.

    With unequal priors it minimises ``|(x - centroid) / deviation|² + b``, ``b = -2 log prior``.
    That is a squared distance with one more coordinate: ``sqrt(b - min b)``, and 0 for x.
    Only the part of x within the centroids' span counts, which keeps the matrix narrow.
    """
    if source.metric != "euclidean":
        raise refusal(source, f"metric={source.metric!r}; only 'euclidean' is supported")
    classes, centroids, priors = source.classes_, source.centroids_, source.class_prior_
    if np.isclose(priors, 1 / len(classes)).all():
        return Codebook(centroids, classes)
    if priors.shape != classes.shape or not np.isfinite(priors).all():
        raise refusal(source, "priors must give each class one finite number")
    deviations = source.within_class_std_dev_
    if not np.isfinite(deviations).all():
        raise refusal(source, "unequal priors need a class with more than one row")
    flat = (deviations > 0) & (deviations < _ONLY_ROUNDING * abs(centroids).max(axis=0))
    if flat.any():
        raise refusal(
            source,
            f"feature {flat.argmax()} is constant within each class, so unequal priors divide it "
            "by a rounding error; drop it, or use priors='uniform'",
        )
    scale = 1 / np.where(deviations == 0, 1, deviations)
    shift = round_origin(centroids)
    possible = priors > 0
    heights = np.sqrt(2 * np.log(priors.max() / priors[possible]))
    points = (centroids[possible] - shift) * scale
    basis = np.linalg.qr(points.T)[0] if len(points) < len(scale) else np.eye(len(scale))
    basis[~points.any(axis=0)] = 0  # rounding here would make `decode` lean on an idle feature
    return Codebook(
        np.column_stack([points @ basis, heights]),
        classes[possible],
        matrix=np.pad(basis * scale[:, None], [(0, 0), (0, 1)]),
        shift=shift,
        mapped=True,
        classes=classes,
    )
