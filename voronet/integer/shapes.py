"""The shapes that a budget of bytes allows: where a search starts, and where it can step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import log2
from typing import Any, NamedTuple

import numpy as np

from voronet.core.footprint import Footprint, rounding_lengths
from voronet.core.integer_codebook import LEAST_BITS, MOST_BITS, Rounding

TAILS = (None, 0.001, 0.02)
JITTERS = (0.0, 0.15, 0.35, 0.6, 1.0, 1.5)
_FIRST_JITTER = 0.35
_AXES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 32, 40, 48, 64)
_BITS = range(LEAST_BITS, MOST_BITS + 1)
_MOST_PROTOTYPES = 4096  # unless there are more classes

_Form = tuple[int | None, int]  # a projection's axes and bits


class Shape(NamedTuple):
    """A candidate: the form of an integer model, and how hard its training rows are shaken."""

    tail: float | None  # the share of a feature's values at each end that is clipped at first
    axes: int | None  # of the projection, if there is one
    weight_bits: int  # of the projection, or 0
    bits: int  # of the prototypes
    n_prototypes: int
    jitter: float


def allocate(count: int, sizes: np.ndarray) -> np.ndarray:
    """Prototypes for each class: one if it has rows, and the rest by the root of how many."""
    due = np.cumsum(np.sqrt(sizes))
    spare = count - np.count_nonzero(sizes)
    return np.sign(sizes) + np.diff(np.rint(due * spare / due[-1]).astype(int), prepend=0)


@dataclass(frozen=True)
class ShapeSpace:
    """The shapes for one table within `max_bytes`."""

    max_bytes: int
    features: int
    sizes: np.ndarray  # the rows of each class
    rounding: Rounding | None
    jitters: bool  # whether the jitter is to be searched

    @property
    def fewest(self) -> int:
        return int(np.count_nonzero(self.sizes))

    def flash_bytes(self, shape: Shape) -> int:
        exponents, origins = rounding_lengths(self.rounding)
        return Footprint(
            features=self.features,
            classes=len(self.sizes),
            axes=shape.axes or self.features,
            n_prototypes=shape.n_prototypes,
            bits=shape.bits,
            weight_bits=shape.weight_bits,
            count_bytes=np.min_scalar_type(allocate(shape.n_prototypes, self.sizes).max()).itemsize,
            is_clipped=shape.tail is not None,
            exponents=exponents,
            origins=origins,
        ).flash_bytes

    def least_bytes(self) -> int:
        """The smallest budget in which any shape fits."""
        # Wider numbers can take less, as they need less code to unpack.
        forms: list[_Form] = [(None, 0), *((1, bits) for bits in _BITS)]
        shapes = (
            Shape(tail, *form, bits, self.fewest, 0.0)
            for tail, form, bits in product(TAILS, forms, _BITS)
        )
        return min(map(self.flash_bytes, filter(self._is_sensible, shapes)))

    def fitted(self, shape: Shape) -> Shape | None:
        """`shape` with as many of its prototypes as fit, if that is one for each class."""
        most = min(shape.n_prototypes, _MOST_PROTOTYPES, int(self.sizes.sum()) // 2)
        fits = self.fewest - 1
        too_many = max(most, self.fewest) + 1
        while too_many - fits > 1:
            middle = (fits + too_many) // 2
            if self.flash_bytes(shape._replace(n_prototypes=middle)) <= self.max_bytes:
                fits = middle
            else:
                too_many = middle
        return shape._replace(n_prototypes=fits) if fits >= self.fewest else None

    def first(self) -> list[Shape]:
        """For each way to clip, with a projection and without, the likeliest shape that fits."""
        count = max(4 * self.fewest, int(np.sqrt(self.sizes.sum() * (4 + self.fewest))))
        projections: list[_Form] = [(a, b) for a in self._ladder() for b in _BITS]
        direct: list[_Form] = [(None, 0)]
        found = []
        for tail, forms in product(TAILS, (projections, direct)):
            wanted = [
                Shape(tail, axes, weight_bits, bits, count, _FIRST_JITTER)
                for (axes, weight_bits), bits in product(forms, _BITS)
            ]
            fitting = (self._roughly_fitted(shape) for shape in wanted if self._is_sensible(shape))
            ranked = sorted((shape for shape in fitting if shape), key=self._oddness)
            settled = (self.fitted(shape._replace(n_prototypes=count)) for shape in ranked)
            if likeliest := next(filter(None, settled), None):
                found.append(likeliest)
        return sorted(found, key=self._oddness)

    def neighbours(self, shape: Shape) -> Iterator[Shape]:
        """The shapes one step away that fit, those that usually matter most first."""
        is_full = self.fitted(shape._replace(n_prototypes=shape.n_prototypes + 1)) == shape
        # Bytes that a step frees go to more prototypes, unless some were being left unused.
        base = shape._replace(n_prototypes=2 * shape.n_prototypes) if is_full else shape
        steps = []
        if self.jitters:
            steps += [shape._replace(jitter=value) for value in _beside(JITTERS, shape.jitter)]
        if shape.axes:
            steps += [base._replace(axes=value) for value in _beside(self._ladder(), shape.axes)]
        steps += [
            shape._replace(n_prototypes=count)
            for count in (shape.n_prototypes // 2, 2 * shape.n_prototypes)
        ]
        steps += [base._replace(bits=value) for value in _beside(_BITS, shape.bits)]
        if shape.axes:
            steps += [base._replace(weight_bits=b) for b in _beside(_BITS, shape.weight_bits)]
        steps += [base._replace(tail=tail) for tail in _beside(TAILS, shape.tail)]
        sensible = filter(self._is_sensible, steps)
        return filter(None, map(self.fitted, sensible))

    def _ladder(self) -> list[int]:
        return sorted({min(axes, self.features) for axes in _AXES})

    def _is_sensible(self, shape: Shape) -> bool:
        if shape.axes is None:  # only clipping then brings the features to the prototypes' grid
            return shape.tail is not None and self.features <= _AXES[-1]
        # Unclipped, a row of weights times int16 must leave half of int32 to the bias.
        return shape.tail is not None or self.features << shape.weight_bits < 2**16

    def _roughly_fitted(self, shape: Shape) -> Shape | None:
        spare = self.max_bytes - self.flash_bytes(shape._replace(n_prototypes=self.fewest))
        more = 8 * spare // (shape.bits * (shape.axes or self.features))
        return (
            shape._replace(n_prototypes=min(shape.n_prototypes, self.fewest + more))
            if spare >= 0
            else None
        )

    def _oddness(self, shape: Shape) -> float:
        """How far a shape is from the usual winner: more axes for more classes and features, fewer
        bits for more numbers, and several prototypes to a class."""
        axes = shape.axes or self.features
        usual_axes = min(self.features, 1.5 * log2(self.fewest + 1) + 1.2 * log2(self.features) + 1)
        oddness = 4 * log2(axes / usual_axes) ** 2 + (shape.bits - 3.3 - 8 / axes) ** 2 / 2
        if shape.axes:
            oddness += (shape.weight_bits - 7.5 + 0.55 * log2(self.features)) ** 2 / 2
        return oddness + max(0, log2(6 * self.fewest / shape.n_prototypes)) ** 2


def _beside(ladder: Sequence[Any], value: Any) -> list[Any]:
    """The next value up, and the next down."""
    at = ladder.index(value)
    return [ladder[place] for place in (at + 1, at - 1) if 0 <= place < len(ladder)]
