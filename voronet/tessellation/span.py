"""The exact affine hull of a set of points, by Bareiss elimination."""

from typing import NamedTuple

import numpy as np

from voronet.support.bareiss import as_integers, eliminate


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
        steps = whole - whole[0]
        basis, columns = [0], []
        last_pivot = 1
        while len(found := np.argwhere(steps != 0)):
            row, column = found[0]
            basis.append(rows[row])
            columns.append(column)
            if len(columns) > most:
                return None
            pivots = steps[:, column]
            steps = eliminate(steps, pivots, row, last_pivot)
            last_pivot = pivots[row]
        start += size
        size = min(4 * size, 2**16 // width + 1)
    order = columns + sorted(set(range(width)) - set(columns))
    return Span(np.ascontiguousarray(points[:, order]), np.array(basis))
