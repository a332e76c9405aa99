"""Base points in groups of one class, and the nodes that find each group's best score."""

from collections.abc import Callable

import numpy as np

from voronet.export.onnx import costs, names
from voronet.export.onnx.graph import Graph, ints


def _cheapest_size(counts: np.ndarray, d: int, measured: float) -> int:
    """The size of group that costs least, for classes of `counts` points."""
    checks = costs.GROUP_COST if counts.sum() < costs.MANY_POINTS else costs.GROUP_COST_OF_MANY

    def cost(size: int) -> float:
        scoring = np.ceil(counts / size).sum() * (size * (d + costs.POINT_COST) + checks)
        return scoring + measured * size * (d * costs.MEASURE_COST + costs.MEASURED_POINT_COST)

    return min(costs.GROUP_SIZES, key=cost)


class Groups:
    """`members` holds point numbers (groups, size); a class's last group repeats its last point.

    A class's points stand in the order of their `keys`: a prefilter bounds a group by its largest
    residual, so like ones go together. A row is likely to need `measured` groups in float64.
    """

    def __init__(
        self, g: Graph, codes: np.ndarray, d: int, keys: np.ndarray | None, measured: float
    ) -> None:
        self.g = g
        self.d = d
        counts = np.bincount(codes)
        self.size = _cheapest_size(counts, d, measured)
        padded = counts + -counts % self.size
        code = np.repeat(np.arange(len(counts)), padded)
        rank = np.arange(len(code)) - (padded.cumsum() - padded)[code]
        places = (counts.cumsum() - counts)[code] + np.minimum(rank, counts[code] - 1)
        order = np.lexsort((codes,) if keys is None else (keys, codes))
        self.members = order[places].reshape(-1, self.size)
        self.classes = code[:: self.size]
        self._fills = np.minimum(counts[code] - rank, self.size)[:: self.size]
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
        g = self.g
        groups = g.Div(g.Reshape(places, ints(-1)), np.int64(self.size))
        return g.Reshape(self.class_of(groups), g.Shape(places))

    def padding(self) -> str:
        """For each of the `members`, infinity if it is a repeat and otherwise 0."""
        g = self.g
        fills = g.packed(self._fills[:, None].astype(np.int64), names.GROUP_FILL)
        is_real = g.Less(np.arange(self.size, dtype=np.int64), fills)
        return g.Where(is_real, np.float64(0), np.float64(np.inf))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The largest of the points' `values` in each group, as a float32 column."""
        return values[self.members].max(axis=1, keepdims=True).astype(np.float32)

    def arranged(self, columns: str) -> str:
        """The points' columns as `best_products` multiplies them."""
        return self.g.Transpose(columns) if self._is_small else columns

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
