"""scikit-learn's nearest-neighbour and nearest-centroid classifiers."""

from typing import Any

import numpy as np

from voronet.adapters.kinds import refusal
from voronet.adapters.steps import dense
from voronet.core.codebook import Codebook
from voronet.core.precision import ROUNDOFF64, round_origin
from voronet.core.vote import Vote

# A deviation this small beside a feature's values is the rounding of their mean.
_ONLY_ROUNDING = 1e-12

# The metrics that are one of ours after a linear map, and the parameters of each.
_METRICS = {
    "euclidean": (),
    "l2": (),
    "sqeuclidean": (),
    "cosine": (),
    "manhattan": (),
    "l1": (),
    "cityblock": (),
    "minkowski": ("p", "w"),
    "seuclidean": ("V",),
    "mahalanobis": ("V", "VI"),
}


def from_neighbours(source: Any) -> Codebook:
    """The codebook of a KNeighborsClassifier."""
    if source.outputs_2d_:
        raise refusal(source, "it is multi-output; fit one classifier for each column of y")
    if callable(source.weights):
        raise refusal(source, "weights is a function; use 'uniform' or 'distance'")
    _check_metric(source)
    vote = Vote(source.n_neighbors, source.weights or "uniform")
    if vote.weighs_by_distance and source.effective_metric_ == "sqeuclidean":
        raise refusal(
            source,
            "with metric='sqeuclidean', a vote weighs one over the squared distance; use "
            "metric='euclidean' or weights='uniform'",
        )
    points = dense(source, source._fit_X)
    matrix = _metric_matrix(source)
    return Codebook(
        points,
        source.classes_[source._y],
        matrix=matrix,
        shift=None if matrix is None else round_origin(points.astype(np.float64)),
        metric=_metric_name(source),
        vote=vote,
    )


def _metric_name(source: Any) -> str:
    """Our name for what the source measures after `_metric_matrix`."""
    metric = source.effective_metric_
    if metric in ("manhattan", "l1", "cityblock") or source.effective_metric_params_.get("p") == 1:
        return "manhattan"
    return "cosine" if metric == "cosine" else "euclidean"


def _check_metric(source: Any) -> None:
    metric, parameters = source.effective_metric_, source.effective_metric_params_
    if not isinstance(metric, str) or metric not in _METRICS:
        raise refusal(source, f"metric={metric!r} is not one of {', '.join(_METRICS)}")
    if extra := sorted(set(parameters) - set(_METRICS[metric])):
        raise refusal(source, f"metric_params has {extra[0]!r}, which {metric} does not take")
    # scikit-learn reads the constructor's metric and p on some paths, the fitted ones on others.
    if source.metric == "minkowski":
        fitted = parameters.get("p", 1 if metric == "manhattan" else 2)
        if fitted not in (1, 2):
            raise refusal(source, f"metric='minkowski' with p={fitted}; use p=1 or p=2")
        if source.p not in (fitted, None):
            raise refusal(source, f"p={source.p}, but it was fitted with p={fitted}; set one p")
        changed = metric not in ("euclidean", "manhattan", "minkowski")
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
        return given["w"] ** (1 / given["p"])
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
