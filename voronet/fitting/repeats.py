"""Copies of a row, which would find each other across folds and flatter an accuracy."""

from collections.abc import Sequence

import numpy as np

from voronet.fitting.reading import Cells
from voronet.support.arrays import row_hashes

_MOST_LEVELS = 32  # of a column of numbers that counts as categories
_LEAST_EXPECTED = 0.05  # the share of a row's copies that chance must account for


def without_copies(columns: Sequence[Cells], codes: np.ndarray) -> np.ndarray:
    """The numbers of the rows to keep: all but the later copies of a row.

    In a table of a few coarse columns rows repeat by chance, and new rows will too. So rows stay
    if their labels differ, or if independent columns would give about as many copies.
    """
    n = len(codes)
    table = np.column_stack([cells.values for cells in columns])
    table[np.isnan(table)] = np.inf  # one pattern of bits
    _, first, group, copies = np.unique(
        row_hashes(table), return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == n:
        return np.arange(n)
    expected = np.full(len(first), float(n))
    for cells, values in zip(columns, table.T, strict=True):
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        alike = counts[level[first]]
        is_coarse = cells.words is not None or len(counts) <= _MOST_LEVELS
        expected *= (alike if is_coarse else alike - copies) / n
    stays = expected >= _LEAST_EXPECTED * copies
    stays[group[codes != codes[first][group]]] = True
    return np.flatnonzero(stays[group] | (first[group] == np.arange(n)))
