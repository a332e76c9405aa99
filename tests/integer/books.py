"""Random integer models, hard rows for them, and their definition in Python's own integers."""

from fractions import Fraction
from math import floor

import numpy as np

from voronet.core.integer_codebook import Clipping, IntegerCodebook, Projection, Rounding
from voronet.core.summary import Summary


def _sized(rng, most):
    """A number from 1 to `most`, as likely to have few digits as many."""
    return int(np.exp(rng.uniform(0, np.log(most + 1))))


def _signed(rng, bits, shape):
    return rng.integers(-(1 << bits - 1), 1 << bits - 1, shape)


def random_book(seed, most_features=40, most_points=60):
    """A model of any shape, with the least shift that its proof allows, or a little more."""
    rng = np.random.default_rng(seed)
    width = _sized(rng, most_features)
    axes = width
    clipping = projection = rounding = None
    if rng.random() < 0.5:
        gain = np.array([_sized(rng, 32767) for _ in range(width)])
        clipping = Clipping(_signed(rng, _sized(rng, 16), width), gain, _sized(rng, 2**22 // width))
    if rng.random() < 0.7:
        axes = _sized(rng, min(2 * width, 70))
        bits = int(rng.integers(2, 9))
        weights = _signed(rng, bits, (axes, width))
        projection = Projection(weights, bits, _signed(rng, 8, axes), int(rng.integers(16)))
    if rng.random() < 0.5:
        exponent = rng.integers(-100, 101) + rng.integers(-3, 4, rng.choice([1, width]))
        origin = _signed(rng, _sized(rng, 29), width) if rng.random() < 0.4 else [0]
        rounding = Rounding(exponent.clip(-100, 100), np.array(origin))
    bits = int(rng.integers(2, 9))
    count = 1 + _sized(rng, most_points)
    classes = np.arange(1 + _sized(rng, min(count, 300)))
    codes = np.sort(np.r_[classes[0], classes[-1], rng.choice(classes, count - 2)])
    points = _signed(rng, bits, (count, axes))
    step = _sized(rng, 2**18)
    for shift in range(rng.choice([0, 0, 3]), 31):
        half_step = max(1, step >> shift)
        try:
            return IntegerCodebook(
                points, bits, codes, classes, half_step, shift, clipping, projection, rounding
            )
        except ValueError as error:
            assert "overflows" in str(error)
    raise AssertionError("no shift is enough")


def hard_inputs(book, count=24):
    """int16 rows: corners, those that drive each axis furthest, and values of every size."""
    rng = np.random.default_rng(0)
    shape = (count, book.n_features)
    signs = book.projection.weights if book.projection else book.prototypes
    centre = book.clipping.centre if book.clipping else 0
    parts = [
        rng.choice([-32768, 0, 32767], shape),
        signs[:4].astype(int) * 2**16,
        signs[:4].astype(int) * -(2**16),
        centre + (_signed(rng, 16, shape) >> rng.integers(16, size=(count, 1))),
        centre + _signed(rng, 2, shape),
    ]
    return np.vstack(parts).clip(-32768, 32767).astype(np.int16)


def hard_floats(book):
    """Finite float32 rows: on halves, on either side of them, and tiny and huge."""
    rng = np.random.default_rng(1)
    exponent, origin = book.rounding or (0, 0)
    inputs = hard_inputs(book)
    with np.errstate(over="ignore"):
        halves = np.ldexp(inputs + 0.5 + origin, -np.int32(exponent)).astype(np.float32)
    any_bits = rng.integers(2**32, size=inputs.shape, dtype=np.uint32).view(np.float32)
    below = np.nextafter(halves, np.float32(0))
    return np.nan_to_num(np.vstack([halves, below, any_bits, np.zeros_like(halves[:1])]))


def defined_input(book, row):
    exponents, origins = (np.broadcast_to(part, len(row)) for part in book.rounding or (0, 0))
    values = []
    for value, exponent, origin in zip(row, exponents.tolist(), origins.tolist(), strict=True):
        size = floor(abs(Fraction(float(value))) * Fraction(2) ** exponent + Fraction(1, 2))
        values.append(max(-32768, min(32767, (size if value >= 0 else -size) - origin)))
    return values


def defined_class(book, row):
    """The first class among those at the least squared distance."""
    values = [int(value) for value in row]
    if book.clipping:
        centre, gain, limit = book.clipping
        scaled = ((v - int(c)) * int(g) for v, c, g in zip(values, centre, gain, strict=True))
        values = [max(-limit, min(limit, value)) for value in scaled]
    if book.projection:
        weights, _, bias, bias_shift = book.projection
        values = [
            sum(w * v for w, v in zip(axis, values, strict=True)) + b * 2**bias_shift
            for axis, b in zip(weights.tolist(), bias.tolist(), strict=True)
        ]
    z = [value // 2**book.shift for value in values]
    squares = (
        sum((a - 2 * book.half_step * p) ** 2 for a, p in zip(z, point, strict=True))
        for point in book.prototypes.tolist()
    )
    return min(zip(squares, book.codes.tolist(), strict=True))[1]


def summary_of(book):
    return Summary(
        keeps="its integer arithmetic",
        features=book.n_features,
        classes=len(book.classes),
        dtype=book.dtype.name,
        metric=None,
        rows=None,
        conflicts=None,
        relevant_points=None,
        network_built=False,
        planes=0,
        cells=0,
        links=0,
        depth=0,
        bytes=0,
    )
