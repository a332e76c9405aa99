"""Where a table's values lie: how floats become int16, and where clipping starts."""

from typing import NamedTuple

import numpy as np

from voronet.core.integer_codebook import (
    INT16,
    LEAST_INPUT,
    MOST_EXPONENT,
    MOST_INPUT,
    MOST_ORIGIN,
    Rounding,
)
from voronet.core.validation import FLOAT32
from voronet.support.arrays import thinned

_SAMPLE_VALUES = 4_000_000
_BULK_BITS = 10  # the bulk of a feature reaches about 2**10, which leaves 32 times that for tails
_FEWEST_LEVELS = 64  # that a shared exponent must leave to the bulk of each feature
_CORE_TAIL = 0.2
_FAR = 16  # tails that reach so many times further than the core would drown it


class Bulk(NamedTuple):
    """For each feature, an interval that holds most rows. `reach` is 0 only for a constant."""

    centre: np.ndarray
    reach: np.ndarray


def _sample(rows: np.ndarray) -> np.ndarray:
    return thinned(rows, max(1000, _SAMPLE_VALUES // rows.shape[1])).astype(np.float64)


def find_bulk(rows: np.ndarray, tail: float) -> Bulk:
    """The interval that leaves out a share `tail` of the rows at each end."""
    low, high = np.quantile(_sample(rows), [tail, 1 - tail], axis=0)
    centre = (low + high) / 2
    reach = (high - low) / 2
    for feature in np.flatnonzero(reach == 0):  # mostly one value: go by the rows that differ
        gaps = abs(rows[:, feature] - centre[feature])
        if gaps.any():
            reach[feature] = np.median(gaps[gaps > 0])
    return Bulk(centre, reach)


def without_far_tails(rows: np.ndarray, bulk: Bulk) -> Bulk:
    """`bulk`, narrowed to the middle three fifths of each feature whose tails are far beyond them.

    Such are a log-normal feature, and one with a no-data value. One that rests on a single value,
    as a blank pixel does, has its detail in the tail and is left alone.
    """
    low, median, high = np.quantile(_sample(rows), [_CORE_TAIL, 0.5, 1 - _CORE_TAIL], axis=0)
    reach = (high - low) / 2
    is_far = (low < median) & (median < high) & (bulk.reach > _FAR * reach)
    return Bulk(np.where(is_far, low + reach, bulk.centre), np.where(is_far, reach, bulk.reach))


def choose_rounding(rows: np.ndarray) -> Rounding | None:
    """The cheapest rounding that keeps the detail of `rows`; None for integers that fit int16."""
    if rows.dtype.kind in "biu" and rows.min() >= LEAST_INPUT and rows.max() <= MOST_INPUT:
        return None
    largest = max(abs(float(rows.min())), abs(float(rows.max())))
    if largest > float(np.finfo(FLOAT32).max):
        raise ValueError(f"an integer model takes float32, and {largest:g} is beyond it; rescale X")
    zero = np.zeros(1, np.int32)
    wide = find_bulk(rows, 0.01)
    core = without_far_tails(rows, wide)
    bulk = Bulk(core.centre, np.minimum(wide.reach, _FAR * core.reach))
    varies = bulk.reach > 0
    shared = _exponents(np.array([largest]), INT16.itemsize * 8 - 2)
    is_fine = np.ldexp(2 * core.reach, shared) >= _FEWEST_LEVELS
    is_exact = ~(np.ldexp(thinned(rows, 10_000).astype(np.float64), shared) % 1).any(axis=0)
    if (is_fine | is_exact | ~varies).all():
        return Rounding(shared, zero)
    exponent = np.minimum(
        _exponents(bulk.reach, _BULK_BITS),
        _exponents(abs(bulk.centre), MOST_ORIGIN.bit_length() - 1),
        where=bulk.centre != 0,
        out=_exponents(bulk.reach, _BULK_BITS),
    )
    origin = np.rint(np.ldexp(bulk.centre, exponent)).astype(np.int32)
    is_near_zero = abs(origin).max() <= 8 << _BULK_BITS
    return Rounding(exponent, zero if is_near_zero else origin)


def _exponents(sizes: np.ndarray, bits: int) -> np.ndarray:
    """The largest powers of two that keep `sizes` below ``2**bits``."""
    return (bits - np.frexp(sizes)[1]).clip(-MOST_EXPONENT, MOST_EXPONENT).astype(np.int8)
