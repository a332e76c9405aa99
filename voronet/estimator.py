"""The whole chain, from labelled rows to a compiled model, as one scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from voronet.compiler import compile, convert
from voronet.core.codebook import Codebook
from voronet.core.embedding import METRICS
from voronet.core.scaling import standardiser
from voronet.fitting.api import fit
from voronet.model import Model
from voronet.prototypes import LVQ, inputs
from voronet.prototypes.frame import restored
from voronet.prototypes.soft_neighbour import SoftNeighbour
from voronet.support.choices import LVQ_INITS, MINIMIZE_KEEPS
from voronet.support.parallel import check_jobs
from voronet.support.parameters import require_choice


class VoronoiClassifier(ClassifierMixin, BaseEstimator):
    """A compiled nearest-neighbour classifier, on all rows or on prototypes trained by LVQ.

    Parameters
    ----------
    n_prototypes : int or "auto", optional
        Train at most this many prototypes; "auto" chooses the number on held-out rows. By default
        nothing is trained, and the answers are exactly those of k-NN.
    method : str
        As for `LVQ`. Like `init`, it matters only with `n_prototypes`.
    init : "kmeans", "som" or "sample"
    n_neighbors : int
    weights : "uniform" or "distance"
        As for `compile`. Prototypes take one neighbour.
    metric : "euclidean", "cosine" or "manhattan"
        Prototypes take the first two.
    max_distance, reject_rate, outlier_label : optional
        As for `Model.with_outliers`. With prototypes, `reject_rate` is that of the training rows.
    scale : bool
        Standardise the features. The scaling is part of the model, which takes unscaled rows.
    minimize : "training" or "accuracy", optional
        Replace the model by a far smaller network that keeps this; see `Model.minimize`.
    max_units : int, optional
    tolerance : float, optional
    keep_classes : bool
        As for `Model.minimize`.
    auto : bool
        Let `voronet.fit` choose the model, on a table that may have text and missing cells.
        Then only `random_state` and `n_jobs` may be set.
    random_state : int, RandomState, Generator or None
    n_jobs : int, optional
        As for `Model.predict` and `Model.minimize`.

    Attributes
    ----------
    model_ : Model
        The compiled model, to inspect, save or export.
    codebook_ : Codebook
        The base points, before any minimising, and behind `model_.inputs` if there are any.
    classes_ : array

    Examples
    --------
    >>> classifier = VoronoiClassifier().fit([[0.0], [1.0], [8.0]], ["low", "low", "high"])
    >>> classifier.predict([[5.0]]).tolist()
    ['high']
    """

    def __init__(
        self,
        n_prototypes: int | str | None = None,
        *,
        method: str = "soft",
        init: str = "kmeans",
        metric: str = "euclidean",
        scale: bool = False,
        minimize: str | None = None,
        max_units: int | None = None,
        tolerance: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        keep_classes: bool = True,
        n_neighbors: int = 1,
        weights: str = "uniform",
        max_distance: float | None = None,
        reject_rate: float | None = None,
        outlier_label: Any = None,
        auto: bool = False,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.method = method
        self.init = init
        self.metric = metric
        self.scale = scale
        self.minimize = minimize
        self.max_units = max_units
        self.tolerance = tolerance
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.keep_classes = keep_classes
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.max_distance = max_distance
        self.reject_rate = reject_rate
        self.outlier_label = outlier_label
        self.auto = auto

    def fit(self, X: Any, y: Any) -> Self:
        """Train the prototypes, if any, and compile the model."""
        if self.auto:
            return self._choose(X, y)
        require_choice("metric", self.metric, METRICS)
        if not isinstance(self.scale, bool | np.bool_):
            raise ValueError(f"scale must be True or False, not {self.scale!r}")
        if self.minimize is not None:
            require_choice("minimize", self.minimize, MINIMIZE_KEEPS)
        elif self.max_units is not None:
            raise ValueError("max_units needs minimize='training' or 'accuracy'")
        if self.tolerance is not None and self.minimize != "accuracy":
            raise ValueError("tolerance needs minimize='accuracy'")
        check_jobs(self.n_jobs)
        rows, labels = inputs.checked_table(self, X, y, reset=True)
        if self.minimize == "accuracy" and len(rows) == 1:
            raise ValueError("minimize='accuracy' leaves rows out to judge by, but X has 1 sample")
        model = self._compile(X, rows, labels)
        codebook = model.codebook
        assert codebook is not None
        if self.minimize is not None:
            model = model.minimize(
                rows,
                labels,
                self.minimize,
                tolerance=self.tolerance,
                max_units=self.max_units,
                keep_classes=self.keep_classes,
                random_state=self.random_state,
                n_jobs=self.n_jobs,
            )
        self.model_, self.codebook_, self.classes_ = model, codebook, model.classes
        self._soft: Any = None
        if self.minimize is None:
            self._soft = SoftNeighbour(codebook, rows, labels) if self._is_one_nn else model
        return self

    def _choose(self, X: Any, y: Any) -> Self:
        defaults = VoronoiClassifier(auto=self.auto, random_state=None).get_params()
        del defaults["random_state"], defaults["n_jobs"]
        if given := [name for name, value in defaults.items() if getattr(self, name) != value]:
            raise ValueError(f"auto=True chooses the model itself; leave {given[0]} out")
        self.model_ = self._soft = fit(X, y, random_state=self.random_state, n_jobs=self.n_jobs)
        validate_data(self, X, skip_check_array=True)
        assert self.model_.codebook is not None
        self.codebook_ = self.model_.codebook
        self.classes_ = self.model_.classes
        return self

    def _rows(self, X: Any) -> Any:
        if not self.auto:
            return inputs.checked_rows(self, X, reset=False)
        check_is_fitted(self, "model_")
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = bool(self.auto)
        return tags

    @property
    def _is_one_nn(self) -> bool:
        return self.n_prototypes is None and self.n_neighbors == 1

    def _compile(self, X: Any, rows: np.ndarray, labels: np.ndarray) -> Model:
        """`rows` have lost the column names of the frame `X`."""
        outliers = {"reject_rate": self.reject_rate, "outlier_label": self.outlier_label}
        if self.n_prototypes is None:
            return compile(
                X,
                labels,
                n_neighbors=self.n_neighbors,
                weights=self.weights,
                metric=self.metric,
                scale=bool(self.scale),
                max_distance=self.max_distance,
                **outliers,
            )
        model = convert(self._prototypes(rows, labels))
        if self.max_distance is None and all(value is None for value in outliers.values()):
            return model
        known = None if self.reject_rate is None else rows
        return model.with_outliers(self.max_distance, X=known, **outliers)

    def _prototypes(self, rows: np.ndarray, labels: np.ndarray) -> Codebook:
        require_choice("init", self.init, LVQ_INITS)
        if self.n_neighbors != 1:
            raise ValueError("prototypes are trained for one neighbour; leave n_neighbors out")
        n: Any = None if self.n_prototypes == "auto" else self.n_prototypes
        lvq = LVQ(n, self.method, self.init, self.random_state, metric=self.metric)
        names = inputs.feature_names(self)
        if not self.scale:
            return replace(lvq.fit(rows, labels).codebook_, feature_names=names)
        scaling = standardiser(rows, self.metric)
        book = lvq.fit(scaling.affine(rows), labels).codebook_
        return replace(
            book,
            points=restored(scaling, book.points),
            shift=scaling.shift,
            matrix=scaling.matrix if book.matrix is None else scaling.pull_back(book.matrix.T).T,
            dtype=rows.dtype,
            feature_names=names,
        )

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row."""
        rows = self._rows(X)
        return self.model_.predict(rows, n_jobs=self.n_jobs)

    def _has_probabilities(self) -> bool:
        if self.minimize is not None:
            raise AttributeError("a minimised network gives labels only; leave minimize out")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability: a vote's share, or else calibrated on held-out rows."""
        rows = self._rows(X)
        return self._soft.predict_proba(rows, self.n_jobs)

    @available_if(_has_probabilities)
    def decision_function(self, X: Any) -> np.ndarray:
        """The logarithms of `predict_proba`; for two classes, the second one's log-odds."""
        return inputs.decision_values(self.predict_proba(X))
