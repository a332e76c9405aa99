"""A `Vote` as ONNX nodes: from measured neighbours to class indices and probabilities.

Rows stand in columns here. A measure is a float64 distance to the metric's power.
"""

from dataclasses import dataclass

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import OUTLIER
from voronet.core.vote import Calibration
from voronet.export.onnx.graph import Graph, ints

_F64 = np.float64
_MOST_CELLS = 1 << 20  # of the tables that a chunk of rows is counted in


@dataclass(frozen=True)
class Tally:
    g: Graph
    book: Codebook

    def most_rows(self, *, every_class: bool = False) -> int:
        """How many rows may be counted at once, for their winners or for `every_class`."""
        k = self.book.vote.n_neighbors
        n_classes = len(self.book.classes)
        return max(_MOST_CELLS // (k * (n_classes if every_class else min(k, n_classes))), 1)

    def distances(self, measures: str) -> str:
        """As `Metric.reported` gives them."""
        metric = self.book.embedding.metric
        if metric.normalises:
            return self.g.Mul(measures, _F64(0.5))
        return self.g.Sqrt(measures) if metric.power == 2 else measures

    def winners(self, measures: str, codes: str) -> str:
        """Each row's class index, from its neighbours (k, rows), nearest first."""
        g = self.g
        vote = self.book.vote
        n_classes = len(self.book.classes)
        rivals = codes if vote.n_neighbors < n_classes else g.constant(self._every_class)
        totals = self._totals(measures, codes, rivals)
        behind = g.cast(g.Less(totals, g.ReduceMax(totals, axes=[0])), np.int64)
        answers = g.Add(rivals, g.Mul(behind, np.int64(n_classes)))
        answers = g.ReduceMin(answers, axes=[0], keepdims=0)
        if vote.max_distance is not None:
            nearest = self.distances(g.Gather(measures, np.int64(0)))
            answers = g.Where(
                g.Greater(nearest, _F64(vote.max_distance)), np.int64(OUTLIER), answers
            )
        return answers

    def shares(self, measures: str, codes: str) -> str:
        """`Vote.shares` (classes, rows)."""
        return self._normalised(self._totals(measures, codes, self.g.constant(self._every_class)))

    def certainty(self, answers: str) -> str:
        """The shares (classes, rows) of one neighbour, whose class is known."""
        return self.g.cast(self.g.Equal(self._every_class, answers), _F64)

    def calibrated(self, calibration: Calibration, measures: str) -> str:
        """`Calibration.probabilities`, from each class's least measure (classes, rows)."""
        g = self.g
        squares = measures if self.book.embedding.metric.power == 2 else g.Mul(measures, measures)
        least = g.ReduceMin(squares, axes=[0])
        terms = []
        if calibration.quadratic:
            terms.append(g.scaled(g.Sub(squares, least), np.array(-calibration.quadratic, _F64)))
        if calibration.logarithmic:
            floor = np.array(calibration.floor, _F64)
            ratios = g.Div(g.shifted(squares, floor), g.shifted(least, floor))
            terms.append(g.scaled(g.Log(ratios), np.array(-calibration.logarithmic, _F64)))
        logits = g.Where(g.Greater(squares, least), g.Sum(*terms), _F64(0))  # both may be infinite
        return self._normalised(g.Exp(logits))

    @property
    def _every_class(self) -> np.ndarray:
        return np.arange(len(self.book.classes), dtype=np.int64)[:, None]

    def _normalised(self, totals: str) -> str:
        return self.g.Div(totals, self.g.sum(totals, 0))

    def _totals(self, measures: str, codes: str, rivals: str) -> str:
        """The votes for each of some classes, the `rivals` (some, rows or 1)."""
        g = self.g
        backs = g.cast(g.Equal(g.Unsqueeze(rivals, ints(1)), codes), _F64)
        if not self.book.vote.weighs_by_distance:
            return g.sum(backs, 1)
        distances = self.distances(measures)
        nearest = g.Gather(distances, np.int64(0))
        votes = g.Where(g.Greater(distances, nearest), g.Div(nearest, distances), _F64(1))
        # Added in order, so that classes whose neighbours are equally far are tied to the bit.
        running = g.CumSum(g.Mul(backs, votes), np.int64(1))
        return g.Gather(running, np.int64(self.book.vote.n_neighbors - 1), axis=1)
