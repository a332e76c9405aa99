"""The classifier that is distilled: any function from rows to classes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from voronet.core import validation
from voronet.core.embedding import Embedding
from voronet.core.labels import class_indices
from voronet.core.network import Network
from voronet.core.synthetic import Snap
from voronet.support.arrays import LabelledRows

Predict = Callable[[np.ndarray], np.ndarray]  # the user's float64 rows to class indices


def _as_made(synthetic: np.ndarray, real: np.ndarray) -> np.ndarray:
    return synthetic


class Refitted(NamedTuple):
    predict: Predict
    fair: bool  # whether nothing in it was learnt from the validation rows


@dataclass(frozen=True, eq=False)
class Teacher:
    """A classifier, what its students inherit, and what else it can do.

    Attributes
    ----------
    embedding
        Rows that this takes to values that are not finite are refused.
    refit
        Takes training and validation rows, and fits the classifier again without the latter.
        Without it, estimates from held-out rows are called optimistic.
    network
        A network that gives the same answers, if one is at hand.
    build_network
        Makes such a network, which `has_modest_network` if it is small enough to be a result.
    snap
        Makes synthetic rows valid.
    is_given
        Whether the user named this teacher. Then no other may label rows in its place.
    validation_answers
        Its answers for the user's validation rows, if it needs more of them than their features.
    """

    predict: Predict
    classes: np.ndarray
    n_features: int
    feature_names: validation.Names = None
    dtype: np.dtype = validation.FLOAT64
    embedding: Embedding = field(default_factory=Embedding)
    refit: Callable[[LabelledRows, LabelledRows], Refitted] | None = None
    network: Network | None = None
    build_network: Callable[[], Network] | None = None
    has_modest_network: bool = False
    snap: Snap = _as_made
    is_given: bool = False
    validation_answers: np.ndarray | None = None

    def exact_network(self) -> Network:
        if self.network is not None:
            return self.network
        if self.build_network is None:
            raise ValueError("passes need a network to start from, and this model has none")
        return self.build_network()


def as_labelled_rows(
    X: Any, y: Any, model: Teacher | Network, embedding: Embedding | None = None
) -> LabelledRows:
    """The user's rows as float64 and their class indices, checked against a model."""
    rows = validation.as_rows(X, model.feature_names, model.n_features).astype(float, copy=False)
    if not len(rows):
        raise ValueError("there must be at least one row")
    embedding = embedding or Embedding()
    usable = np.isfinite(embedding.apply(rows)).all(axis=1)
    if not usable.all():
        raise validation.RowError(int(usable.argmin()), None, embedding.fault)
    return LabelledRows(rows, class_indices(validation.as_labels(y, len(rows)), model.classes))
