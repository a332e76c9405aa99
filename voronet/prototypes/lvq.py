"""Learning vector quantisation as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from voronet.codebook import Codebook
from voronet.precision import LARGEST_VALUE
from voronet.prototypes import inputs, online, training
from voronet.prototypes.data import Labelled
from voronet.prototypes.starts import INITS
from voronet.prototypes.training import METHODS, Fit, Plan
from voronet.validation import as_labels, as_rows

_HALF_LIFE = 100  # partial_fit's rate has halved after this many rows a prototype


class LVQ(ClassifierMixin, BaseEstimator):
    """A classifier of a few prototypes, placed by learning vector quantisation.

    After `fit` it is at least as accurate on the training rows as its starting prototypes were.

    Parameters
    ----------
    n_prototypes : int, optional
        The most prototypes in all. Every class gets one, and the rest go where they are needed.
        By default as many as `init` has, or else the number is chosen on held-out rows.
    method : "soft", "lvq1", "olvq1", "lvq2.1", "lvq3", "glvq" or "gmlvq"
        "soft" is the most accurate with plain Euclidean distances. "gmlvq" learns a metric too.
    init : "kmeans", "som", "sample", an array of points, (points, labels) or a Codebook
        Points without labels, and the units of the map, are labelled by vote.
    learning_rate : float, optional
        The first rate, at most 0.1. It falls from there. The default depends on `method`.
    steps : int, optional
        How many rows training draws. The default grows with the table, up to a limit.
    random_state : int, RandomState or None

    Attributes
    ----------
    prototypes_ : array of shape (prototypes, features)
        In the user's coordinates.
    prototype_labels_ : array of shape (prototypes,)
    codebook_ : Codebook
        What `predict` uses. GMLVQ's matrix is its `matrix`.
    classes_ : array

    Examples
    --------
    >>> lvq = LVQ(2).fit([[0.0], [1.0], [8.0], [9.0]], ["low", "low", "high", "high"])
    >>> lvq.predict([[2.0]]).tolist()
    ['low']
    """

    def __init__(
        self,
        n_prototypes: int | None = None,
        method: str = "soft",
        init: Any = "kmeans",
        random_state: Any = 0,
        *,
        learning_rate: float | None = None,
        steps: int | None = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.method = method
        self.init = init
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.steps = steps

    def fit(self, X: Any, y: Any) -> Self:
        """Place and train the prototypes."""
        rows, labels = self._checked(X, y, reset=True)
        classes = np.unique(labels)
        plan = self._plan(classes)
        rng = inputs.generator(self.random_state)
        start, end = training.fit(rows, _codes(labels, classes, "y"), plan, rng)
        books = [
            self._codebook(fit, classes, rows.dtype)
            for fit in (end, start)
            if abs(fit.prototypes.points).max() <= LARGEST_VALUE
        ]
        self._adopt(max(books, key=lambda book: np.sum(inputs.classify(book, rows) == labels)))
        self._seen = len(rows)
        self._own_rates = np.full(len(self.prototypes_), plan.rate)
        return self

    def _is_online(self) -> bool:
        if self.method not in online.RULES:
            raise AttributeError(f"partial_fit needs a method among {online.RULES}")
        return True

    @available_if(_is_online)
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Apply the rule once to each row, in order, at a rate that falls from call to call.

        The first call places the prototypes. It needs `classes` unless `y` holds them all; a
        class that comes later gets one more prototype, on its first row.
        """
        first = not hasattr(self, "codebook_")
        rows, labels = self._checked(X, y, reset=first)
        known = np.unique(labels if classes is None else as_labels(classes))
        if not first:
            if classes is not None and not np.array_equal(known, self.classes_):
                raise ValueError(f"classes must stay {self.classes_.tolist()}, as at first")
            known = self.classes_
        plan, codes = self._plan(known), _codes(labels, known, "y")
        if first:
            rng = inputs.generator(self.random_state)
            start = training.fit(rows, codes, _first_plan(plan, codes, len(known)), rng)[
                0
            ].prototypes
            seen, own_rates, dtype = 0, np.empty(0), rows.dtype
        else:
            start = Labelled(self.codebook_.points, self.codebook_.codes.astype(np.int32))
            seen, own_rates, dtype = self._seen, self._own_rates, self.codebook_.dtype
        data = Labelled(np.array(rows, dtype=float, order="C"), codes)
        present, where = np.unique(codes, return_index=True)
        start = start.joined(data.take(where[~np.isin(present, start.codes)]))
        n, drawn = len(start.codes), np.arange(len(rows))
        own_rates = np.r_[own_rates, np.full(n - len(own_rates), plan.rate)]
        rates = plan.rate / (1 + (seen + drawn) / (_HALF_LIFE * n))
        end = online.follow(data, drawn, start, plan.method, rates, own_rates, plan.rate)
        if not abs(end.points).max() <= LARGEST_VALUE:
            raise ValueError(f"method={plan.method!r} diverged on these rows; use 'glvq', or fit")
        self._adopt(self._codebook(Fit(end, None), known, dtype))
        self._seen, self._own_rates = seen + len(rows), own_rates
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row's nearest prototype; a tie goes to the first class."""
        rows = inputs.checked_rows(self, X, reset=False)
        return inputs.classify(self.codebook_, rows)

    def _checked(self, X: Any, y: Any, *, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        rows = inputs.checked_rows(self, X, reset=reset)
        if y is None:
            raise ValueError("LVQ requires y to be passed, but the target y is None")
        column_or_1d(y, warn=True)
        labels = as_labels(y, len(rows))
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        return rows, labels

    def _plan(self, classes: np.ndarray) -> Plan:
        inputs.require_choice("method", self.method, METHODS)
        n, rate, init = self.n_prototypes, self.learning_rate, self._checked_init(classes)
        if n is not None:
            inputs.require_count("n_prototypes", n)
        if not isinstance(init, str):
            size = len(init.codes if isinstance(init, Labelled) else init)
            if n not in (None, size):
                raise ValueError(f"n_prototypes is {n}, but init has {size} points; leave it out")
            n = size
        if n is not None and n < len(classes):
            raise ValueError(
                f"n_prototypes must be at least {len(classes)}, one for each class, not {n}"
            )
        if rate is None:
            rate = training.FIRST_RATES[self.method]
        inputs.require_within("learning_rate", rate, 0.1)
        if self.steps is not None:
            inputs.require_count("steps", self.steps, least=0)
        return Plan(n and int(n), self.method, init, float(rate), self.steps and int(self.steps))

    def _checked_init(self, classes: np.ndarray) -> str | np.ndarray | Labelled:
        points, labels = self.init, None
        if isinstance(points, str):
            inputs.require_choice("init", points, INITS)
            return points
        try:
            if isinstance(points, Codebook):
                if not points.is_plain:
                    raise ValueError("the codebook has a map or metric; pass (points, labels)")
                numbered = np.array_equal(points.labels, np.arange(len(points.labels)))
                if not numbered or np.array_equal(points.labels, classes):
                    labels = points.labels
                points = points.points
            elif isinstance(points, tuple) and len(points) == 2 and np.ndim(points[0]) == 2:
                points, labels = points
            points = Codebook(
                as_rows(points, inputs.feature_names(self), self.n_features_in_)
            ).points
            if labels is None:
                return points
            codes = _codes(as_labels(labels, len(points)), classes, "it")
        except ValueError as error:
            raise ValueError(f"init is not usable: {error}") from error
        if lacking := np.delete(classes, codes).tolist():
            raise ValueError(
                f"init has no point of class {lacking[0]!r}; add one, or pass the points alone"
            )
        return Labelled(points, codes)

    def _codebook(self, fit: Fit, classes: np.ndarray, dtype: np.dtype) -> Codebook:
        points, codes = fit.prototypes
        return Codebook(
            points,
            classes[codes],
            matrix=fit.matrix,
            # Without a shift, the matrix would round away the detail of far-offset rows.
            shift=None if fit.matrix is None else np.median(points, axis=0),
            classes=classes,
            feature_names=inputs.feature_names(self),
            dtype=dtype,
        )

    def _adopt(self, codebook: Codebook) -> None:
        self.codebook_, self.classes_ = codebook, codebook.classes
        self.prototypes_, self.prototype_labels_ = codebook.points, codebook.labels


def _codes(labels: np.ndarray, classes: np.ndarray, owner: str) -> np.ndarray:
    if strangers := labels[~np.isin(labels, classes)][:1].tolist():
        raise ValueError(f"{owner} has the label {strangers[0]!r}, which is not among the classes")
    return np.searchsorted(classes, labels).astype(np.int32)


def _first_plan(plan: Plan, codes: np.ndarray, n_classes: int) -> Plan:
    """A plan that only places prototypes, and leaves room for the classes still to come."""
    absent = n_classes - len(np.unique(codes))
    return plan._replace(n=plan.n and plan.n - absent, steps=0)
