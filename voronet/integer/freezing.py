"""Turns a student's real scales into the integer steps of a model that cannot overflow."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from voronet.core.integer_codebook import (
    LEAST_INPUT,
    MOST_INPUT,
    MOST_SUM,
    Clipping,
    IntegerCodebook,
    Projection,
    coordinates,
    largest_coordinates,
)
from voronet.integer.student import Student

_LEAST_GAIN = 32  # of the widest feature, so that rounding a gain changes it by little
_LEAST_LIMIT = 2**12
_FINE_STEP = 16  # from here on, rounding down moves a row by little of a step
_ROUNDED_DOWN = 0.25  # a step that is too short pushes prototypes off their grid, so favour up


class Steps(NamedTuple):
    """All of an `IntegerCodebook` that comes before its prototypes."""

    clipping: Clipping | None
    projection: Projection | None
    shift: int
    half_step: int

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """The exact coordinates of float32 inputs, in steps of the prototypes' grid."""
        z = coordinates(rows, self.clipping, self.projection, self.shift)
        return (z / (2 * self.half_step)).astype(np.float32)


def freeze(student: Student) -> Steps:
    """The integer steps nearest the student's, which are safe for any prototypes of its shape."""
    clipping, unit, origin = _clipping(student)
    step = unit / student.scale
    projection = None
    if student.shape.axes is not None:
        weights = student.weights.T.astype(np.int8)
        offset = student.learnt["bias"].astype(np.float64) * step - weights @ origin
        bias_shift = min(23, max(0, int(np.frexp(abs(offset).max() / 127)[1])))
        bias = np.rint(offset / 2**bias_shift).clip(-128, 127).astype(np.int8)
        projection = Projection(weights, student.shape.weight_bits, bias, bias_shift)
    sums = largest_coordinates(clipping, projection, student.points.shape[1])
    size = 2 ** (student.shape.bits - 1)
    shift = 0
    while True:
        half_step = max(1, ceil(step / 2 ** (shift + 1) - _ROUNDED_DOWN))
        if size * np.sum(half_step * size + np.ceil(sums / 2**shift)) <= MOST_SUM:
            return Steps(clipping, projection, shift, half_step)
        shift += 1


def without_needless_shift(book: IntegerCodebook) -> IntegerCodebook:
    """The model without its shift, if its trained prototypes turn out not to need one.

    Without clipping it is then linear up to its prototypes, and has an exact threshold network.
    """
    if book.clipping or book.half_step < _FINE_STEP:
        return book
    try:
        return replace(book, shift=0, half_step=book.half_step << book.shift)
    except ValueError:  # it could overflow
        return book


def _clipping(student: Student) -> tuple[Clipping | None, float, np.ndarray]:
    """The clipping; and the unit and origin, in its results, of the student's features."""
    centre = student.centre.astype(np.float64)
    reach = student.reach.astype(np.float64)
    if student.shape.tail is None:
        return None, reach[0], centre
    centre = centre + reach * student.learnt["move"]
    reach = reach / np.exp(student.learnt["log_gain"])
    # A row of weights times the limit must leave half of int32 to the bias.
    most = 2**30 >> max(student.shape.weight_bits - 1, 0) >> len(reach).bit_length()
    fine = max(_LEAST_LIMIT, 2 * _LEAST_GAIN * reach.max())
    wanted = min(most, fine, MOST_INPUT * max(reach.min(), 1))
    limit = 1 << int(wanted).bit_length() - 1  # a power of two takes least code
    whole = np.rint(centre).clip(LEAST_INPUT, MOST_INPUT)
    gain = np.rint(limit / reach).clip(1, MOST_INPUT)
    clipping = Clipping(whole.astype(np.int16), gain.astype(np.int16), limit)
    return clipping, limit, (centre - whole) * gain
