"""The pipeline: check the rows, set some aside, search, and state what the result keeps."""

import warnings
from typing import Any

import numpy as np

from voronet.core.precision import distinct_points
from voronet.minimize import checking, folds, results, separation
from voronet.minimize.options import MinimizeOptions
from voronet.minimize.problem import Problem
from voronet.minimize.report import Recorder
from voronet.minimize.restarts import Restarts
from voronet.minimize.results import Minimised
from voronet.minimize.state.working import OBJECTIVES
from voronet.minimize.strategies import given_passes, keep_accuracy, rare_classes
from voronet.minimize.strategies.keep_training import keep_training
from voronet.minimize.strategies.pruning_path import PruningPath
from voronet.minimize.teacher import Teacher, as_labelled_rows
from voronet.support.arrays import LabelledRows

_FRONTIER_SHARE = 0.1  # of the rows, held out to choose among sizes
_BUDGET_SHARE = 0.05  # fewer do where they only measure a result


def minimize(teacher: Teacher, X: Any, y: Any, options: MinimizeOptions) -> Minimised:
    """A small network that keeps what `options` ask of `teacher` on the rows `X`, labelled `y`."""
    restarts = Restarts(options.random_state, options.n_jobs, options.time_limit)
    table = as_labelled_rows(X, y, teacher, teacher.embedding)
    search = _keep_training if options.keep == "training" else _keep_accuracy
    with restarts.interruptible():
        result = search(teacher, table, options, restarts)
    if options.max_units is not None and result.network.n_units > options.max_units:
        cure = "allow more time" if restarts.cut_short else "raise it, or ask to keep less"
        raise ValueError(
            f"the smallest network found has {result.network.n_units} units, over "
            f"max_units={options.max_units}; {cure}"
        )
    if lost := result.report.lost_classes:
        message = f"the minimised network misses most or all rows of the classes {lost}"
        warnings.warn(message, stacklevel=3)
    return result


def frontier(teacher: Teacher, X: Any, y: Any, options: MinimizeOptions) -> list[Minimised]:
    """Networks of several sizes, smallest first, each more accurate than all before it."""
    restarts = Restarts(options.random_state, options.n_jobs, options.time_limit)
    table = as_labelled_rows(X, y, teacher, teacher.embedding)
    with restarts.interruptible():
        split = _split(teacher, table, options, _FRONTIER_SHARE, restarts.rng)
        problem = _problem(teacher, split[0].training, options)
        path = PruningPath(problem, split, np.zeros(0, np.int64), restarts)
        held_out = options.validation is None
        return [results.of_choice(c, path, table, held_out) for c in keep_accuracy.frontier(path)]


def _keep_training(
    teacher: Teacher, table: LabelledRows, options: MinimizeOptions, restarts: Restarts
) -> Minimised:
    recorder = Recorder()
    problem = _problem(teacher, _distinct_rows(table, teacher.dtype, recorder), options)
    with restarts.stage("Finding a lower bound"):
        bound = separation.lower_bound(*problem.table)
    if options.passes is None:
        network, bound = keep_training(problem, bound, restarts, recorder)
    else:
        network = given_passes.keep_training(problem, options.pass_functions, restarts, recorder)
    return results.of_training(network, bound, problem.table, table, restarts, recorder)


def _keep_accuracy(
    teacher: Teacher, table: LabelledRows, options: MinimizeOptions, restarts: Restarts
) -> Minimised:
    tolerance = options.allowed_loss
    if tolerance is None or options.validation:
        split = _split(teacher, table, options, _BUDGET_SHARE, restarts.rng)
        problem = _problem(teacher, split[0].training, options)
    else:
        # A tenth of the rows cannot resolve a point of accuracy, so every row validates once.
        split = folds.cross_validation(teacher, table, restarts.rng)
        problem = _problem(teacher, table, options)
    protected = np.zeros(0, np.int64)
    if options.keep_classes:
        protected = rare_classes.protected_classes(teacher, table, split, options.max_units)
    path = PruningPath(problem, split, protected, restarts)
    if options.passes is not None:
        choice = given_passes.keep_accuracy(path, table, options.pass_functions, tolerance)
    elif tolerance is None:
        choice = keep_accuracy.most_accurate(path, table, options.max_units or 0)
    else:
        choice = keep_accuracy.smallest(path, table, tolerance, options.max_units)
    return results.of_choice(choice, path, table, held_out=options.validation is None)


def _problem(teacher: Teacher, table: LabelledRows, options: MinimizeOptions) -> Problem:
    return Problem(table, teacher, OBJECTIVES[options.objective], options.settings)


def _split(
    teacher: Teacher,
    table: LabelledRows,
    options: MinimizeOptions,
    share: float,
    rng: np.random.Generator,
) -> list[folds.Fold]:
    if options.validation is None:
        return folds.hold_out(teacher, table, share, rng)
    validation = as_labelled_rows(*options.validation, teacher, teacher.embedding)
    return folds.given(teacher, table, validation)


def _distinct_rows(table: LabelledRows, dtype: np.dtype, recorder: Recorder) -> LabelledRows:
    """Each point once, with its majority; for a float32 model, as rounded too."""
    conflicts = distinct_points(*table).conflicts
    if conflicts:
        recorder.note(f"{conflicts:,} points have several labels; each keeps its majority.")
    if dtype == np.float32:
        table = table.joined(LabelledRows(checking.as_float32(table.rows), table.codes))
    distinct = distinct_points(*table)
    if distinct.conflicts > 2 * conflicts or not np.isfinite(table.rows).all():
        raise ValueError("the model's dtype, float32, cannot tell these rows apart")
    return LabelledRows(table.rows[distinct.rows], distinct.codes)
