"""Base points in groups of one class, and the nodes that find each group's best score."""

from collections.abc import Callable

import numpy as np

from voronet.export.onnx import costs, names
from voronet.export.onnx.graph import Graph, ints


def _cheapest_size(counts: np.ndarray, d: int, rescored: float) -> int:
    """The size of group that costs least, for classes of `counts` points."""
    checks = costs.GROUP_COST if counts.sum() < costs.MANY_POINTS else costs.GROUP_COST_OF_MANY

    def cost(size: int) -> float:
        scoring = np.ceil(counts / size).sum() * (size * (d + costs.POINT_COST) + checks)
        return scoring + rescored * size * (d * costs.RESCORING_COST + costs.RESCORED_POINT_COST)

    return min(costs.GROUP_SIZES, key=cost)


class Groups:
    """`members` holds point numbers (groups, size); a class's last group repeats its last point.

    A class's points stand in the order of their `keys`: a prefilter bounds a group by its largest
    residual, so like ones go together. A row is likely to have `rescored` groups scored again.
    """

    def __init__(
        self, g: Graph, codes: np.ndarray, d: int, keys: np.ndarray | None, rescored: float
    ) -> None:
        self.g = g
        self.d = d
        counts = np.bincount(codes)
        self.size = _cheapest_size(counts, d, rescored)
        padded = counts + -counts % self.size
        code = np.repeat(np.arange(len(counts)), padded)
        rank = np.arange(len(code)) - (padded.cumsum() - padded)[code]
        places = (counts.cumsum() - counts)[code] + np.minimum(rank, counts[code] - 1)
        order = np.lexsort((codes,) if keys is None else (keys, codes))
        self.members = order[places].reshape(-1, self.size)
        self.classes = code[:: self.size]
        self._fills = np.minimum(counts[code] - rank, self.size)[:: self.size]
        self.at_once = int(np.clip(costs.STEP_VALUES // (self.size * d), 1, 256))  # groups to copy
        self._is_small = self.size <= costs.SMALL_GROUP and self.members.size <= 2048

    def chunk_rows(self) -> int:
        """How many rows should be scored at once."""
        width = self.members.size if self._is_small else len(self.members)
        return int(np.clip((1 << 18) // (width + self.d), self._slab_rows(), 2048))

    def _slab_rows(self) -> int:
        """Rows that share a pass over the points, within 64 MB of scores: more if the points are
        too large for the processor's cache."""
        n = self.members.size
        return int(np.clip((1 << 24) // n, 4, 72 if n * self.d < 1 << 22 else 288))

    def class_of(self, groups: str) -> str:
        return self.g.pick(self.g.packed(self.classes, names.GROUP_CLASS), groups)

    def class_at(self, places: str) -> str:
        """The classes of the points at these places, of any shape, in the flattened `members`."""
        classes = self.g.packed(self.classes, names.GROUP_CLASS)
        return self.g.pick_each(classes, self.g.Div(places, np.int64(self.size)))

    def real(self) -> str:
        """For each of the `members`, whether it is no repeat."""
        fills = self.g.packed(self._fills[:, None].astype(np.int64), names.GROUP_FILL)
        return self.g.Less(np.arange(self.size, dtype=np.int64), fills)

    def ranked(self, scores: str, m: int, *, roughly: bool) -> str:
        """The `m`-th highest of the groups' `scores`, as (1, rows); if `roughly`, at most that.

        `TopK` takes one row at a time. Roughly, the groups are dealt into a few hands, and the
        best hands are struck out in turn for all rows at once.
        """
        g = self.g
        if m > 1 and not (roughly and m <= costs.MOST_STRUCK):
            top, _ = g.node("TopK", [scores, ints(m)], ["", ""], axis=0)
            return g.Slice(top, ints(m - 1), ints(m))
        n = len(self.members)
        rounds = n // (costs.HANDS * m)
        if m > 1 and rounds > 1:
            dealt = g.Pad(scores, ints(0, 0, -n % rounds, 0), np.float32(-np.inf))
            hands = g.Reshape(dealt, ints(rounds, -(-n // rounds), -1))
            scores = g.ReduceMax(hands, axes=[0], keepdims=0)
        for _ in range(m - 1):
            is_best = g.cast(g.GreaterOrEqual(scores, g.ReduceMax(scores, axes=[0])), np.float32)
            scores = g.Sub(scores, g.Mul(is_best, np.finfo(np.float32).max))
        return g.ReduceMax(scores, axes=[0])

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The largest of the points' `values` in each group, as a float32 column."""
        return values[self.members].max(axis=1, keepdims=True).astype(np.float32)

    def arranged(self, columns: str) -> str:
        """The points' columns as `best_products` multiplies them."""
        return self.g.Transpose(columns) if self._is_small else columns

    def blocks(self, columns: str) -> str:
        """The points' columns (height, n) as (groups, height, size)."""
        return self.g.Transpose(
            self.g.Reshape(columns, ints(0, *self.members.shape)), perm=[1, 0, 2]
        )

    def best_products(self, columns: str, weights: str) -> str:
        """Each group's best product (groups, rows) with the `columns`, each extended by a 1."""
        g = self.g
        n_rows = g.Slice(g.Shape(columns), ints(1), ints(2))
        ones = g.Expand(np.float32(1), g.Concat(ints(1), n_rows, axis=0))
        columns = g.Concat(columns, ones, axis=0)
        if self._is_small:
            scores = g.Reshape(g.MatMul(weights, columns), ints(*self.members.shape, -1))
            return g.ReduceMax(scores, axes=[1], keepdims=0)
        return self.best(
            g.Transpose(columns), lambda rows: g.MatMul(rows, g.local(weights)), np.float32
        )

    def best(self, rows: str, score: Callable[[str], str], dtype: type) -> str:
        """Each group's highest (groups, rows) of ``score(rows)``, which is (rows, points)."""
        g = self.g

        def work(slab: str) -> str:
            scores = g.Reshape(score(slab), ints(-1, *self.members.shape))
            return g.ReduceMax(scores, axes=[2], keepdims=0)

        step = max(self._slab_rows(), (1 << 17) // self.members.size)
        return g.Transpose(g.in_slabs(rows, step, work, dtype, len(self.members)))
