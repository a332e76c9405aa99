"""Sites in groups of one class, and the nodes that find each group's best score."""

from collections.abc import Callable

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.export.onnx.graph import Graph, ints

SITE_COST = 10  # beyond its width, in multiplications
MANY_SITES = 1000
_SIZES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256])
_SMALL_GROUP = 16  # up to this size, maxima are quicker across rows than along a group


def rounding(d: int, k: int = 0) -> float:
    """The relative error of a float32 score in `d` dimensions, taken along `k` axes if any.

    Turning a vector onto the axes moves it by at most (d + 4)u√k of its length.
    """
    return (1 + 3 * k**0.5) * (d + 8) * ROUNDOFF32


class Groups:
    """`members` holds site numbers (groups, size); a class's last group repeats its last site.

    A group is bounded by its most blurred site, so those of like `blur` go together.
    """

    def __init__(self, g: Graph, codes: np.ndarray, d: int, blur: np.ndarray | None) -> None:
        counts = np.bincount(codes)
        # In multiplications: a site costs its width and a store, and a group its later checks.
        checks = 150 if len(codes) < MANY_SITES else 400
        costs = [(-(-counts // n)).sum() * (n * (d + SITE_COST) + checks) for n in _SIZES]
        size = _SIZES[np.argmin(costs)]
        padded = -(-counts // size) * size
        code = np.repeat(np.arange(len(counts)), padded)
        rank = np.arange(len(code)) - (padded.cumsum() - padded)[code]
        places = (counts.cumsum() - counts)[code] + np.minimum(rank, counts[code] - 1)
        order = np.lexsort((codes,) if blur is None else (blur, codes))
        self.g, self.d, self.members = g, d, order[places].reshape(-1, size)
        self._is_small = size <= _SMALL_GROUP and self.members.size <= 2048

    def chunk_rows(self) -> int:
        """How many rows should be scored at once."""
        width = self.members.size if self._is_small else len(self.members)
        return int(np.clip((1 << 18) // (width + self.d), self._slab_rows(), 2048))

    def _slab_rows(self) -> int:
        """Rows that share a pass over the sites, within 64 MB of scores: more if the sites are
        too large for the processor's cache."""
        n = self.members.size
        return int(np.clip((1 << 24) // n, 4, 72 if n * self.d < 1 << 22 else 288))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """The largest of the sites' `values` in each group, as a float32 column."""
        return values[self.members].max(axis=1, keepdims=True).astype(np.float32)

    def arranged(self, columns: str) -> str:
        """The sites' columns as `best_products` multiplies them."""
        return self.g.Transpose(columns) if self._is_small else columns

    def best_products(self, columns: str, weights: str) -> str:
        """Each group's best product (groups, rows) with the `columns`, each extended by a 1."""
        g = self.g
        ones = g.Expand(
            np.float32(1), g.Concat(ints(1), g.Slice(g.Shape(columns), ints(1), ints(2)), axis=0)
        )
        columns = g.Concat(columns, ones, axis=0)
        if self._is_small:
            scores = g.Reshape(g.MatMul(weights, columns), ints(*self.members.shape, -1))
            return g.ReduceMax(scores, axes=[1], keepdims=0)
        return self.best(
            g.Transpose(columns), lambda rows: g.MatMul(rows, g.local(weights)), np.float32
        )

    def best(self, rows: str, score: Callable[[str], str], dtype: type) -> str:
        """Each group's highest (groups, rows) of ``score(rows)``, which is (rows, sites)."""
        g = self.g

        def work(slab: str) -> str:
            scores = g.Reshape(score(slab), ints(-1, *self.members.shape))
            return g.ReduceMax(scores, axes=[2], keepdims=0)

        step = max(self._slab_rows(), (1 << 17) // self.members.size)
        return g.Transpose(g.in_slabs(rows, step, work, dtype, len(self.members)))
