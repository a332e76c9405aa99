"""A nearest-prototype classifier that is defined by its int32 arithmetic on int16 rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from voronet import limits
from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.validation import FLOAT32, Names, frozen
from voronet.support.arrays import chunks
from voronet.support.parameters import require_positive

INT16 = np.dtype("int16")
LEAST_INPUT, MOST_INPUT = -(2**15), 2**15 - 1
MOST_SUM = 2**31 - 2  # one below INT32_MAX, which stands for "no prototype yet"
MOST_EXPONENT = 100  # so that every subnormal float32 rounds to 0
MOST_ORIGIN = 2**28
LEAST_BITS, MOST_BITS = 2, 8


class Rounding(NamedTuple):
    """From float32 to int16: ``round(x * 2**exponent) - origin``, saturated.

    Halves round away from zero. Each array is (features,), or (1,) if all features share it.
    """

    exponent: np.ndarray
    origin: np.ndarray

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """Finite rows of any number type as int16. They are rounded to float32 first."""
        with np.errstate(over="ignore"):
            scaled = rows.astype(FLOAT32) * np.ldexp(1.0, self.exponent)
        whole = np.trunc(scaled + np.copysign(0.5, scaled))
        return (whole - self.origin).clip(LEAST_INPUT, MOST_INPUT).astype(INT16)


WHOLE_NUMBERS = Rounding(np.zeros(1, np.int8), np.zeros(1, np.int32))


class Clipping(NamedTuple):
    """``u = clip((x - centre) * gain, -limit, limit)``, with a centre and gain for each feature."""

    centre: np.ndarray
    gain: np.ndarray
    limit: int

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return ((rows - self.centre) * self.gain).clip(-self.limit, self.limit)


class Projection(NamedTuple):
    """``weights @ u + (bias << bias_shift)``, with weights (axes, features) of `bits` bits."""

    weights: np.ndarray
    bits: int
    bias: np.ndarray
    bias_shift: int

    @property
    def offset(self) -> np.ndarray:
        return self.bias.astype(np.int64) << self.bias_shift


@dataclass(frozen=True, eq=False, repr=False)
class IntegerCodebook:
    """Prototypes of a few bits, and the integer steps that take a row to their coordinates.

    An int16 row goes through `clipping` and `projection`, where there are any, and is shifted
    right by `shift`, rounding down. That gives its coordinates z. Prototype p stands at
    ``2 * half_step * p``, so the nearest has the least score ``p @ (half_step * p - z)``.
    Ties go to the first class.

    Construction checks every table, and proves that no int16 row takes a sum beyond int32.

    Attributes
    ----------
    prototypes : array of shape (n, axes)
        Signed numbers of `bits` bits, in the order of their classes.
    codes : array of shape (n,)
        Each prototype's index into `classes`.
    rounding : Rounding or None
        How float rows become int16. None means that the model's own input is int16.
    sharpness : float
        A class's probability goes as ``exp(-sharpness * d**2)``, where d is the distance to its
        nearest prototype in steps of their grid.
    """

    prototypes: np.ndarray
    bits: int
    codes: np.ndarray
    classes: np.ndarray
    half_step: int
    shift: int = 0
    clipping: Clipping | None = None
    projection: Projection | None = None
    rounding: Rounding | None = None
    feature_names: Names = None
    sharpness: float = 1.0

    def __post_init__(self) -> None:
        if np.ndim(self.prototypes) != 2 or not np.size(self.prototypes):
            raise ValueError(f"prototypes has shape {np.shape(self.prototypes)}, not (n, axes)")
        n, axes = np.shape(self.prototypes)
        limits.check_table(n, axes)
        classes = validation.as_classes(self.classes)
        bits = _number("bits", self.bits, LEAST_BITS, MOST_BITS)
        vars(self).update(
            prototypes=_signed("prototypes", self.prototypes, bits, (n, axes)),
            bits=bits,
            codes=_table("codes", self.codes, np.int64, 0, len(classes) - 1, (n,)),
            classes=classes,
            half_step=_number("half_step", self.half_step, 1, MOST_SUM),
            shift=_number("shift", self.shift, 0, 30),
            projection=self.projection and _checked_projection(self.projection, axes),
        )
        if (np.diff(self.codes) < 0).any():
            raise ValueError("prototypes must stand in the order of their classes")
        vars(self).update(
            clipping=self.clipping and _checked_clipping(self.clipping, self.n_features),
            rounding=self.rounding and _checked_rounding(self.rounding, self.n_features),
            feature_names=validation.as_names(self.feature_names, self.n_features),
        )
        require_positive("sharpness", self.sharpness, 1e30)
        if (most := self.largest_sum) > MOST_SUM:
            raise ValueError(f"an int16 row could take a sum to {most:,.0f}, which overflows int32")

    def __repr__(self) -> str:
        n, axes = self.prototypes.shape
        return f"<IntegerCodebook: {n} prototypes, {axes} axes, {self.bits} bits>"

    @property
    def n_features(self) -> int:
        table = self.projection.weights if self.projection else self.prototypes
        return int(table.shape[1])

    @property
    def dtype(self) -> np.dtype:
        """The model's own input type."""
        return FLOAT32 if self.rounding else INT16

    @property
    def counts(self) -> np.ndarray:
        """How many prototypes each class has."""
        return np.bincount(self.codes, minlength=len(self.classes))

    @property
    def largest_sum(self) -> float:
        """A bound on every product and partial sum after clipping, in any order, for any row.

        Before that, ``|x - centre| * gain`` is at most 65,535 * 32,767, which int32 holds.
        The bound is summed in float64, which is exact far beyond int32 and cannot wrap.
        """
        sums = largest_coordinates(self.clipping, self.projection, self.prototypes.shape[1])
        sizes = abs(self.prototypes.astype(np.float64))
        gaps = self.half_step * sizes + np.ceil(sums / 2**self.shift)
        return float(max(sums.max(), gaps.max(), (sizes * gaps).sum(axis=1).max()))

    def as_input(self, rows: np.ndarray) -> np.ndarray:
        """Finite rows in the user's units, as the model's int16 input."""
        if rows.dtype == INT16 and not self.rounding:
            return rows
        return (self.rounding or WHOLE_NUMBERS).apply(rows)

    def coordinates(self, inputs: np.ndarray) -> np.ndarray:
        """z for int16 `inputs`, as float64, in which all of this arithmetic is exact."""
        return coordinates(inputs, self.clipping, self.projection, self.shift)

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        """Each prototype's score (rows, n) for int16 `inputs`, as float64."""
        points = self.prototypes.astype(np.float64)
        return self.half_step * np.square(points).sum(axis=1) - self.coordinates(inputs) @ points.T

    def classify(self, inputs: np.ndarray) -> np.ndarray:
        """The class index of each of the int16 `inputs`."""
        codes = np.empty(len(inputs), np.int64)
        for part in chunks(len(inputs), len(self.codes) + self.n_features):
            codes[part] = self.codes[self.scores(inputs[part]).argmin(axis=1)]
        return codes

    def class_scores(self, inputs: np.ndarray) -> np.ndarray:
        """Each class's least score (rows, classes), or infinity if it has no prototype."""
        present, firsts = np.unique(self.codes, return_index=True)
        least = np.full((len(inputs), len(self.classes)), np.inf)
        for part in chunks(len(inputs), len(self.codes) + self.n_features):
            least[part, present] = np.minimum.reduceat(self.scores(inputs[part]), firsts, axis=1)
        return least

    def class_distances(self, inputs: np.ndarray) -> np.ndarray:
        """The distance (rows, classes) from z to each class's nearest prototype."""
        own = np.square(self.coordinates(inputs)).sum(axis=1, keepdims=True)
        return np.sqrt((own + 4 * self.half_step * self.class_scores(inputs)).clip(min=0))

    def probabilities(self, class_scores: np.ndarray) -> np.ndarray:
        """Each class's probability. A score over `half_step` is d**2, but for a constant."""
        gaps = class_scores - class_scores.min(axis=1, keepdims=True)
        odds = np.exp(-self.sharpness / self.half_step * gaps)
        return odds / odds.sum(axis=1, keepdims=True)

    def require_input_type(self, dtype: np.dtype) -> None:
        """Refuse int16 rows for a model of floats, whose int16 input is in other units."""
        if dtype == INT16 and self.rounding:
            raise ValueError(
                "this model was fitted to floats, so it exports as float32; for dtype 'int16', "
                "fit it to an array of integers from -32768 to 32767"
            )

    def over_coordinates(self) -> Codebook:
        """The ordinary codebook that gives `coordinates` the same classes."""
        points = self.prototypes * (2.0 * self.half_step)
        return Codebook(points, self.classes[self.codes], classes=self.classes)


