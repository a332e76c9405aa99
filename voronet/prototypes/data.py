"""Labelled points in working coordinates, and the counts that every trainer needs of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from voronet.prototypes.frame import some_rows
from voronet.prototypes.tiles import contenders

Advance = Callable[[float], object]  # takes the share of a run that has just been done

OUTLYING = 16  # an outlier is 4 times as far as the other rows, which is this much in squares


class Labelled(NamedTuple):
    """Training rows or prototypes."""

    points: np.ndarray  # (n, d), in a frame
    codes: np.ndarray  # (n,) int32 class indices

    def take(self, rows: np.ndarray) -> "Labelled":
        return Labelled(self.points[rows], self.codes[rows])

    def joined(self, other: "Labelled") -> "Labelled":
        return Labelled(np.vstack([self.points, other.points]), np.r_[self.codes, other.codes])

    def by_class(self) -> list[np.ndarray]:
        """The row numbers of each class."""
        return np.split(by_cell(self.codes), np.bincount(self.codes).cumsum())[:-1]

    def sample(self, most: int, rng: np.random.Generator) -> "Labelled":
        """At most this many rows, drawn evenly."""
        n = len(self.codes)
        return self if n <= most else self.take(some_rows(n, most, rng))


def right(data: Labelled, prototypes: Labelled) -> np.ndarray:
    """Whether each row is strictly nearer to a prototype of its own class than to any other."""
    own, rival = contenders(*data, *prototypes)[1][:, 0]
    return own < rival


def cell_sums(
    rows: np.ndarray, cells: np.ndarray, n: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum (n, d) of the rows in each of `n` cells, and their total weight (n, 1)."""
    parts = weights.astype(rows.dtype), cells, np.arange(len(rows) + 1)
    members = sparse.csc_array(parts, shape=(n, len(rows)))
    return members @ rows, np.bincount(cells, parts[0], n)[:, None]


def by_cell(cells: np.ndarray) -> np.ndarray:
    """A stable order of the rows by cell. NumPy sorts narrow integers in linear time."""
    return np.argsort(cells.astype(np.min_scalar_type(cells.max())), kind="stable")


def cell_medians(values: np.ndarray, cells: np.ndarray, n: int) -> np.ndarray:
    """The median of the positive `values` in each of `n` cells; that of all where it has none."""
    kept = (values > 0) & (values < np.inf)
    values, cells = values[kept], cells[kept]
    if not len(values):
        return np.ones(n)
    counts = np.bincount(cells, minlength=n)
    middles = (counts.cumsum() - counts + counts // 2).clip(max=len(values) - 1)
    rising = np.argsort(values)
    medians = values[rising[by_cell(cells[rising])[middles]]]
    return np.where(counts > 0, medians, values[rising[len(values) // 2]])


def outlier_cap(squares: np.ndarray) -> float:
    """The squared distance beyond which a row counts as an outlier among these."""
    positive = squares[squares > 0]
    return OUTLYING * float(np.quantile(positive, 0.9, method="lower")) if len(positive) else 1.0


def tempered(squares: np.ndarray) -> np.ndarray:
    """Weights for rows at these squared distances: 1, but less for outliers, whose pull fades."""
    cap = outlier_cap(squares)
    return cap / np.maximum(squares, cap)
