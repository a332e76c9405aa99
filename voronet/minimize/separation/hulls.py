"""A Farkas certificate that the convex hulls of two sets of rows meet."""

import numpy as np

from voronet.core.precision import ROUNDOFF64, round_origin
from voronet.minimize.separation.forster import ForsterTransform
from voronet.support.bareiss import as_integers, eliminate
from voronet.support.cancellation import checkpoint
from voronet.support.max_margin import least_distance

# The most rows in a system that is solved in integers.
MOST_EXACT = 66


def hulls_meet(rows: np.ndarray, on: np.ndarray) -> bool:
    """True only if it is proved that no plane has just the mask `on` on.

    The proof is a mix m >= 0 with ``sum m_i s_i (x_i, 1) = 0`` and ``sum m_i = 1``, where s_i is
    the side wanted, +1 or -1. Floats only propose which rows take part.
    """
    signs = np.where(on, 1.0, -1.0)[:, None]
    signed = ForsterTransform(rows - round_origin(rows), rounds=1).units * signs
    checkpoint()
    mix = least_distance(signed)[0]
    if not mix.any() or abs(mix @ signed).max() > 1e-7:
        return False
    for used in (mix > 1e-11, mix > 0):
        checkpoint()
        points = rows[used][:, np.ptp(rows[used], axis=0) > 0]
        system = np.c_[points * signs[used], signs[used], np.ones(len(points))].T
        if _surely_positive(system) or (len(points) <= MOST_EXACT and _exactly_positive(system)):
            return True
    return False


def _surely_positive(system: np.ndarray) -> bool:
    """Whether A is square and ``A m = (0, ..., 0, 1)`` has a solution m > 0, despite rounding.

    With R near the inverse of A and ``|I - R A| <= 1/2`` in the maximum norm, the solution is
    within ``2 |R (b - A m)|`` of any m. `slack` covers the rounding of each product twice over.
    """
    size = len(system)
    if system.shape != (size, size):
        return False
    system = np.ldexp(system, 1 - np.frexp(abs(system).max(axis=1, keepdims=True))[1])
    inverse, identity = np.linalg.pinv(system), np.eye(size)
    mix = inverse[:, -1]
    slack = 2 * (size + 2) * ROUNDOFF64
    drift = abs(identity - inverse @ system) + slack * (abs(inverse) @ abs(system) + 1)
    residual = abs(identity[-1] - system @ mix) + slack * (abs(system) @ abs(mix) + 1)
    return bool(drift.sum(axis=1).max() < 0.49 and mix.min() > 2.1 * max(abs(inverse) @ residual))


def _exactly_positive(system: np.ndarray) -> bool:
    """Whether Bareiss elimination solves ``A m = (0, ..., 0, 1)`` with m >= 0."""
    target = np.append(np.zeros(len(system) - 1), 1)
    table = np.array([as_integers(row) for row in np.c_[system, target]])
    free = np.ones(len(table), dtype=bool)
    last_pivot = 1
    while table.shape[1] > 1:
        column, table = table[:, 0], table[:, 1:]
        for row in np.flatnonzero(free & (column != 0))[:1]:
            kept = table[row]
            table = eliminate(table, column, row, last_pivot)
            table[row] = kept
            free[row] = False
            last_pivot = column[row]
    return bool((table[free] == 0).all() and (table * last_pivot >= 0).all())
