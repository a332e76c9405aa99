"""Choices along a pruning path: within a budget, within a tolerance, or a frontier."""

from functools import partial

import numpy as np

from voronet.core.network import Network
from voronet.minimize.strategies import rare_classes
from voronet.minimize.strategies.pruning_path import Candidate, Choice, PruningPath
from voronet.minimize.strategies.selection import CLEARLY, corrected_accuracy, loss_bound
from voronet.support.arrays import LabelledRows
from voronet.support.holdout import mcnemar

_TREE_UNITS = 256


def most_accurate(path: PruningPath, table: LabelledRows, max_units: int) -> Choice:
    """The best network of at most `max_units`.

    The validation rows are few, so the transfer set chooses among networks of full size, and
    another takes their place only if it is clearly better.
    """
    problem = path.problem
    exact = problem.teacher.network
    most = max_units if exact is None else min(max_units, exact.n_units)
    largest = np.inf if exact is None else problem.size(exact)
    if most >= 2 and problem.n_classes > 1:
        with path.restarts.stage("Minimising"):
            _search_budget(path, most)
        if path.restarts.cut_short:
            path.add_trees(most)
    within = [c for c in _within(path, most) if problem.size(c.network) <= largest]
    losses = [_lost(path, candidate, table) for candidate in within]
    allowed = [candidate for candidate, lost in zip(within, losses, strict=True) if not len(lost)]
    if not allowed:
        labels = problem.teacher.classes[min(losses, key=len)]
        option = "time_limit" if path.restarts.cut_short else "max_units"
        raise rare_classes.refusal(f"within max_units={max_units} ", labels, option)
    right = np.array([candidate.right for candidate in allowed])
    fidelities = [candidate.fidelity for candidate in allowed]

    def choose(rows: np.ndarray) -> int:
        seen = right[:, rows]
        hits = seen.sum(axis=1)
        best = max(range(len(allowed)), key=lambda i: (fidelities[i], hits[i]))
        better = mcnemar(seen, seen[best]).exceeds(CLEARLY)
        return int(np.where(better, hits, -1).argmax()) if better.any() else best

    chosen = choose(np.arange(right.shape[1]))
    accuracy = corrected_accuracy(right, chosen, choose)
    return Choice(allowed[chosen].network, accuracy, allowed[chosen].agreement)


def _search_budget(path: PruningPath, units: int) -> None:
    path.start(units, n_restarts=8 if units <= 100 else 4 if units <= 500 else 2)
    while max(candidate.network.n_units for candidate in path.current) > units:
        path.shrink(path.settings.kept_a_round, units)
    if polished := path.polish(path.current):
        best = max(polished, key=lambda candidate: candidate.fidelity)
        path.current = [best]
        path.shrink_until(
            lambda now: bool(mcnemar(best.right, now[0].right).exceeds(CLEARLY)),
            path.settings.kept_when_far,
        )


def smallest(
    path: PruningPath, table: LabelledRows, tolerance: float, max_units: int | None
) -> Choice:
    """The smallest network whose loss is within `tolerance` by its upper confidence bound."""
    teacher = path.problem.teacher
    with path.restarts.stage("Minimising"):
        _search_tolerance(path, tolerance, max_units)
    if path.restarts.cut_short and not _passing(path, tolerance, max_units):
        path.add_trees(max_units or _TREE_UNITS)
    passing = _passing(path, tolerance, max_units)
    lost = np.zeros(0, np.int64)
    for candidate in passing:
        if candidate.network is teacher.network:
            return Choice(candidate.network, candidate.accuracy)
        for network in path.finish(candidate):
            lost = rare_classes.lost_of(path.protected, network, table)
            if not len(lost) and (max_units is None or network.n_units <= max_units):
                return Choice(network, _corrected(path, candidate, tolerance), candidate.agreement)
    best = min(_within(path, max_units), key=partial(_bound, path))
    nearest_miss = (
        f"the best has {best.network.n_units} units and, for all that {len(best.right):,} "
        f"validation rows can show, may lose {_bound(path, best):.4f}"
    )
    if exact := _exact_within(path, max_units):
        path.recorder.note(
            f"No smaller network was shown to keep the tolerance ({nearest_miss}), so this is the "
            "exact one. Raise tolerance, or give max_units alone."
        )
        return Choice(exact, float(path.teacher_right.mean()))
    limit = "" if max_units is None else f"within max_units={max_units} "
    if len(lost):
        raise rare_classes.refusal(limit, teacher.classes[lost], "max_units or tolerance")
    cure = "raise tolerance, or give max_units alone"
    if teacher.is_given and path.is_cross_validated:
        cure = f"if the teacher has seen these rows, give new ones as validation; or {cure}"
    raise ValueError(
        f"no network {limit}was shown to lose at most {tolerance:g} of accuracy; {nearest_miss}; "
        + ("allow more time" if path.restarts.cut_short else cure)
    )


