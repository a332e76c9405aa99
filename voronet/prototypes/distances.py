"""Brute-force search among prototypes that keep moving, which no index could follow.

Prototypes lie in tiles of shape (features, LANES), so that one vector holds one feature of many.
Distances come from differences, which lose nothing to cancellation.
"""

from typing import Any, NamedTuple

import numpy as np

from voronet.support import simd
from voronet.support.arrays import LabelledRows
from voronet.support.jit import inline, kernel

LANES = 32


class Tiles(NamedTuple):
    """Prototypes laid out for `measure`. Spare lanes are infinitely far away."""

    values: np.ndarray  # (tiles, features, LANES)
    codes: np.ndarray  # (tiles * LANES,) each prototype's class
    squares: np.ndarray  # (tiles * LANES,) the squared distances to the last row measured


def tiled(points: np.ndarray, codes: np.ndarray | int = 0) -> Tiles:
    """Lay out `points` (n, d), whose classes are `codes`."""
    n, d = points.shape
    padded = np.full((n + -n % LANES, d), np.inf, points.dtype)
    classes = np.full(len(padded), -1, np.int32)
    padded[:n] = points
    classes[:n] = codes
    values = padded.reshape(-1, LANES, d).transpose(0, 2, 1).copy()
    return Tiles(values, classes, np.empty(len(padded), points.dtype))


def untiled(tiles: Tiles) -> np.ndarray:
    """A copy of the points in `tiles`, a row each."""
    return tiles.values.transpose(0, 2, 1).reshape(len(tiles.codes), -1)[tiles.codes >= 0]


@inline
def measure(values: np.ndarray, squares: np.ndarray, rows: np.ndarray, row: int) -> None:
    """Fill `squares` with the squared distances from `rows[row]`."""
    d = values.shape[1]
    for tile in range(len(values)):
        at = tile * d * LANES
        gap = simd.load(values, at, LANES) - rows[row, 0]
        total = gap * gap
        for j in range(1, d):
            gap = simd.load(values, at + j * LANES, LANES) - rows[row, np.uint64(j)]
            total = simd.fma(gap, gap, total)
        simd.store(squares, tile * LANES, total)


@inline
def _among(squares: np.ndarray, codes: np.ndarray, at: int, code: int, own: bool) -> Any:
    left_out = (simd.load(codes, at, LANES) == code) != own
    return simd.where(left_out, np.inf, simd.load(squares, at, LANES))


@inline
def closest(squares: np.ndarray, codes: np.ndarray, code: int, own: bool) -> tuple[int, Any]:
    """The first nearest prototype of class `code`, or if not `own` of another, and its square.

    Without such a prototype at a finite distance, this gives prototype 0 and infinity.
    """
    best = _among(squares, codes, 0, code, own)
    for at in range(LANES, len(squares), LANES):
        best = simd.minimum(_among(squares, codes, at, code, own), best)
    least = simd.least(best)
    found = 0
    if least < np.inf:
        # Backwards and to the end, because a branch on the data would be mispredicted.
        for at in range(len(squares) - LANES, -1, -LANES):
            hits = simd.bits(_among(squares, codes, at, code, own) == least)
            found = at + simd.lowest_bit(hits) if hits else found
    return found, least


@kernel
def _rank(
    rows: np.ndarray, codes: np.ndarray, tiles: Tiles, index: np.ndarray, found: np.ndarray
) -> None:
    values, classes, squares = tiles
    for row in range(len(rows)):
        measure(values, squares, rows, row)
        for side in range(index.shape[0]):
            for place in range(index.shape[1]):
                k, square = closest(squares, classes, codes[row], side == 0)
                index[side, place, row], found[side, place, row] = k, square
                if square < np.inf:
                    squares[k] = np.inf


def _ranked(data: LabelledRows, tiles: Tiles, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    index = np.empty((*shape, len(data.rows)), np.int64)
    squares = np.empty(index.shape)
    _rank(data.rows, data.codes.astype(np.int32), tiles, index, squares)
    return index, squares


def nearest(rows: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of each row's nearest point, and its squared distance."""
    index, squares = _ranked(LabelledRows(rows, np.zeros(len(rows))), tiled(points), 1, 1)
    return index[0, 0], squares[0, 0]


def like_and_unlike(
    data: LabelledRows, prototypes: LabelledRows, k: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest`, but (2, k, rows): the k nearest of the row's class, then of the others."""
    return _ranked(data, tiled(*prototypes), 2, k)


def correct(data: LabelledRows, prototypes: LabelledRows) -> np.ndarray:
    """Whether each row is strictly nearer to a prototype of its own class than to any other."""
    like, unlike = like_and_unlike(data, prototypes)[1][:, 0]
    return like < unlike
