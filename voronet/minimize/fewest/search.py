"""The search for the fewest planes: a greedy start, then one plane fewer at a time."""

from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from voronet.minimize.fewest.bounds import lower_bound
from voronet.minimize.fewest.descent import Descent
from voronet.minimize.fewest.goals import Fence, Separation


class Found(NamedTuple):
    """Planes ``weights @ x + bias >= 0``, and whether it is `proved` that no fewer will do."""

    weights: np.ndarray
    bias: np.ndarray
    proved: bool


def is_small(n: int, d: int) -> bool:
    """Whether `n` rows of `d` features are few enough for the searches here."""
    return n <= 4000 and n * min(n, d) <= 30_000 and d <= 1000


def fewest_planes(
    rows: np.ndarray,
    codes: np.ndarray,
    *,
    at_most: int,
    at_least: int,
    seed: int,
    stop: Callable[[], bool],
) -> Found | None:
    """As few separating planes as can be found, or None if that is more than `at_most`."""
    return _search(Separation(rows, codes, np.random.default_rng(seed)), at_most, at_least, stop)


def convex_planes(
    rows: np.ndarray,
    inside: np.ndarray,
    *,
    at_most: int,
    at_least: int,
    seed: int,
    stop: Callable[[], bool],
) -> Found | None:
    """As `fewest_planes`, for planes that are all on at just the rows of the mask `inside`."""
    found = _search(Fence(rows, inside, np.random.default_rng(seed)), at_most, at_least, stop)
    if found is None:
        return None
    signs = np.sign(found.weights @ rows[inside.argmax()] + found.bias)
    return Found(found.weights * signs[:, None], found.bias * signs, found.proved)


def _search(
    goal: Separation, at_most: int, at_least: int, stop: Callable[[], bool]
) -> Found | None:
    planes = np.array(list(takewhile(lambda _: not stop(), goal.start())))
    planes = planes.reshape(-1, goal.units.shape[1])
    if len(goal.faults(planes)):
        return None
    bound = lower_bound(goal.frame.rows, goal.codes).planes
    descent = Descent(goal, stop)
    while len(planes) > max(bound, at_least):
        from voronet.minimize.fewest.compiled import improve

        descent.drop_one(planes)
        if not descent.repair(improve, 1e10):
            break
        planes = descent.planes
    exported = goal.frame.export(planes)
    return Found(*exported, len(planes) <= bound) if exported and len(planes) <= at_most else None
