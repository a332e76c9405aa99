"""The exact dimension of a set of points."""

from typing import NamedTuple

import numpy as np

from voronet.tessellation.predicates import as_integers


class Span(NamedTuple):
    points: np.ndarray  # without constant columns; the first `rank` columns span the rest
    basis: np.ndarray  # the first rank + 1 rows that are affinely independent

    @property
    def rank(self) -> int:
        return len(self.basis) - 1


def affine_span(points: np.ndarray, most: int) -> Span | None:
    """The affine hull of distinct `points`, or None if it has more than `most` dimensions."""
    points = points[:, (points != points[0]).any(axis=0)]
    width = points.shape[1]
    basis, columns = [0], list[int]()
    start, size = 1, 8
    while start < len(points) and len(columns) < width:
        # Integer elimination of the basis so far, and then of a block of further rows.
        rows = np.r_[basis, start : min(start + size, len(points))]
        whole = as_integers(points[rows])
        steps, basis, columns, divisor = whole - whole[0], [0], [], 1
        while len(found := np.argwhere(steps != 0)):
            row, column = found[0]
            basis.append(rows[row])
            columns.append(column)
            if len(columns) > most:
                return None
            pivot = steps[row, column]
            steps, divisor = (steps * pivot - steps[:, [column]] * steps[row]) // divisor, pivot
        start, size = start + size, min(4 * size, 2**16 // width + 1)
    order = columns + sorted(set(range(width)) - set(columns))
    return Span(np.ascontiguousarray(points[:, order]), np.array(basis))
