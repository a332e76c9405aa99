"""Exact re-ranking: the nearest points among the groups that the filter has left, in float64."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from voronet.core.embedding import Metric
from voronet.export.onnx import costs
from voronet.export.onnx.embedding import weigh
from voronet.export.onnx.graph import Graph, Table, ints
from voronet.export.onnx.groups import Groups

_MOST_ROUNDS = 40  # a round gains 8 digits at least, and values span 240
_MOST_RANKED = 1 << 20  # measures at once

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
        return self._least_by_group(candidates, partial(self._from_rows, rows))

    def nearest(self, rows: str, candidates: str, k: int) -> list[str]:
        """The measures and places (rows, k) of the nearest points among the `candidates`.

        Points are ranked in the order of their places, and so of their classes, which settles
        ties. A row that has no candidates gets infinite measures.
        """
        g = self.g
        size = self.groups.size
        padding = self.groups.padding()
        counts = g.cast(g.ReduceSum(g.cast(candidates, np.float32), ints(1)), np.int64)

        def width(counts: str) -> str:
            return g.Max(g.ReduceMax(counts, keepdims=0), np.int64(-(-k // size)))

        def work(numbers: str) -> list[Table]:
            pairs = self._pairs(g.Gather(candidates, numbers))
            measure = partial(self._from_rows, g.Gather(rows, numbers))
            group = g.Gather(pairs, np.int64(1), axis=1)
            step = g.Min(g.length(pairs), np.int64(self._step))
            measures = g.in_chunks(pairs, step, partial(self._of_pairs, measure), np.float64, size)
            measures = g.Add(measures, g.Gather(padding, group))
            measures = g.Pad(measures, ints(0, 0, 1, 0), np.float64(np.inf))

            # Lay each row's pairs side by side. Spare slots take the infinite row just added.
            count = g.Gather(counts, numbers)
            rank = g.Range(np.int64(1), g.Add(width(count), np.int64(1)), np.int64(1))
            starts = g.CumSum(count, np.int64(0), exclusive=1)
            slots = g.Where(g.Greater(rank, count), np.int64(-1), g.Add(starts, rank))
            least, at = g.smallest(g.Flatten(g.Gather(measures, slots)), k)
            slot = g.Div(at, np.int64(size))
            chosen = g.Gather(group, g.GatherElements(slots, slot, axis=1))
            places = g.Add(at, g.Mul(g.Sub(chosen, slot), np.int64(size)))
            return [Table(least, np.float64, (k,)), Table(places, np.int64, (k,))]

        step = g.fitting(_MOST_RANKED // size, width(counts), rows)
        tables = g.tables_in_chunks(self._numbers(rows), step, work)
        return [table.name for table in tables]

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
            every_row = self._numbers(group)
            member = g.ArgMin(measure(self._members(group), every_row), axis=1, keepdims=0)
            return g.Add(g.Mul(group, size), member)

        start = g.Expand(np.int64(0), g.length(rows))
        return g.Div(g.fixed_point(start, improve, _MOST_ROUNDS), size)

    def measures(self, points: str, row: str) -> str:
        """Distances to the metric's power, from `points` (n, some, d) to `row` (n, 1, d)."""
        g = self.g
        gaps = weigh(g, g.Sub(points, row), self.weights)
        if self.metric.power == 1:
            return g.sum(g.Abs(gaps), 2)
        return g.ReduceSumSquare(gaps, axes=[2], keepdims=0)

    def _from_rows(self, rows: str, points: str, numbers: str) -> str:
        return self.measures(points, self._spread(rows, numbers))

    def _numbers(self, rows: str) -> str:
        return self.g.Range(np.int64(0), self.g.Squeeze(self.g.length(rows)), np.int64(1))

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

    @property
    def _step(self) -> int:
        """How many pairs are measured at once."""
        return int(np.clip(costs.STEP_VALUES // (self.groups.size * self.groups.d), 1, 256))

    def _pairs(self, candidates: str) -> str:
        """The row and group of each candidate, after (0, 0), so that there is always a pair."""
        return self.g.Concat(ints(0, 0)[None], self.g.Transpose(self.g.NonZero(candidates)), axis=0)

    def _of_pairs(self, measure: Measure, pairs: str) -> str:
        row, group = (self.g.Gather(pairs, np.int64(column), axis=1) for column in (0, 1))
        return measure(self._members(group), row)

    def _least_by_group(self, candidates: str, measure: Measure) -> str:
        g = self.g

        def work(pairs: str) -> str:
            return g.ReduceMin(self._of_pairs(measure, pairs), axes=[1], keepdims=0)

        pairs = self._pairs(candidates)
        least = g.Slice(g.in_chunks(pairs, self._step, work, np.float64), ints(1), ints(2**62))
        unmeasured = g.Expand(np.float64(np.inf), g.Shape(candidates))
        return g.ScatterND(unmeasured, g.Slice(pairs, ints(1), ints(2**62)), least)

    def _first_least(self, table: str) -> str:
        """Groups are in class order, which settles ties."""
        return self.g.ArgMin(table, axis=1, keepdims=0)
