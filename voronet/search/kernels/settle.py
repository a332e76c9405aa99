"""From rounded float32 distances to the exact answer: the error bound, and close calls."""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.support import simd
from voronet.support.jit import borrowing

FAR = 1e24  # a row whose scaled, squared length is beyond this is given up
LANE = np.arange(64, dtype=np.int32)
_HIT = 1 << 16


@borrowing
def outcome(answers: np.ndarray, cycles: float) -> float:
    """What a kernel returns: `cycles`, or -1 if some row is unanswered."""
    signs = 0
    for i in range(len(answers)):
        signs |= answers[i]
    return float(cycles) if signs >= 0 else -1.0


@borrowing
def reach(square: float, length: float, d: int) -> np.float32:
    """The most that a site can seem away, squared, if it is truly as near as one seen at `square`.

    Rounding moves the row q by u|q| and a site p by u|p| <= u(|q| + distance), and the sum of d
    squares is out by (d + 2)u of itself. Each counts for both sites; the last term is underflow.
    """
    root = np.sqrt(np.float32(square)) * (1 + (d + 12) * ROUNDOFF32) + 5 * ROUNDOFF32 * length
    return np.float32((root + 1e-15) ** 2)


@borrowing
def exact_square(sites: np.ndarray, site: int, rows: np.ndarray, row: int) -> float:
    """A squared distance from float64 differences."""
    d = sites.shape[1]
    sums = simd.splat(0.0, 8)
    for j in range(0, d - 7, 8):
        values = simd.convert(simd.load(rows, row * d + j, 8), np.float64)
        gap = simd.load(sites, site * d + j, 8) - values
        sums = simd.fma(gap, gap, sums)
    square = simd.total(sums)
    for j in range(d - d % 8, d):
        square += (sites[site, j] - rows[row, j]) ** 2
    return square


@borrowing
def closer(square: float, code: int, best: float, best_code: int) -> bool:
    """The tie rule: of two equally near sites, that of the first class wins."""
    return square < best or (square == best and code < best_code)


@borrowing
def only_within(squares: np.ndarray, start: int, count: int, limit: np.float32) -> int:
    """Which of `count` squares, a multiple of 8 up to 16,384, is alone within `limit`, or -1."""
    hits, marks = simd.splat(np.int32(0), 8), simd.load(LANE, 0, 8) + _HIT
    for at in range(start, start + count, 8):
        hits = hits + simd.where(simd.load(squares, at, 8) <= limit, marks, 0)
        marks = marks + 8
    found = simd.total(hits) - _HIT
    return found if found < _HIT else -1