def coordinates(
    inputs: np.ndarray, clipping: Clipping | None, projection: Projection | None, shift: int
) -> np.ndarray:
    """`IntegerCodebook.coordinates`, for steps that have no prototypes yet."""
    values = inputs.astype(np.float64)
    if clipping:
        values = clipping.apply(values)
    if projection:
        values = values @ projection.weights.T.astype(np.float64) + projection.offset
    return np.floor(values / 2**shift)


def largest_coordinates(
    clipping: Clipping | None, projection: Projection | None, axes: int
) -> np.ndarray:
    """A bound (axes,) on each coordinate and its partial sums, before the shift."""
    most = float(clipping.limit if clipping else -LEAST_INPUT)
    if not projection:
        return np.full(axes, most)
    return most * abs(projection.weights.astype(np.float64)).sum(axis=1) + abs(projection.offset)


def _table(
    name: str, values: Any, dtype: type, least: int, most: int, *shapes: tuple[int, ...]
) -> np.ndarray:
    array = np.asarray(values)
    if array.shape not in shapes:
        raise ValueError(f"{name} has shape {array.shape}, not {shapes[0]}")
    if array.dtype.kind not in "iu" or array.min() < least or array.max() > most:
        raise ValueError(f"{name} must hold integers from {least} to {most}")
    return frozen(array, dtype)


