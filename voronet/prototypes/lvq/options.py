"""LVQ's parameters, checked against the table that it is fitted on."""

from typing import Any, NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import COSINE, Embedding
from voronet.core.labels import class_indices
from voronet.core.validation import as_labels, as_rows
from voronet.prototypes import inputs
from voronet.prototypes.settings import CANDIDATES, FIRST_RATES
from voronet.support.arrays import LabelledRows
from voronet.support.choices import LVQ_INITS, LVQ_METHODS
from voronet.support.parameters import require_choice, require_count, require_positive

RULES = ("lvq1", "olvq1", "lvq2.1", "lvq3", "glvq")  # the online ones
_WIDEST_MATRIX = 2048


class LVQOptions(NamedTuple):
    """What to train. None leaves a choice open."""

    method: str
    rate: float
    n: int | None = None
    steps: int | None = None
    init: str = "kmeans"
    points: np.ndarray | None = None  # a given start, in place of `init`
    codes: np.ndarray | None = None  # its classes, if it has any
    inverse_temperature: float = CANDIDATES[0][0]
    jitter: float = CANDIDATES[0][1]
    sphere: tuple[np.ndarray, float] | None = None  # for cosine: the unit sphere, in the frame

    def constrained(self, prototypes: LabelledRows) -> LabelledRows:
        """The prototypes projected onto the `sphere`, if there is one."""
        if self.sphere is None:
            return prototypes
        centre, radius = self.sphere
        units = Embedding(centre, metric=COSINE).apply(prototypes.rows)
        units[np.isnan(units)] = units.shape[1] ** -0.5  # the centre itself has no direction
        return prototypes._replace(rows=(centre + radius * units).astype(prototypes.rows.dtype))


def checked_options(lvq: Any, classes: np.ndarray) -> LVQOptions:
    """The options of an LVQ that has recorded its table's columns."""
    require_choice("method", lvq.method, LVQ_METHODS)
    require_choice("metric", lvq.metric, ("euclidean", "cosine"))
    is_cosine = lvq.metric == COSINE.name
    if is_cosine and lvq.method == "gmlvq":
        raise ValueError("method='gmlvq' learns its own metric; leave metric out")
    if lvq.method == "gmlvq" and lvq.n_features_in_ > _WIDEST_MATRIX:
        raise ValueError(
            f"method='gmlvq' takes at most {_WIDEST_MATRIX} features, not {lvq.n_features_in_}; "
            "put a PCA before it"
        )
    rate = FIRST_RATES[lvq.method] if lvq.learning_rate is None else lvq.learning_rate
    require_positive("learning_rate", rate, 0.1)
    n, steps = lvq.n_prototypes, lvq.steps
    if n is not None:
        require_count("n_prototypes", n)
    if steps is not None:
        require_count("steps", steps, least=0)
    options = LVQOptions(lvq.method, float(rate), n and int(n), steps and int(steps))
    if is_cosine:
        options = options._replace(sphere=(np.zeros(lvq.n_features_in_), 1.0))
    if isinstance(lvq.init, str):
        require_choice("init", lvq.init, LVQ_INITS)
        options = options._replace(init=lvq.init)
    else:
        points, codes = _given_start(lvq, classes)
        if n not in (None, len(points)):
            raise ValueError(f"init has {len(points)} points, not {n}; leave n_prototypes out")
        n = len(points)
        points = options.constrained(LabelledRows(points, np.zeros(n))).rows
        options = options._replace(n=n, points=points, codes=codes)
    if n is not None and n < len(classes):
        raise ValueError(f"n_prototypes must be at least {len(classes)}, one a class, not {n}")
    return options


def _given_start(lvq: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    try:
        points, labels = _points_and_labels(lvq.init, classes)
        book = Codebook(as_rows(points, inputs.feature_names(lvq), lvq.n_features_in_), labels)
        if labels is None:
            return book.points, None
        codes = class_indices(book.labels, classes).astype(np.int32)
    except ValueError as error:
        raise ValueError(
            f"init must be one of {LVQ_INITS}, points, (points, labels) or a Codebook: {error}"
        ) from error
    if lacking := np.delete(classes, codes).tolist():
        raise ValueError(
            f"init has no point of class {lacking[0]!r}; add one, or pass the points alone"
        )
    return book.points, codes


def _points_and_labels(init: Any, classes: np.ndarray) -> tuple[Any, Any]:
    if isinstance(init, tuple) and len(init) == 2 and np.ndim(init[0]) == 2:
        return init[0], as_labels(init[1])
    if not isinstance(init, Codebook):
        return init, None
    if init.embedding.is_affine:
        raise ValueError("this codebook has an affine map; pass its points and labels")
    numbered = np.array_equal(init.labels, np.arange(len(init.labels)))
    is_encoder = numbered and not np.array_equal(init.labels, classes)
    return init.points, None if is_encoder else init.labels
