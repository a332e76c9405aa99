"""Exact orientation and in-sphere predicates: a floating-point filter, then integers.

Both are the sign of an m x m determinant whose row r is ``points[rows[r]] - points[rows[m]]`` in
the first `rank` columns. With m = rank it is the orientation of a simplex. With m = rank + 1 a
last column holds the squared length of the whole difference, and the sign is positive when
``rows[m]`` lies inside the sphere through a positively oriented simplex. Flat data thus needs no
rounded projection: any `rank` columns that span it will do.
"""

import math
from typing import Any

import numpy as np

from voronet.core.precision import ROUNDOFF64, power_of_two
from voronet.support.bareiss import as_integers
from voronet.support.tiers import inlined, when_compiled
from voronet.tessellation.delaunay import bigint

# The most that underflow adds to a determinant whose entries are at most about 1.
UNDERFLOW = 1e-290


def unit_scale(points: np.ndarray) -> float:
    """A power of two that takes all differences between `points` below 1."""
    return 1 / power_of_two(max(np.ptp(points, axis=0).max(), 1e-300))


def lattice_unit(values: np.ndarray) -> float:
    """The greatest power of two of which all `values` are multiples. Some value is not 0."""
    fractions, exponents = np.frexp(values[values != 0])
    whole = np.ldexp(fractions, 53).astype(np.int64)
    return float(np.ldexp((whole & -whole).astype(float), exponents - 53).min())


@inlined
def expand(matrix: Any, m: int, minors: Any, bounds: Any) -> None:
    """Fill in the minor, and the permanent of magnitudes, for each subset of the m rows.

    The entries may be floats, integers, or arrays that hold many matrices at once.
    """
    minors[0] = bounds[0] = 1
    for subset in range(1, 1 << m):
        column = -1
        for row in range(m):
            column += subset >> row & 1
        minor = bound = 0 * minors[0]
        for row in range(m):
            if subset >> row & 1:
                minor = matrix[row, column] * minors[subset ^ 1 << row] - minor
                bound = abs(matrix[row, column]) * bounds[subset ^ 1 << row] + bound
        minors[subset], bounds[subset] = minor, bound


@inlined
def expansion_error(bound: Any, m: int, width: int) -> Any:
    """The most that rounding and underflow add to a result of `expand` with this permanent."""
    return (m * m + 2 * m + width + 4) * ROUNDOFF64 * bound + UNDERFLOW


def exact_signs(points: np.ndarray, rows: np.ndarray, rank: int) -> np.ndarray:
    """The sign for each column of `rows` (m + 1, tests), in integer arithmetic."""
    determinants, _ = evaluate(as_integers(points[rows]), rank)
    return np.sign(determinants).astype(np.int64)


def evaluate(corners: np.ndarray, rank: int, scale: float = 1) -> tuple[Any, Any]:
    """Determinants and their permanents, for `corners` of shape (m + 1, tests, columns)."""
    m = len(corners) - 1
    steps = np.moveaxis(corners[:m] - corners[m], 2, 1) * scale
    matrix = np.concatenate([steps[:, :rank], (steps * steps).sum(axis=1, keepdims=True)], axis=1)
    minors: list[Any] = [0] * (1 << m)
    bounds = minors.copy()
    expand(matrix, m, minors, bounds)
    return minors[-1], bounds[-1]


@when_compiled(allocates=True, body=bigint.exact_sign)
def exact_sign(points: np.ndarray, rows: np.ndarray, m: int, rank: int) -> int:
    """One sign in integer arithmetic."""
    return int(exact_signs(points, rows[: m + 1, None], rank)[0])


def estimate_by_minors(
    points: np.ndarray, scale: float, rank: int, rows: np.ndarray, m: int, work: np.ndarray
) -> tuple[float, float]:
    for row in range(m):
        square = 0.0
        for column in range(points.shape[1]):
            step = (points[rows[row], column] - points[rows[m], column]) * scale
            square += step * step
            if column < rank:
                work[row, column] = step
        work[row, rank] = square
    expand(work, m, work[-2], work[-1])
    whole = (1 << m) - 1
    return work[-2, whole], expansion_error(work[-1, whole], m, points.shape[1])


@when_compiled(inline=True, body=estimate_by_minors)
def estimate(
    points: np.ndarray, scale: float, rank: int, rows: np.ndarray, m: int, work: np.ndarray
) -> tuple[float, float]:
    """A determinant in floats, and its greatest error.

    Elimination with partial pivoting changes a column by under ``m**2 * 2**m`` roundings of its
    largest entry, and Hadamard's inequality bounds what that does to the determinant.
    """
    steps = (points[rows[:m]] - points[rows[m]]) * scale
    work[:m, :rank], work[:m, rank] = steps[:, :rank], (steps * steps).sum(axis=1)
    matrix = work[:m, :m]
    roundings = m ** (m / 2 + 1) * (m * m * 2**m + points.shape[1] + 4)
    size = math.prod(abs(matrix).max(axis=0).tolist())
    return np.linalg.det(matrix), roundings * ROUNDOFF64 * size + UNDERFLOW
