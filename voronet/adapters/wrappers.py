"""Pipelines and searches, taken apart into the steps that a row passes through."""

import sys
from collections.abc import Iterator
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from voronet.adapters.kinds import kind_of, refusal

_SEARCHES = (GridSearchCV, RandomizedSearchCV)


def stages_of(source: Any) -> Iterator[Any]:
    """What a row passes through, in order, without wrappers and skipped steps."""
    # imbalanced-learn is no dependency. Whoever holds its pipeline has imported it.
    resampling = getattr(sys.modules.get("imblearn.pipeline"), "Pipeline", Pipeline)
    kind = kind_of(source, (Pipeline, resampling, FrozenEstimator, *_SEARCHES))
    if kind in (Pipeline, resampling):
        for _, step in source.steps:
            is_sampler = kind is not Pipeline and hasattr(step, "fit_resample")
            if step is not None and step != "passthrough" and not is_sampler:
                yield from stages_of(step)
    elif kind is FrozenEstimator:
        yield from stages_of(source.estimator)
    elif kind in _SEARCHES:
        check_is_fitted(source)
        if not source.refit:
            raise refusal(source, "with refit=False it holds no fitted model")
        yield from stages_of(source.best_estimator_)
    else:
        yield source


def is_identity(stage: Any) -> bool:
    return kind_of(stage, [FunctionTransformer]) is not None and stage.func is None
