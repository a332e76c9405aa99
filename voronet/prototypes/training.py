"""From the user's rows to trained prototypes: the frame, the size, the start and the method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet import progress
from voronet.prototypes import annealing, effort, online, relevance, starts
from voronet.prototypes.data import Advance, Labelled, right
from voronet.prototypes.frame import choose_frame, some_rows
from voronet.prototypes.plan import Plan
from voronet.prototypes.selection import race
from voronet.prototypes.soft import RECIPES

_TICKS = 1_000_000
_FEWEST_TO_CHOOSE = 50  # rows; fewer cannot tell recipes apart
_ROWS_PER_PROTOTYPE = 8  # the default size leaves at least so many
_LARGEST_SIZE = 512  # by default, or 4 a class


class Fit(NamedTuple):
    """Prototypes, and GMLVQ's matrix."""

    prototypes: Labelled
    matrix: np.ndarray | None = None


def fit(
    rows: np.ndarray, codes: np.ndarray, plan: Plan, rng: np.random.Generator
) -> tuple[Fit, Fit]:
    """The prototypes at the start and after training, in the user's coordinates."""
    init = plan.init
    given = [] if isinstance(init, str) else [init.points if isinstance(init, Labelled) else init]
    units = None
    if plan.method == "gmlvq":
        # The matrix is free to rescale features, and starts by evening them out.
        units = relevance.spreads(rows[some_rows(len(rows), 20_000, rng)])
    frame = choose_frame(rows, *given, units=units)
    data = Labelled(frame.inward(rows), codes)
    if given:
        points = frame.inward(given[0])
        plan = plan._replace(
            init=Labelled(points, init.codes) if isinstance(init, Labelled) else points
        )
    plan = _settle(data, plan, rng)
    start = _start(data, plan, rng)
    with progress.bar("Training prototypes", _TICKS) as advance:
        end = _train(data, start, plan, rng, lambda share: advance(int(_TICKS * share)))
    if plan.method == "soft":
        end = Fit(annealing.catch_up(data, end.prototypes, start, plan.recipe, rng))
    first, last = (Labelled(frame.outward(p.points), p.codes) for p in (start, end.prototypes))
    if isinstance(init, Labelled):
        first = init
    if units is None or end.matrix is None:
        return Fit(first), Fit(last)
    evened = np.eye(len(units)) if given else np.diag(1 / np.asarray(frame.scale))
    return Fit(first, evened), Fit(last, (end.matrix.T / frame.scale).T)


def _start(data: Labelled, plan: Plan, rng: np.random.Generator) -> Labelled:
    if isinstance(plan.init, Labelled):
        return plan.init
    if isinstance(plan.init, str):
        return starts.place(data, plan.n or 1, plan.init, rng)
    return starts.adopt(data, plan.init, plan.n or 1, rng)


def _train(
    data: Labelled, start: Labelled, plan: Plan, rng: np.random.Generator, advance: Advance
) -> Fit:
    steps = plan.steps
    if steps is None:
        steps = effort.final_steps(plan.method, len(data.codes), *start.points.shape)
    if plan.method == "gmlvq":
        return Fit(*relevance.train(data, start, plan.rate, steps, rng, advance))
    if plan.method == "soft" and steps:
        return Fit(annealing.train(data, start, plan.recipe, plan.rate, steps, rng, advance))
    if steps:
        return Fit(online.train(data, start, plan.method, plan.rate, steps, rng, advance))
    return Fit(start)


def _settle(data: Labelled, plan: Plan, rng: np.random.Generator) -> Plan:
    """`plan` with its size and its recipe chosen on held-out rows."""
    n_classes, n_rows = len(np.unique(data.codes)), len(data.codes)
    if n_classes == 1:
        return plan._replace(n=plan.n or 1, steps=0)
    budget = effort.CHOICE
    if plan.n is None:
        budget /= 2
        most = min(n_rows // _ROWS_PER_PROTOTYPE, max(_LARGEST_SIZE, 4 * n_classes))
        sizes = [n_classes << k for k in range(max(1, (most // n_classes).bit_length()))]
        plan = _choose(data, [plan._replace(n=n) for n in sizes], rng, budget, slack=1)
    if plan.method != "soft" or plan.steps == 0 or n_rows < _FEWEST_TO_CHOOSE:
        return plan
    if len(RECIPES) * effort.trial_cost(plan.method, *_sizes(data, plan)) <= budget:
        plans = [plan._replace(recipe=recipe) for recipe in RECIPES]
        return _choose(data, plans, rng, budget, slack=0.5)
    # Affordable trials would be too short to tell anything, so the final run gets their budget.
    steps = effort.final_steps(plan.method, *_sizes(data, plan), spare=budget)
    return plan._replace(steps=plan.steps or steps)


def _sizes(data: Labelled, plan: Plan) -> tuple[int, int, int]:
    """The numbers of rows, prototypes and features."""
    n_rows, d = data.points.shape
    return n_rows, min(plan.n or 1, n_rows), d


def _choose(
    data: Labelled, plans: list[Plan], rng: np.random.Generator, budget: float, slack: float
) -> Plan:
    def examiner(training: Labelled, held_out: Labelled) -> Callable[[int], np.ndarray]:
        # Plans share their start and their random rows, so that less of a difference is chance.
        seed, placed = rng.integers(2**63), {}

        def examine(number: int) -> np.ndarray:
            plan = plans[number]
            if plan.n not in placed:
                placed[plan.n] = _start(training, plan, rng)
            start = placed[plan.n]
            steps = effort.trial_steps(plan.method, len(training.codes), *start.points.shape)
            trial = plan._replace(steps=steps if plan.steps is None else min(steps, plan.steps))
            end, matrix = _train(training, start, trial, np.random.default_rng(seed), lambda _: 0)
            advance(1)
            if matrix is None:
                return right(held_out, end)
            return right(*(Labelled(points @ matrix, codes) for points, codes in (held_out, end)))

        return examine

    shares = [effort.trial_cost(plan.method, *_sizes(data, plan)) / budget for plan in plans]
    with progress.bar("Comparing settings") as advance:
        return plans[race(data, shares, examiner, rng, slack=slack)]