def _number(name: str, value: Any, least: int, most: int) -> int:
    return _table(name, value, np.int64, least, most, ()).item()


def _signed(name: str, values: Any, bits: int, shape: tuple[int, ...]) -> np.ndarray:
    half = 1 << bits - 1
    return _table(name, values, np.int8, -half, half - 1, shape)


def _checked_projection(given: Projection, axes: int) -> Projection:
    width = max(1, np.size(given.weights) // axes)
    limits.check_table(axes, width)
    bits = _number("the projection's bits", given.bits, LEAST_BITS, MOST_BITS)
    return Projection(
        _signed("weights", given.weights, bits, (axes, width)),
        bits,
        _signed("bias", given.bias, 8, (axes,)),
        _number("bias_shift", given.bias_shift, 0, 23),
    )


def _checked_clipping(given: Clipping, width: int) -> Clipping:
    centre = _table("centre", given.centre, np.int16, LEAST_INPUT, MOST_INPUT, (width,))
    gain = _table("gain", given.gain, np.int16, 0, MOST_INPUT, centre.shape)
    return Clipping(centre, gain, _number("limit", given.limit, 1, MOST_SUM))


def _checked_rounding(given: Rounding, width: int) -> Rounding:
    shapes = (width,), (1,)
    return Rounding(
        _table("exponent", given.exponent, np.int8, -MOST_EXPONENT, MOST_EXPONENT, *shapes),
        _table("origin", given.origin, np.int32, -MOST_ORIGIN, MOST_ORIGIN, *shapes),
    )
