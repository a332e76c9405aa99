"""Rows of arrays: in chunks, sampled, hashed, and with their classes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

CACHED_VALUES = 1 << 17  # float64 values that a second-level cache holds


class LabelledRows(NamedTuple):
    """Rows (n, d), and each one's class index."""

    rows: np.ndarray
    codes: np.ndarray

    def take(self, which: np.ndarray | slice) -> "LabelledRows":
        return LabelledRows(self.rows[which], self.codes[which])

    def joined(self, other: "LabelledRows") -> "LabelledRows":
        return LabelledRows(np.vstack([self.rows, other.rows]), np.r_[self.codes, other.codes])


def chunks(count: int, width: float, values: int = CACHED_VALUES) -> Iterator[slice]:
    """Slices over `count` rows of `width` values each, about `values` to a slice."""
    size = max(1, int(values // max(width, 1)))
    return (slice(start, start + size) for start in range(0, count, size))


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced, as a view."""
    return rows[:: len(rows) // most + 1]


def sample_indices(n: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers below `n`, or a sorted sample of `most` of them if they are more."""
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))


def lengths(rows: np.ndarray) -> np.ndarray:
    """Each row's Euclidean norm."""
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def value_hashes(rows: np.ndarray) -> np.ndarray:
    """A multiply-xorshift hash of each value with its column. A row's hash is their sum."""
    factors = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64) | 1
    bits = np.add(rows, 0.0, dtype=np.float64, order="C").view(np.uint64)  # -0.0 becomes 0.0
    return (bits ^ bits >> 31 ^ bits >> 51) * factors


def row_hashes(rows: np.ndarray) -> np.ndarray:
    """A uint64 for each row, the same for equal rows."""
    hashes = np.empty(len(rows), np.uint64)
    for part in chunks(*rows.shape):
        hashes[part] = value_hashes(rows[part]).sum(axis=1)
    return hashes


def row_keys(rows: np.ndarray) -> np.ndarray:
    """One sortable value for each row, the same for equal rows and for no others."""
    plain = np.ascontiguousarray(rows + 0)  # adding 0 turns -0.0 into 0.0
    return plain.view(f"V{plain.shape[1] * plain.itemsize}").ravel()
