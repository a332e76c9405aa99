"""The search for the fewest planes: a greedy start, then fewer and fewer."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from voronet.minimize.separation.bounds import lower_bound
from voronet.minimize.separation.goals import Separation
from voronet.minimize.separation.portfolio import Portfolio
from voronet.minimize.separation.settings import MOST_PLANES
from voronet.support.cancellation import Cancelled, cancel_when
from voronet.support.max_margin import max_margin_normal


class Found(NamedTuple):
    """Planes ``weights @ x + bias >= 0``, and whether it is `proved` that no fewer will do."""

    weights: np.ndarray
    bias: np.ndarray
    proved: bool


def is_small(n: int, d: int) -> bool:
    """Whether `n` rows of `d` features are few enough for the searches here."""
    return n <= 3000 and d <= 1000 and n * min(n, d) <= 30_000


def fewest_planes(
    goal: Separation, *, at_most: int, at_least: int, stop: Callable[[], bool]
) -> Found | None:
    """As few planes that meet `goal` as can be found, or None if that is more than `at_most`.

    The goal's rows are distinct float64 rows as the user gave them. The planes are in the same
    coordinates, and rounding in float64 changes no row's side. The search ends at `at_least`
    planes, on a proof, when its steps are spent, or once `stop()` is true. `proved` never rests
    on `at_least`.
    """
    start: list[np.ndarray] = []
    with cancel_when(stop), suppress(Cancelled):
        start += takewhile(lambda _: not stop(), islice(goal.start(), MOST_PLANES))
    planes = np.reshape(start, (len(start), goal.units.shape[1]))
    if len(goal.violated_pairs(planes)):
        return None
    with cancel_when(stop):
        bound = lower_bound(goal.forster.rows, goal.codes).planes
    if bound > at_most:
        return None
    portfolio = Portfolio(goal, planes, max(bound, min(at_least, at_most)))
    with cancel_when(stop), suppress(Cancelled):
        portfolio.run()
    proved_size = len(portfolio.solutions[-1]) if portfolio.proved else bound
    for planes in reversed(portfolio.solutions):
        if len(planes) <= at_most and (exported := goal.forster.export(_centred(goal, planes))):
            return Found(*exported, len(planes) == proved_size)
    return None


def _centred(goal: Separation, planes: np.ndarray) -> np.ndarray:
    """`planes`, each as far from the rows as their sides allow."""
    centred = planes.copy()
    for plane in centred:
        if (widest := max_margin_normal(goal.units, goal.units @ plane > 0)) is not None:
            plane[:] = widest
    return goal.oriented(centred)
