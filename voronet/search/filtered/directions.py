"""Turns rows into what the filter compares: a length, and an int16 direction along its axes."""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search.filtered.index import UNIT
from voronet.search.kernels.refine import FAR_SQUARE
from voronet.support import simd
from voronet.support.jit import inline_no_refcount


@inline_no_refcount
def rotation_error(basis: np.ndarray, d: int, axes: int) -> float:
    """The most that float32 arithmetic moves a unit vector's first `axes` coordinates."""
    return ROUNDOFF32 * (4 + (d + 4) * np.sqrt(axes) * (len(basis) > 0))


@inline_no_refcount
def to_unit(
    rows: np.ndarray,
    row: int,
    origin: np.ndarray,
    weights: np.ndarray,
    scale: float,
    unit: np.ndarray,
) -> float:
    """Write the row's direction to `unit`, and return its scaled length, or -1 to give it up."""
    d = len(origin)
    sums = simd.splat(0.0, 8)
    for j in range(0, d - 7, 8):
        values = simd.convert(simd.load(rows, row * d + j, 8), np.float64)
        steps = (values - simd.load(origin, j, 8)) * simd.load(weights, j, 8)
        sums = simd.add_square(sums, steps * scale)
    square = simd.total(sums)
    for j in range(d - d % 8, d):
        square += ((rows[row, j] - origin[j]) * weights[j] * scale) ** 2
    if not square < FAR_SQUARE:
        return -1.0
    factor = scale / np.sqrt(square) if square > 1e-200 else 0.0
    for j in range(d):
        unit[j] = (rows[row, j] - origin[j]) * weights[j] * factor
    return np.sqrt(square)


@inline_no_refcount
def rotate(units: np.ndarray, count: int, basis: np.ndarray, rotated: np.ndarray) -> None:
    """`rotated = units @ basis`, for `count` rows rounded up to a multiple of 4."""
    d = basis.shape[1]
    width = units.shape[1]
    k = rotated.shape[1]
    for panel in range(len(basis)):
        for i in range(0, count, 4):
            s0 = s1 = s2 = s3 = simd.splat(np.float32(0), 16)
            for j in range(d):
                column = simd.load(basis, (panel * d + j) * 16, 16)
                s0 = simd.fma(column, simd.get(units, i * width + j), s0)
                s1 = simd.fma(column, simd.get(units, (i + 1) * width + j), s1)
                s2 = simd.fma(column, simd.get(units, (i + 2) * width + j), s2)
                s3 = simd.fma(column, simd.get(units, (i + 3) * width + j), s3)
            simd.store(rotated, i * k + panel * 16, s0)
            simd.store(rotated, (i + 1) * k + panel * 16, s1)
            simd.store(rotated, (i + 2) * k + panel * 16, s2)
            simd.store(rotated, (i + 3) * k + panel * 16, s3)


@inline_no_refcount
def quantise(
    rotated: np.ndarray,
    i: int,
    ends: np.ndarray,
    error: float,
    whole: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """Round row `i` into `whole`, and bound from above its length beyond each stage."""
    k = rotated.shape[1]
    stage = 0
    sums = simd.splat(0.0, 16)
    for j in range(0, k, 16):
        values = simd.load(rotated, i * k + j, 16)
        # Truncation rounds down once the values are positive.
        rounded = simd.convert(simd.fma(values, UNIT, 32768.5), np.int32) - 32768
        simd.store(whole, i * k + j, simd.convert(rounded, np.int16))
        sums = simd.add_square(sums, simd.convert(values, np.float64))
        while stage < len(ends) and ends[stage] <= j + 16:
            residuals[i, stage] = np.sqrt(max(1 - simd.total(sums), 0.0) + 3 * error)
            stage += 1
