"""Exact orientation and in-sphere tests. Plain Python, which `compiled` also hands to numba.

Both are the sign of an m x m determinant whose row r is ``points[rows[r]] - points[rows[m]]`` in
the first `rank` columns. With m = rank it is the orientation of a simplex. With m = rank + 1 a
last column holds the squared length of the whole difference, and the sign is positive when
``rows[m]`` lies inside the sphere through a positively oriented simplex. Flat data thus needs no
rounded projection: any `rank` columns that span it will do.
"""

from typing import Any

import numpy as np

from voronet.precision import ROUNDOFF64


def as_integers(values: np.ndarray) -> np.ndarray:
    """`values` times one power of two, as an array of Python integers."""
    fractions, exponents = np.frexp(values)
    shifts = (exponents - exponents[values != 0].min(initial=0)).clip(min=0)
    return np.ldexp(fractions, 53).astype(np.int64).astype(object) << shifts.astype(object)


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


def is_certain(determinant: Any, bound: Any, m: int, width: int) -> Any:
    """Whether rounding and underflow cannot have changed the sign; entries are at most about 1."""
    return abs(determinant) > (m * m + 2 * m + width + 4) * ROUNDOFF64 * bound + 1e-290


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


def exact_sign(points: np.ndarray, rows: np.ndarray, m: int, rank: int) -> int:
    """One sign in integer arithmetic. Compiled code has `digits.exact_sign` in its place."""
    return int(exact_signs(points, rows[: m + 1, None], rank)[0])


def sign(
    points: np.ndarray, scale: float, rank: int, rows: np.ndarray, m: int, work: np.ndarray
) -> int:
    """One sign: from floats where they are certain, otherwise exactly."""
    for row in range(m):
        square = 0.0
        for column in range(points.shape[1]):
            step = (points[rows[row], column] - points[rows[m], column]) * scale
            square += step * step
            if column < rank:
                work[row, column] = step
        work[row, rank] = square
    expand(work, m, work[-2], work[-1])
    determinant = work[-2, (1 << m) - 1]
    if is_certain(determinant, work[-1, (1 << m) - 1], m, points.shape[1]):
        return 1 if determinant > 0 else -1
    return exact_sign(points, rows, m, rank)
