"""An integer model's arithmetic, compiled. Rows lie across the lanes of int32 vectors."""

from typing import Any, NamedTuple

import numpy as np

from voronet.core.integer_codebook import (
    LEAST_INPUT,
    MOST_INPUT,
    MOST_ORIGIN,
    WHOLE_NUMBERS,
    IntegerCodebook,
)
from voronet.core.precision import NO_CLASS
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

_LANES = 64  # rows in a block
_FAR = np.float32(2 * MOST_ORIGIN)  # saturates, whatever the origin
_MOST_SCORE = np.int32(2**31 - 1)


class IntegerTables(NamedTuple):
    """An `IntegerCodebook` as int32 arrays, which are empty for a step that it lacks."""

    scale: np.ndarray  # float32, for each value of a block
    origin: np.ndarray  # for each value of a block
    centre: np.ndarray
    gain: np.ndarray
    limit: np.int32
    weights: np.ndarray
    offset: np.ndarray
    shift: np.int32
    prototypes: np.ndarray  # negated
    squares: np.ndarray  # half_step * |p|^2
    codes: np.ndarray

    @staticmethod
    def of(book: IntegerCodebook) -> "IntegerTables":
        none = np.empty(0, np.int32)
        exponent, origin = book.rounding or WHOLE_NUMBERS
        centre, gain, limit = book.clipping or (none, none, 0)
        projection = book.projection
        points = book.prototypes.astype(np.int32)
        block = book.n_features * _LANES
        return IntegerTables(
            np.resize(np.ldexp(np.float32(1), exponent), block),
            np.resize(origin, block),
            centre.astype(np.int32),
            gain.astype(np.int32),
            np.int32(limit),
            projection.weights.astype(np.int32) if projection else none.reshape(0, 0),
            projection.offset.astype(np.int32) if projection else none,
            np.int32(book.shift),
            -points,
            (book.half_step * np.square(points).sum(axis=1)).astype(np.int32),
            book.codes.astype(np.int32),
        )


@inline_no_refcount
def _round(values: np.ndarray, tables: IntegerTables, inputs: np.ndarray) -> bool:
    """`Rounding.apply` for a block's values; whether all of them are finite."""
    finite = True
    for at in range(len(values)):
        finite &= abs(values[at]) < np.inf
        scaled = np.float32(values[at]) * tables.scale[at]
        scaled = scaled if scaled > -_FAR else -_FAR  # NaN too
        scaled = scaled if scaled < _FAR else _FAR
        # Twice a number, truncated, gains one over twice its whole part from a half onwards.
        whole = np.int32(np.int32(scaled + scaled) - np.int32(scaled) - tables.origin[at])
        inputs[at] = min(max(whole, np.int32(LEAST_INPUT)), np.int32(MOST_INPUT))
    return finite


@inline_no_refcount
def _transpose(inputs: np.ndarray, features: np.ndarray) -> None:
    width = len(features)
    for j in range(width):
        for i in range(_LANES):
            simd.put(features, j * _LANES + i, simd.get(inputs, i * width + j))


@inline_no_refcount
def _clip(features: np.ndarray, tables: IntegerTables) -> None:
    for j in range(len(tables.gain)):
        scaled = (simd.load(features, j * _LANES, _LANES) - tables.centre[j]) * tables.gain[j]
        clipped = simd.maximum(simd.minimum(scaled, tables.limit), -tables.limit)
        simd.store(features, j * _LANES, clipped)


@inline_no_refcount
def _combine(starts: np.ndarray, factors: np.ndarray, at: int, columns: np.ndarray) -> Any:
    """``starts[at] + factors[at] @ columns``, for each row of a block."""
    width = factors.shape[1]
    sums = simd.splat(simd.get(starts, at), _LANES)
    for k in range(width):
        sums = sums + simd.load(columns, k * _LANES, _LANES) * simd.get(factors, at * width + k)
    return sums


@inline_no_refcount
def _nearest(z: np.ndarray, tables: IntegerTables) -> Any:
    least = simd.splat(_MOST_SCORE, _LANES)
    nearest = simd.splat(np.int32(0), _LANES)
    for point in range(len(tables.codes)):
        scores = _combine(tables.squares, tables.prototypes, point, z)
        nearest = simd.where(scores < least, simd.get(tables.codes, point), nearest)
        least = simd.minimum(scores, least)
    return nearest


@kernel
def nearest_classes(values: np.ndarray, tables: IntegerTables, codes: np.ndarray) -> bool:
    """Write the class index of each row of the flat float `values` to `codes`.

    A block that is not all finite gets `NO_CLASS`, and the result is then False.
    """
    width = len(tables.scale) // _LANES
    axes = tables.prototypes.shape[1]
    inputs = np.zeros(width * _LANES, np.int32)
    features = np.empty((width, _LANES), np.int32)
    z = np.empty((axes, _LANES), np.int32) if len(tables.weights) else features
    nearest = np.empty(_LANES, np.int32)
    answered = True
    for first in range(0, len(codes), _LANES):
        count = min(_LANES, len(codes) - first)
        if not _round(values[first * width : (first + count) * width], tables, inputs):
            codes[first : first + count] = NO_CLASS
            answered = False
            continue
        _transpose(inputs, features)
        _clip(features, tables)
        for k in range(len(tables.weights)):
            simd.store(z, k * _LANES, _combine(tables.offset, tables.weights, k, features))
        for at in range(z.size if tables.shift else 0):
            simd.put(z, at, simd.get(z, at) >> tables.shift)
        simd.store(nearest, 0, _nearest(z, tables))
        for i in range(count):
            codes[first + i] = nearest[i]
    return answered
