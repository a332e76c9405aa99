"""Sample weights, by systematic resampling of each part of the table after it is split off."""

from typing import NamedTuple

import numpy as np

from voronet.support.arrays import LabelledRows, row_hashes, row_keys

_MOST_COPIES = 4  # a row, on average


class WeightedRows(NamedTuple):
    data: LabelledRows
    weights: np.ndarray | None  # above 0

    @property
    def numbered(self) -> LabelledRows:
        """The rows' numbers in place of the rows, to be split and then given to `drawn`."""
        return self.data._replace(rows=np.arange(len(self.data.codes)))

    def drawn(self, part: LabelledRows | None = None) -> LabelledRows:
        """The rows of a part of `numbered`, each about as often as its weight says.

        Every class keeps a row.
        """
        if self.weights is None:
            return self.data if part is None else self.data.take(part.rows)
        numbers, codes = self.numbered if part is None else part
        weights = self.weights[numbers]
        unit = max(weights.min(), weights.mean() / _MOST_COPIES)
        copies = np.diff(np.floor(np.cumsum(weights / unit) + 0.5), prepend=0).astype(int)
        first = np.unique(codes, return_index=True)[1]
        copies[first[np.bincount(codes, copies)[codes[first]] == 0]] = 1
        return self.data.take(np.repeat(numbers, copies))


def merge_copies(data: LabelledRows, weights: np.ndarray | None) -> WeightedRows:
    """Each labelled row once, with its copies' weights, in an order that is not the table's.

    So a weight of 2 is exactly two copies, and no copy is held out from its twin. A table with
    neither stays as it is.
    """
    weights = np.ones(len(data.codes)) if weights is None else weights
    if not np.ptp(weights) and len(np.unique(row_hashes(data.rows))) == len(weights):
        return WeightedRows(data, None)
    keys = row_keys(np.column_stack(data))
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(copies, weights)
    return WeightedRows(data.take(first), totals / totals.max())
