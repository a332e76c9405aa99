"""Learning vector quantisation as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from voronet.core.codebook import Codebook
from voronet.core.labels import class_indices
from voronet.core.validation import as_labels
from voronet.prototypes import inputs
from voronet.prototypes.frame import extent_of
from voronet.prototypes.lvq import streaming, training
from voronet.prototypes.lvq.options import RULES, checked_options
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
    ) -> None:
        self.n_prototypes = n_prototypes
        self.method = method
        self.init = init
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.steps = steps

    def fit(self, X: Any, y: Any) -> Self:
        """Place and train the prototypes."""
        rows, labels = inputs.checked_table(self, X, y, reset=True)
        classes, codes = np.unique(labels, return_inverse=True)
        options = checked_options(self, classes)
        rng = inputs.generator(self.random_state)
        start, end = training.fit(rows, codes.astype(np.int32), options, rng)
        # Training judged by rounded distances; this judges by the ones that `predict` uses.
        books = [self._codebook(classes, rows.dtype, *trained) for trained in (end, start)]
        book = max(books, key=lambda book: np.sum(inputs.classify(book, rows) == labels))
        prototypes = LabelledRows(book.points, book.codes.astype(np.int32))
        self._stream = streaming.Stream(prototypes, extent_of(rows, book.points))
        return self._adopt(book)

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
            if not self.codebook_.embedding.is_identity:
                raise ValueError("partial_fit cannot go on from a fit with method='gmlvq'")
            known = self.classes_
        options = checked_options(self, known)
        codes = class_indices(labels, known).astype(np.int32)
        batch = LabelledRows(np.array(rows, dtype=float, order="C"), codes)
        if first:
            rng = inputs.generator(self.random_state)
            self._stream = streaming.begin(batch, options, len(known), rng)
        self._stream = streaming.proceed(self._stream, batch, options, len(known))
        dtype = rows.dtype if first else self.codebook_.dtype
        return self._adopt(self._codebook(known, dtype, self._stream.prototypes, None))

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row's nearest prototype; a tie goes to the first class."""
        rows = inputs.checked_rows(self, X, reset=False)
        return inputs.classify(self.codebook_, rows)

    def _codebook(
        self, classes: np.ndarray, dtype: np.dtype, prototypes: LabelledRows, matrix: Any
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
        )

    def _adopt(self, codebook: Codebook) -> Self:
        self.codebook_, self.classes_ = codebook, codebook.classes
        self.prototypes_, self.prototype_labels_ = codebook.points, codebook.labels
        return self
