"""Learning vector quantisation as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding, Metric
from voronet.core.labels import class_indices
from voronet.core.validation import RowError, as_labels
from voronet.core.vote import Calibration, Vote
from voronet.prototypes import inputs
from voronet.prototypes.frame import extent_of
from voronet.prototypes.lvq import streaming, training
from voronet.prototypes.lvq.options import RULES, checked_options
from voronet.prototypes.lvq.weighting import merge_copies
from voronet.support.arrays import LabelledRows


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
    metric : "euclidean" or "cosine"
        Under cosine, as for embeddings, the prototypes are of unit length.
    random_state : int, RandomState, Generator or None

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
        metric: str = "euclidean",
    ) -> None:
        self.n_prototypes = n_prototypes
        self.method = method
        self.init = init
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.steps = steps
        self.metric = metric

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Place and train the prototypes. A row is drawn as often as its `sample_weight` says."""
        rows, labels = inputs.checked_table(self, X, y, reset=True)
        weights = None
        if sample_weight is not None:
            weights = inputs.checked_weights(sample_weight, len(rows))
            rows, labels, weights = (part[weights > 0] for part in (rows, labels, weights))
        classes, codes = np.unique(labels, return_inverse=True)
        options = checked_options(self, classes)
        table = LabelledRows(self._normalised(rows), codes)
        (rows, codes), weights = merge_copies(table, weights)
        labels = classes[codes]
        rng = inputs.generator(self.random_state)
        start, end, calibration = training.fit(rows, codes.astype(np.int32), options, rng, weights)

        def accuracy(book: Codebook) -> float:
            return float(np.average(inputs.classify(book, rows) == labels, weights=weights))

        # Training judged by rounded distances; this judges by the ones that `predict` uses.
        books = [self._codebook(classes, rows.dtype, calibration, *each) for each in (end, start)]
        book = max(books, key=accuracy)
        prototypes = LabelledRows(book.points, book.codes.astype(np.int32))
        self._stream = streaming.Stream(prototypes, extent_of(rows, book.points), calibration)
        return self._adopt(book)

    def _normalised(self, rows: np.ndarray) -> np.ndarray:
        embedding = Embedding(metric=Metric.named(self.metric))
        units = embedding.apply(rows).astype(rows.dtype, copy=False)
        if (is_zero := np.isnan(units[:, 0])).any():
            raise RowError(int(is_zero.argmax()), None, embedding.fault)
        return units

    def _is_online(self) -> bool:
        if self.method not in RULES:
            raise AttributeError(f"partial_fit needs a method among {RULES}")
        return True

    @available_if(_is_online)
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Apply the rule once to each row, in order, at a rate that falls from call to call.

        The first call places the prototypes, and needs `classes` unless `y` holds them all. A
        class that comes later gets a prototype on its first row. While there are fewer than
        `n_prototypes`, misclassified rows become prototypes too.
        """
        first = not hasattr(self, "codebook_")
        rows, labels = inputs.checked_table(self, X, y, reset=first)
        known = np.unique(labels if classes is None else as_labels(classes))
        if not first:
            if classes is not None and not np.array_equal(known, self.classes_):
                raise ValueError(f"classes must stay {self.classes_.tolist()}, as at first")
            if self.codebook_.embedding.is_affine:
                raise ValueError("partial_fit cannot go on from a fit with method='gmlvq'")
            known = self.classes_
        options = checked_options(self, known)
        codes = class_indices(labels, known).astype(np.int32)
        batch = LabelledRows(np.array(self._normalised(rows), dtype=float, order="C"), codes)
        if first:
            rng = inputs.generator(self.random_state)
            self._stream = streaming.begin(batch, options, len(known), rng)
        self._stream = streaming.proceed(self._stream, batch, options, len(known))
        dtype = rows.dtype if first else self.codebook_.dtype
        stream = self._stream
        return self._adopt(self._codebook(known, dtype, stream.calibration, stream.prototypes))

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row's nearest prototype; a tie goes to the first class."""
        rows = inputs.checked_rows(self, X, reset=False)
        return inputs.classify(self.codebook_, rows)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, calibrated on held-out rows. The largest is the label's."""
        rows = inputs.checked_rows(self, X, reset=False)
        return inputs.outputs(self.codebook_).probabilities(rows, None)

    def decision_function(self, X: Any) -> np.ndarray:
        """The logarithms of `predict_proba`; for two classes, the second one's log-odds."""
        return inputs.decision_values(self.predict_proba(X))

    def _codebook(
        self,
        classes: np.ndarray,
        dtype: np.dtype,
        calibration: Calibration,
        prototypes: LabelledRows,
        matrix: Any = None,
    ) -> Codebook:
        points, codes = prototypes
        return Codebook(
            points,
            classes[codes],
            matrix=matrix,
            # Without a shift, the matrix would round away the detail of far-offset rows.
            shift=None if matrix is None else np.median(points, axis=0),
            classes=classes,
            feature_names=inputs.feature_names(self),
            dtype=dtype,
            metric=self.metric,
            vote=Vote(calibration=calibration),
        )

    def _adopt(self, codebook: Codebook) -> Self:
        self.codebook_, self.classes_ = codebook, codebook.classes
        self.prototypes_, self.prototype_labels_ = codebook.points, codebook.labels
        return self
