"""Exact re-ranking: the nearest point among the groups that the filter has left, in float64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voronet.core.embedding import Metric
from voronet.export.onnx.embedding import weigh
from voronet.export.onnx.graph import Graph, ints
from voronet.export.onnx.groups import Groups

_MOST_ROUNDS = 40  # a round gains 8 digits at least, and values span 240

# From float64 points (pairs, size, d) and each pair's row number to what ranks them (pairs, size).
Measure = Callable[[str, str], str]


@dataclass(frozen=True)
class Reranker:
    g: Graph
    groups: Groups
    points: str  # in the order of the groups
    weights: np.ndarray | None
    metric: Metric

    def by_distance(self, rows: str, candidates: str) -> str:
        """The nearest group of each row, among its `candidates` (rows, groups)."""
        return self._first_least(self.least_by_group(rows, candidates))

    def least_by_group(self, rows: str, candidates: str) -> str:
        """The least measure in each of the `candidates` (rows, groups); elsewhere infinity."""

        def measure(points: str, numbers: str) -> str:
            return self.measures(points, self._spread(rows, numbers))

        return self._least_by_group(candidates, measure)

    def by_bisector(self, rows: str, candidates: str) -> str:
        """As `by_distance`, but sure however far the row is from the points.

        Squared distances are taken less that of a reference point, so their error shrinks with
        the distance from it. The winner becomes the reference, until that no longer changes.
        """
        g = self.g
        size = np.int64(self.groups.size)

        def improve(winners: str) -> str:
            references = g.cast(g.Gather(self.points, winners), np.float64)

            def measure(points: str, numbers: str) -> str:
                row = self._spread(rows, numbers)
                return self._bisectors(points, self._spread(references, numbers), row)

            group = self._first_least(self._least_by_group(candidates, measure))
            every_row = g.numbers(group)
            member = g.ArgMin(measure(self._members(group), every_row), axis=1, keepdims=0)
            return g.Add(g.Mul(group, size), member)

        start = g.Expand(np.int64(0), g.length(rows))
        return g.Div(g.fixed_point(start, improve, _MOST_ROUNDS), size)

    def measures(self, points: str, row: str, axis: int = 2) -> str:
        """Distances to the metric's power from `points` to `row`, whose last axis is `axis`."""
        g = self.g
        gaps = weigh(g, g.Sub(points, row), self.weights)
        if self.metric.power == 1:
            return g.sum(g.Abs(gaps), axis)
        return g.ReduceSumSquare(gaps, axes=[axis], keepdims=0)

    def _bisectors(self, points: str, reference: str, row: str) -> str:
        g = self.g
        apart = g.Sub(points, reference)
        around = g.Add(g.Sub(points, row), g.Sub(reference, row))
        return g.sum(g.Mul(weigh(g, apart, self.weights), weigh(g, around, self.weights)), 2)

    def _spread(self, rows: str, numbers: str) -> str:
        return self.g.Unsqueeze(self.g.Gather(rows, numbers), ints(1))

    def _members(self, group: str) -> str:
        grouped = self.g.Reshape(self.points, ints(*self.groups.members.shape, self.groups.d))
        return self.g.cast(self.g.Gather(grouped, group), np.float64)

    def _least_by_group(self, candidates: str, measure: Measure) -> str:
        g = self.g

        def work(pairs: str) -> str:
            row, group = g.unzip(pairs)
            return g.ReduceMin(measure(self._members(group), row), axes=[1], keepdims=0)

        pairs = g.pairs(candidates)
        least = g.Slice(
            g.in_chunks(pairs, self.groups.at_once, work, np.float64), ints(1), ints(2**62)
        )
        unmeasured = g.Expand(np.float64(np.inf), g.Shape(candidates))
        return g.ScatterND(unmeasured, g.Slice(pairs, ints(1), ints(2**62)), least)

    def _first_least(self, table: str) -> str:
        """Groups are in class order, which settles ties."""
        return self.g.ArgMin(table, axis=1, keepdims=0)
