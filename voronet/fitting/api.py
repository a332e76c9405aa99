"""`fit`: read the table, choose a model, and state what it is worth."""

import time
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from voronet.core.provenance import Estimate, Keeps, Provenance
from voronet.fitting.best import fit_best
from voronet.fitting.budget import fit_budget
from voronet.fitting.problem import Problem, pose
from voronet.fitting.report import FitReport, Found
from voronet.fitting.scoring import Score
from voronet.fitting.table import ColumnOptions
from voronet.model import Model
from voronet.rules import rule_for
from voronet.support.arrays import thinned
from voronet.support.parallel import count_workers
from voronet.support.parameters import require_choice, require_count, require_positive
from voronet.support.seeds import generator

_ROWS_A_CLASS = 200  # on which to see whether a class is lost


def fit(
    X: Any,
    y: Any = None,
    *,
    teacher: Any = None,
    max_bytes: int | None = None,
    validation: tuple[Any, Any] | None = None,
    ignore: Any = (),
    include: Any = (),
    categorical: Any = (),
    decimal: str = ".",
    random_state: Any = 0,
    time_limit: float | None = None,
    n_jobs: int | None = None,
) -> Model:
    """The smallest of the most accurate models found for a raw table. See its `report`.

    Ids, constant columns and free text are left out, categories are encoded, and missing cells are
    filled. Scalings, metrics, votes and prototypes are then compared by cross-validation.

    Parameters
    ----------
    X : array, or pandas, Polars or Arrow table of shape (rows, columns)
    y : array of shape (rows,), optional with a `teacher`
        Rows whose label is None, NaN or empty are left out.
    teacher : fitted classifier or function, optional
        The model learns its answers. It takes tables like `X`, and gives labels or probabilities.
    max_bytes : int, optional
        Give the most accurate integer model whose C header takes at most so much flash.
    validation : (X, y), optional
        Rows to choose and judge on, in place of cross-validation. The model does not learn them.
    ignore, include, categorical : column names or positions
        Columns to leave out; to use whatever they look like; and to read as categories.
    decimal : "." or ","
        The decimal mark of numbers that are given as text.
    time_limit : float, optional
        Seconds within which to finish, roughly. The result then depends on the machine.
    n_jobs : int, optional
        Threads, by default one a core. The result does not depend on it.

    Examples
    --------
    >>> table = [[1.5, "red"], [2.0, "red"], [None, "red"], [1.0, "green"], [2.5, "green"]]
    >>> fit(table, ["stop", "stop", "stop", "go", "go"]).predict([[None, "green"]]).tolist()
    ['go']
    """
    start = time.monotonic()
    require_choice("decimal", decimal, (".", ","))
    if max_bytes is not None:
        require_count("max_bytes", max_bytes)
    if time_limit is not None:
        require_positive("time_limit", time_limit, inf)
    workers = count_workers(n_jobs)
    rng = generator(random_state)
    options = ColumnOptions(ignore, include, categorical, decimal)
    problem = pose(X, y, teacher, validation, options, is_budgeted=max_bytes is not None)
    seconds = None if time_limit is None else max(1e-3, start + time_limit - time.monotonic())
    if max_bytes is None:
        return _finish(problem, fit_best(problem, rng, workers, seconds))
    return _finish(problem, fit_budget(problem, max_bytes, rng, seconds))


def _lost_classes(problem: Problem, model: Model) -> tuple[str, ...]:
    """The classes of which the model, which takes features, gets no training row right."""
    rows, codes = problem.training.data
    classes = problem.classes
    own = (np.flatnonzero(codes == code) for code in range(len(classes)))
    picks = np.concatenate([thinned(places, _ROWS_A_CLASS) for places in own])
    right = picks[model.predict(rows[picks], n_jobs=1) == classes[codes[picks]]]
    return tuple(map(str, classes[np.setdiff1d(codes, codes[right])].tolist()))


def _finish(problem: Problem, found: Found) -> Model:
    """The model with its stage, its stated accuracy and its report."""
    held_out = problem.validation is None
    # A teacher has most likely learnt the rows that its student is judged on.
    is_optimistic = held_out and problem.teacher is not None
    estimate = Estimate(float(found.accuracy or 0), len(found.answers), held_out, is_optimistic)
    provenance = None if found.accuracy is None else Provenance(Keeps.ACCURACY, estimate=estimate)
    rule = rule_for(found.source, provenance)
    rule.provenance = replace(rule.provenance, lost_classes=_lost_classes(problem, Model(rule)))
    model = Model(rule)
    if problem.stage is not None:
        model = model.with_inputs(problem.stage)
    classes = problem.classes
    score = None
    if found.truth is not None and len(found.truth):
        score = Score.of(classes[found.truth], classes[found.answers], classes)
    model.report = FitReport(
        rows=problem.n_rows,
        unlabelled_rows=problem.n_rows - problem.n_labelled,
        repeated_rows=problem.n_labelled - len(problem.origins),
        compared_rows=found.compared_rows,
        columns=problem.table.plans,
        candidates=found.candidates,
        chosen=found.description,
        accuracy=None if found.accuracy is None else estimate.accuracy,
        judged_on=estimate.describe_rows(),
        agreement=found.agreement,
        score=score,
        bytes=model.summary().bytes,
        flash_bytes=found.flash_bytes,
        cut_short=found.cut_short,
    )
    return model
