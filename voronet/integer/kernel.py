"""An integer model's arithmetic, compiled. Rows lie across the lanes of int32 vectors."""

from typing import NamedTuple

import numpy as np

from voronet.core.integer_codebook import LEAST_INPUT, MOST_INPUT, WHOLE_NUMBERS, IntegerCodebook
from voronet.core.precision import NO_CLASS
from voronet.support.jit import inline_no_refcount, kernel

_BLOCK = 256  # rows, whose coordinates stay in the first-level cache
_PADDING = 16  # lanes, so that the features of one row fall in different sets of the cache
_ROUNDED_AT_ONCE = 512  # values
_GROUP = 4  # terms that are added in one pass over a block


class IntegerTables(NamedTuple):
    """An `IntegerCodebook` as int32 arrays, which are empty for a step that it lacks.

    Rows of `weights` and `prototypes` are filled up with zeros to whole groups.
    """

    width: int
    scale: np.ndarray  # float64, for a few rows on end
    origin: np.ndarray  # likewise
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
        width = book.n_features
        exponent, origin = book.rounding or WHOLE_NUMBERS

        def repeated(by_feature: np.ndarray) -> np.ndarray:
            return np.resize(by_feature, width * max(1, _ROUNDED_AT_ONCE // width))

        none = np.empty(0, np.int32)
        centre, gain, limit = book.clipping or (none, none, 0)
        projection = book.projection
        points = book.prototypes.astype(np.int32)
        return IntegerTables(
            width,
            repeated(np.ldexp(1.0, exponent)),
            repeated(origin.astype(np.float64)),
            centre.astype(np.int32),
            gain.astype(np.int32),
            np.int32(limit),
            _in_groups(projection.weights if projection else none.reshape(0, 0)),
            projection.offset.astype(np.int32) if projection else none,
            np.int32(book.shift),
            _in_groups(-points),
            (book.half_step * np.square(points).sum(axis=1)).astype(np.int32),
            book.codes.astype(np.int32),
        )


def _in_groups(table: np.ndarray) -> np.ndarray:
    height, width = table.shape
    filled = np.zeros((height, width + -width % _GROUP), np.int32)
    filled[:, :width] = table
    return filled


@inline_no_refcount
def _combine(
    start: int, factors: np.ndarray, columns: np.ndarray, count: int, sums: np.ndarray
) -> None:
    """``sums = start + factors @ columns``, for the first `count` rows of a block."""
    for i in range(count):
        sums[i] = start
    for k in range(0, len(factors), _GROUP):
        a, b, c, d = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        p, q, r, s = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
        for i in range(count):
            sums[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]


@inline_no_refcount
def _round(values: np.ndarray, tables: IntegerTables, inputs: np.ndarray) -> bool:
    """`Rounding.apply` for a block's values, row after row; whether all of them are finite."""
    finite = True
    for at in range(len(values)):
        finite &= abs(values[at]) < np.inf
        scaled = np.float64(np.float32(values[at])) * tables.scale[at]
        whole = np.trunc(scaled + np.copysign(0.5, scaled)) - tables.origin[at]
        whole = whole if whole > LEAST_INPUT else LEAST_INPUT  # NaN too
        inputs[at] = np.int32(whole if whole < MOST_INPUT else MOST_INPUT)
    return finite


@inline_no_refcount
def _read(
    values: np.ndarray, tables: IntegerTables, inputs: np.ndarray, features: np.ndarray
) -> bool:
    """Round a block of rows, transpose it into `features`, and clip; whether it is finite."""
    width = tables.width
    finite = True
    for first in range(0, len(values), len(inputs)):
        part = values[first : first + len(inputs)]
        finite &= _round(part, tables, inputs)
        done = first // width
        for i in range(len(part) // width):
            row = inputs[i * width : (i + 1) * width]
            column = features[:, done + i]
            for j in range(width):
                column[j] = row[j]
    for j in range(len(tables.gain)):
        centre, gain, feature = tables.centre[j], tables.gain[j], features[j]
        for i in range(len(values) // width):
            scaled = np.int32((feature[i] - centre) * gain)
            feature[i] = min(max(scaled, np.int32(-tables.limit)), tables.limit)
    return finite


@kernel
def nearest_classes(values: np.ndarray, tables: IntegerTables, codes: np.ndarray) -> bool:
    """Write the class index of each row of the flat float `values` to `codes`.

    A block that is not all finite gets `NO_CLASS`, and the result is then False.
    """
    width = tables.width
    axes = tables.prototypes.shape[1]
    lanes = min(len(codes), _BLOCK) + _PADDING
    inputs = np.empty(len(tables.scale), np.int32)
    features = np.zeros((width + _GROUP, lanes), np.int32)
    z = np.zeros((axes, lanes), np.int32) if len(tables.weights) else features
    scores = np.empty(lanes, np.int32)
    least = np.empty(lanes, np.int32)
    nearest = np.empty(lanes, np.int32)
    answered = True
    for first in range(0, len(codes), _BLOCK):
        count = min(_BLOCK, len(codes) - first)
        if not _read(values[first * width : (first + count) * width], tables, inputs, features):
            codes[first : first + count] = NO_CLASS
            answered = False
            continue
        for k in range(len(tables.weights)):
            _combine(tables.offset[k], tables.weights[k], features, count, z[k])
        for k in range(axes):
            for i in range(count):
                z[k, i] >>= tables.shift
        least[:] = np.iinfo(np.int32).max
        for point in range(len(tables.codes)):
            _combine(tables.squares[point], tables.prototypes[point], z, count, scores)
            code = tables.codes[point]
            for i in range(count):
                nearest[i] = code if scores[i] < least[i] else nearest[i]
                least[i] = min(scores[i], least[i])
        for i in range(count):
            codes[first + i] = nearest[i]
    return answered
