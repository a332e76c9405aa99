"""The bytes of flash that an integer model takes, known before it is trained or compiled."""

from typing import NamedTuple

import numpy as np

from voronet.core.integer_codebook import IntegerCodebook, Rounding


class Footprint(NamedTuple):
    """All that the size of an integer model's C depends on.

    `exponents` and `origins` are the lengths of the tables that round floats: 0 for a step that is
    left out, 1 for a constant that all features share, and otherwise `features`.
    """

    features: int
    classes: int
    axes: int
    n_prototypes: int
    bits: int
    weight_bits: int  # 0 without a projection
    count_bytes: int  # of each class's number of prototypes
    is_clipped: bool
    exponents: int
    origins: int

    @staticmethod
    def of(book: IntegerCodebook, takes_floats: bool) -> "Footprint":
        exponents, origins = rounding_lengths(book.rounding if takes_floats else None)
        return Footprint(
            features=book.n_features,
            classes=len(book.classes),
            axes=book.prototypes.shape[1],
            n_prototypes=len(book.prototypes),
            bits=book.bits,
            weight_bits=book.projection.bits if book.projection else 0,
            count_bytes=np.min_scalar_type(book.counts.max()).itemsize,
            is_clipped=book.clipping is not None,
            exponents=max(exponents, 1) if takes_floats else 0,
            origins=origins,
        )

    @property
    def flash_bytes(self) -> int:
        return self.table_bytes + self.code_bytes

    @property
    def table_bytes(self) -> int:
        total = (
            packed_bytes(self.n_prototypes * self.axes, self.bits) + self.classes * self.count_bytes
        )
        if self.weight_bits:
            total += packed_bytes(self.features * self.axes, self.weight_bits) + self.axes
        if self.is_clipped:
            total += 4 * self.features
        if self.exponents > 1:
            total += self.exponents
        if self.origins > 1:
            total += 4 * self.origins
        return total

    @property
    def code_bytes(self) -> int:
        """A bound on the Cortex-M0 code at -Os, with its literals and the tables' alignment.

        The figures are the least that covered 1,700 random shapes linked by gcc 12, and the first
        has a margin on top. A loop that runs once costs nothing.
        """
        many_features = self.features > 1
        many_axes = self.axes > 1
        is_projected = self.weight_bits > 0
        takes_floats = self.exponents > 0
        parts = (
            (82, True),
            (48, many_features),
            (22, many_axes),
            (22, self.classes > 2),
            (9, self.n_prototypes > 255),
            (16, self.bits < 8),
            (8, straddles(self.bits)),
            (6, is_projected),
            (32, is_projected and many_features and many_axes),
            (8, is_projected and (self.is_clipped or takes_floats)),
            (9, is_projected and self.weight_bits < 8),
            (15, is_projected and straddles(self.weight_bits)),
            (24, self.is_clipped),
            (28, self.is_clipped and many_features),
            (90, takes_floats),
            (10, self.exponents > 1),
            (14, self.origins > 0),
        )
        return sum(size for size, is_needed in parts if is_needed)


def rounding_lengths(rounding: Rounding | None) -> tuple[int, int]:
    """`Footprint.exponents` and `Footprint.origins`."""
    if rounding is None:
        return 0, 0
    return len(rounding.exponent), len(rounding.origin) if rounding.origin.any() else 0


def straddles(bits: int) -> bool:
    """Whether packed numbers of this width can lie across two bytes."""
    return 8 % bits != 0


def packed_bytes(count: int, bits: int) -> int:
    """The bytes of `count` packed numbers. Where they straddle bytes, two are always read."""
    whole = -(-count * bits // 8)
    return whole + 1 if straddles(bits) else whole
