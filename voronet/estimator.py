"""The whole chain, from labelled rows to a compiled model, as one scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from voronet.compiler import compile, convert
from voronet.core.codebook import Codebook
from voronet.core.embedding import EUCLIDEAN, METRICS
from voronet.core.scaling import standardiser
from voronet.prototypes import LVQ, inputs
from voronet.prototypes.frame import restored
from voronet.support.choices import LVQ_INITS, MINIMIZE_KEEPS
from voronet.support.parallel import check_jobs
from voronet.support.parameters import require_choice


class VoronoiClassifier(ClassifierMixin, BaseEstimator):
    """A compiled nearest-neighbour classifier, on all rows or on prototypes trained by LVQ.

    Parameters
    ----------
    n_prototypes : int or "auto", optional
        Train at most this many prototypes; "auto" chooses the number on held-out rows. By default
        nothing is trained, and the answers are exactly those of 1-NN.
    method : str
        As for `LVQ`. Like `init`, it matters only with `n_prototypes`.
    init : "kmeans", "som" or "sample"
    metric : "euclidean" or "cosine"
        Prototypes are Euclidean only.
    scale : bool
        Standardise the features. The scaling is part of the model, which takes unscaled rows.
    minimize : "training" or "accuracy", optional
        Replace the model by a far smaller network that keeps this; see `Model.minimize`.
    max_units : int, optional
    tolerance : float, optional
    keep_classes : bool
        As for `Model.minimize`.
    random_state : int, RandomState, Generator or None
    n_jobs : int, optional
        As for `Model.predict` and `Model.minimize`.

    Attributes
    ----------
    model_ : Model
        The compiled model, to inspect, save or export.
    codebook_ : Codebook
        The base points, before any minimising.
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

    def fit(self, X: Any, y: Any) -> Self:
        """Train the prototypes, if any, and compile the model."""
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
        if self.n_prototypes is None:
            # `rows` has lost a frame's column names.
            model = compile(X, labels, metric=self.metric, scale=bool(self.scale))
        else:
            model = convert(self._prototypes(rows, labels))
        codebook = model.codebook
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
        return self

    def _prototypes(self, rows: np.ndarray, labels: np.ndarray) -> Codebook:
        require_choice("init", self.init, LVQ_INITS)
        if METRICS[self.metric] is not EUCLIDEAN:
            raise ValueError(
                f"prototypes are trained for metric='euclidean', not {self.metric!r}; scale the "
                "rows to unit length, for training and prediction, and leave metric out"
            )
        n: Any = None if self.n_prototypes == "auto" else self.n_prototypes
        lvq = LVQ(n, self.method, self.init, self.random_state)
        names = inputs.feature_names(self)
        if not self.scale:
            return replace(lvq.fit(rows, labels).codebook_, feature_names=names)
        scaling = standardiser(rows)
        book = lvq.fit(scaling.apply(rows), labels).codebook_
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
        rows = inputs.checked_rows(self, X, reset=False)
        return self.model_.predict(rows, n_jobs=self.n_jobs)
