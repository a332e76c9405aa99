"""Bareiss's fraction-free elimination, in Python's unbounded integers."""

import numpy as np


def as_integers(values: np.ndarray) -> np.ndarray:
    """`values` times one power of two, as an array of Python integers."""
    fractions, exponents = np.frexp(values)
    shifts = (exponents - exponents[values != 0].min(initial=0)).clip(min=0)
    return np.ldexp(fractions, 53).astype(np.int64).astype(object) << shifts.astype(object)


def eliminate(table: np.ndarray, column: np.ndarray, row: int, last_pivot: int) -> np.ndarray:
    """`table` after one step about the pivot ``column[row]``, which leaves that row 0.

    Each entry is a minor of the first table, so dividing by the `last_pivot` is exact.
    """
    return (table * column[row] - column[:, None] * table[row]) // last_pivot
