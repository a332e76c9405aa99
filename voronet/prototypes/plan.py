"""LVQ's parameters, checked against the table that it is fitted on."""

from typing import Any, NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.validation import as_labels, as_rows
from voronet.prototypes import inputs, online
from voronet.prototypes.data import Labelled
from voronet.prototypes.soft import RECIPES, Recipe
from voronet.prototypes.starts import INITS
from voronet.support.parameters import require_choice, require_count, require_positive

METHODS = ("soft", *online.RULES, "gmlvq")

_FIRST_RATES = {**online.FIRST_RATES, "soft": 0.1, "gmlvq": 0.03}
_WIDEST_MATRIX = 2048


class Plan(NamedTuple):
    """What to train. None leaves a choice open."""

    n: int | None
    method: str
    init: str | np.ndarray | Labelled
    rate: float
    steps: int | None
    recipe: Recipe = RECIPES[0]


def make_plan(lvq: Any, classes: np.ndarray) -> Plan:
    """The plan of an LVQ that has recorded its table's columns."""
    require_choice("method", lvq.method, METHODS)
    if lvq.method == "gmlvq" and lvq.n_features_in_ > _WIDEST_MATRIX:
        raise ValueError(
            f"method='gmlvq' takes at most {_WIDEST_MATRIX} features, not {lvq.n_features_in_}; "
            "put a PCA before it"
        )
    n, steps, init = lvq.n_prototypes, lvq.steps, _checked_init(lvq, classes)
    if n is not None:
        require_count("n_prototypes", n)
    if not isinstance(init, str):
        size = len(init.codes if isinstance(init, Labelled) else init)
        if n not in (None, size):
            raise ValueError(f"n_prototypes is {n}, but init has {size} points; leave it out")
        n = size
    if n is not None and n < len(classes):
        raise ValueError(f"n_prototypes must be at least {len(classes)}, one a class, not {n}")
    rate = _FIRST_RATES[lvq.method] if lvq.learning_rate is None else lvq.learning_rate
    require_positive("learning_rate", rate, 0.1)
    if steps is not None:
        require_count("steps", steps, least=0)
    return Plan(n and int(n), lvq.method, init, float(rate), steps and int(steps))


def _checked_init(lvq: Any, classes: np.ndarray) -> str | np.ndarray | Labelled:
    if isinstance(lvq.init, str):
        require_choice("init", lvq.init, INITS)
        return lvq.init
    try:
        points, labels = _points_and_labels(lvq.init, classes)
        book = Codebook(as_rows(points, inputs.feature_names(lvq), lvq.n_features_in_), labels)
    except ValueError as error:
        raise ValueError(
            f"init must be one of {INITS}, points, (points, labels) or a Codebook: {error}"
        ) from error
    if labels is None:
        return book.points
    codes = class_codes("init", book.labels, classes)
    if lacking := np.delete(classes, codes).tolist():
        raise ValueError(
            f"init has no point of class {lacking[0]!r}; add one, or pass the points alone"
        )
    return Labelled(book.points, codes)


def _points_and_labels(init: Any, classes: np.ndarray) -> tuple[Any, Any]:
    if isinstance(init, tuple) and len(init) == 2 and np.ndim(init[0]) == 2:
        return init[0], as_labels(init[1])
    if not isinstance(init, Codebook):
        return init, None
    if not init.is_plain:
        raise ValueError("this codebook has a map or a metric; pass its points and labels")
    numbered = np.array_equal(init.labels, np.arange(len(init.labels)))
    is_encoder = numbered and not np.array_equal(init.labels, classes)
    return init.points, None if is_encoder else init.labels


def class_codes(owner: str, labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The index of each of `owner`'s labels in the sorted `classes`."""
    if strangers := labels[~np.isin(labels, classes)][:1].tolist():
        raise ValueError(f"{owner} has the label {strangers[0]!r}, which is not among the classes")
    return np.searchsorted(classes, labels).astype(np.int32)
