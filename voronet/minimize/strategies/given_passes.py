"""Runs the user's passes on the teacher's own network, and undoes any that does harm."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voronet.core.network import Network
from voronet.minimize import checking
from voronet.minimize.options import Pass
from voronet.minimize.problem import Problem
from voronet.minimize.report import Recorder
from voronet.minimize.restarts import Restarts
from voronet.minimize.strategies import rare_classes
from voronet.minimize.strategies.pruning_path import Choice, PruningPath
from voronet.minimize.strategies.selection import loss_bound
from voronet.support.arrays import LabelledRows

# A network's accuracy, and how far it falls short of what must be kept: 0 if it does not.
_Assess = Callable[[Network], tuple[float, float]]


def keep_training(
    problem: Problem, passes: list[Pass], restarts: Restarts, recorder: Recorder
) -> Network:
    def assess(network: Network) -> tuple[float, float]:
        accuracy = float(checking.surely_right(network, *problem.table).mean())
        return accuracy, 1 - accuracy

    return _run(problem, passes, assess, restarts, recorder).network


def keep_accuracy(
    path: PruningPath, table: LabelledRows, passes: list[Pass], tolerance: float | None
) -> Choice:
    (fold,) = path.folds

    def assess(network: Network) -> tuple[float, float]:
        right = checking.surely_right(network, *fold.validation)
        shortfall = float(len(rare_classes.lost_of(path.protected, network, table)))
        if tolerance is not None and not np.array_equal(right, fold.teacher_right):
            shortfall += max(float(loss_bound(right, fold.teacher_right)) - tolerance, 0)
        return float(right.mean()), shortfall

    return _run(path.problem, passes, assess, path.restarts, path.recorder)


def _run(
    problem: Problem, passes: list[Pass], assess: _Assess, restarts: Restarts, recorder: Recorder
) -> Choice:
    network = None
    with restarts.stage("Running passes"):
        network = problem.teacher.exact_network()
        accuracy, shortfall = assess(network)
        recorder.record("source network", network, accuracy)
        for step in passes:
            if restarts.stopped():
                break
            name = getattr(step, "__name__", repr(step))
            result = _apply(name, step, network, problem.table)
            new_accuracy, new_shortfall = assess(result)
            recorder.record(name, result, new_accuracy)
            grew = problem.size(result) > problem.size(network)
            if new_shortfall > shortfall or (grew and not shortfall):
                recorder.note(f"{name} was undone: it lost rows or added size.")
            else:
                network, accuracy, shortfall = result, new_accuracy, new_shortfall
    if network is None:
        raise ValueError("the model's own network was not built in time; allow more time")
    if shortfall:
        raise ValueError(
            f"after these passes the accuracy is {accuracy:.4f}, which does not keep what was "
            "asked; start with the pass 'repair'"
        )
    return Choice(network, accuracy)


def _apply(name: str, step: Pass, network: Network, table: LabelledRows) -> Network:
    result = step(network, table.rows.copy(), network.classes[table.codes])
    if not isinstance(result, Network) or not (
        np.array_equal(result.classes, network.classes) and result.n_features == network.n_features
    ):
        raise ValueError(f"pass {name} must return a Network of the same classes")
    return replace(result, feature_names=network.feature_names, dtype=network.dtype)
