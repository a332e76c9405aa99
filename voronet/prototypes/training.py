"""From the user's rows to trained prototypes: the frame, the start, the size and the method."""

from typing import NamedTuple

import numpy as np

from voronet.prototypes import online, relevance, starts, tuning
from voronet.prototypes.data import Labelled, right
from voronet.prototypes.frame import choose_frame, some_rows

METHODS = ("soft", *online.RULES, "gmlvq")
FIRST_RATES = {**online.FIRST_RATES, "soft": 0.1, "gmlvq": 0.03}


class Plan(NamedTuple):
    """LVQ's parameters, checked."""

    n: int | None
    method: str
    init: str | np.ndarray | Labelled  # points are in the user's coordinates
    rate: float
    steps: int | None


class Fit(NamedTuple):
    """Prototypes in the user's coordinates, and GMLVQ's matrix."""

    prototypes: Labelled
    matrix: np.ndarray | None


def fit(
    rows: np.ndarray, codes: np.ndarray, plan: Plan, rng: np.random.Generator
) -> tuple[Fit, Fit]:
    """The prototypes at the start and after training."""
    given = plan.init.points if isinstance(plan.init, Labelled) else plan.init
    tables = [rows] if isinstance(given, str) else [rows, given]
    units = None
    if plan.method == "gmlvq":
        # The matrix is free to rescale features, and starts by evening them out.
        units = relevance.spreads(rows[some_rows(len(rows), 20_000, rng)])
    frame = choose_frame(*tables, units=units)
    data = Labelled(frame.inward(rows), codes)
    if isinstance(plan.init, Labelled):
        start = Labelled(frame.inward(plan.init.points), plan.init.codes)
    elif isinstance(plan.init, str):
        start = starts.place(data, plan.n or choose_size(data, plan, rng), plan.init, rng)
    else:
        start = starts.adopt(data, frame.inward(plan.init), len(plan.init), rng)
    end, matrix = _train(data, start, plan, rng)
    first = (
        plan.init
        if isinstance(plan.init, Labelled)
        else Labelled(frame.outward(start.points), start.codes)
    )
    last = Labelled(frame.outward(end.points), end.codes)
    if matrix is None or units is None:
        return Fit(first, None), Fit(last, None)
    evened = np.diag(1 / units) if isinstance(given, str) else np.eye(len(units))
    return Fit(first, evened), Fit(last, matrix / units[:, None])


def _train(
    data: Labelled, start: Labelled, plan: Plan, rng: np.random.Generator
) -> tuple[Labelled, np.ndarray | None]:
    steps = plan.steps
    if plan.method == "soft":
        return tuning.train(data, start, min(100 * len(data.codes), 1_000_000), rng), None
    if steps is None:
        steps = min(40 * len(data.codes), max(200_000, 500 * len(start.codes)))
    if plan.method == "gmlvq":
        return relevance.train(data, start, plan.rate, steps, rng)
    return online.train(data, start, plan.method, plan.rate, steps, rng), None


def choose_size(data, plan, rng):
    return 4 * (int(data.codes.max()) + 1)
