"""Sample weights, by systematic resampling of each part of the table after it is split off."""

from typing import NamedTuple

import numpy as np

from voronet.support.arrays import LabelledRows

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