def _exact_within(path: PruningPath, max_units: int | None) -> Network | None:
    teacher = path.problem.teacher
    if teacher.has_modest_network and not path.restarts.stopped():
        with path.restarts.stage("Building the exact network"):
            exact = teacher.exact_network()
            if max_units is None or exact.n_units <= max_units:
                return exact
    return None


def _search_tolerance(path: PruningPath, tolerance: float, max_units: int | None) -> None:
    problem = path.problem
    hopeless = path.teacher_right.mean() - tolerance - 0.01 - 0.5 / np.sqrt(len(path.teacher_right))
    passing = partial(_passing, path, tolerance, max_units)
    if problem.n_classes == 1 or any(not candidate.network.n_units for candidate in passing()):
        return
    for scale in (1, 3):
        _start(path, scale)
        path.shrink_until(
            lambda now: all(candidate.accuracy < hopeless for candidate in now),
            path.settings.kept_a_round,
        )
        # What is polished on all rows after cross-validation has that gain as a further margin.
        if not (path.is_cross_validated and any(candidate.students for candidate in passing())):
            size = min((problem.size(candidate.network) for candidate in passing()), default=np.inf)
            rough = [c for c in _within(path, max_units) if c.students and not c.fidelity]
            smaller = [c for c in rough if problem.size(c.network) < size - 0.5]
            path.polish(sorted(smaller, key=lambda c: -c.accuracy)[: max(4 // len(path.folds), 2)])
        # Many classes start with all the prototypes that there may be, and at great cost.
        many_classes = 2 * problem.n_classes >= path.settings.most_prototypes
        if passing() or many_classes or path.restarts.stopped():
            return


def _corrected(path: PruningPath, chosen: Candidate, tolerance: float) -> float:
    candidates = [c for c in path.by_size() if c is chosen or _is_intact(c)]
    right = np.array([candidate.right for candidate in candidates])

    def choose(rows: np.ndarray) -> int:
        bounds = loss_bound(right[:, rows], path.teacher_right[rows])
        return int(np.maximum(bounds, tolerance).argmin())

    return corrected_accuracy(right, [c is chosen for c in candidates].index(True), choose)


def frontier(path: PruningPath) -> list[Choice]:
    """Networks of several sizes, each more accurate than all smaller ones."""
    if path.problem.n_classes > 1:
        with path.restarts.stage("Minimising"):
            _start(path, 1)
            path.shrink_until(lambda _: False, path.settings.kept_a_round)
            path.polish([path.by_size()[i] for i in _record_holders(path)])
        if path.restarts.cut_short:
            path.add_trees(_TREE_UNITS)
    candidates = path.by_size()
    right = np.array([candidate.right for candidate in candidates])
    choices: list[Choice] = []
    for i in _record_holders(path):
        accuracy = corrected_accuracy(right, i, partial(_most_right, right[: i + 1]))
        if not choices or accuracy > choices[-1].accuracy:
            choices.append(Choice(candidates[i].network, accuracy, candidates[i].agreement))
    return choices


def _most_right(right: np.ndarray, rows: np.ndarray) -> int:
    return int(right[:, rows].sum(axis=1).argmax())


def _record_holders(path: PruningPath) -> list[int]:
    """The place `by_size` of the most accurate in each band of size, if it beats all smaller."""
    kept: dict[int, int] = {}
    record = -1.0
    for place, candidate in enumerate(path.by_size()):
        if candidate.accuracy > record:
            record = candidate.accuracy
            size = path.problem.size(candidate.network)
            kept[int(np.log(1 + size) / np.log(path.settings.frontier_step))] = place
    return list(kept.values())


def _start(path: PruningPath, scale: int) -> None:
    table = path.problem.table
    prototypes = max(2 * int(np.sqrt(len(table.codes))), 10 * path.problem.n_classes)
    # For a small table, restarts are cheap and chance counts for more. Folds are restarts too.
    n_restarts = 6 if table.rows.size < 5000 else 2
    path.start(scale * prototypes, max(n_restarts // len(path.folds), 1))


def _within(path: PruningPath, max_units: int | None) -> list[Candidate]:
    return [c for c in path.by_size() if max_units is None or c.network.n_units <= max_units]


def _bound(path: PruningPath, candidate: Candidate) -> float:
    if candidate.network is path.problem.teacher.network:
        return 0.0
    return float(loss_bound(candidate.right, path.teacher_right))


def _is_intact(candidate: Candidate) -> bool:
    """Whether training has not already lost a protected class in every fold."""
    return not candidate.students or any(student.keeps_classes for student in candidate.students)


def _passing(path: PruningPath, tolerance: float, max_units: int | None) -> list[Candidate]:
    return [c for c in _within(path, max_units) if _is_intact(c) and _bound(path, c) <= tolerance]


def _lost(path: PruningPath, candidate: Candidate, table: LabelledRows) -> np.ndarray:
    if candidate.network is path.problem.teacher.network:
        return path.protected[:0]
    return rare_classes.lost_of(path.protected, candidate.network, table)
