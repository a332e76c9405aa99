"""The "scores" form: a float32 matrix product that filters, and float64 for the close calls.

With the origin amid the data, the nearest site p to a row q has the highest score q·p - |p|²/2.
Sites stand in groups of one class, and only each group's best score is kept. If all the groups
within rounding of the highest are of one class, that is the answer. Otherwise those groups are
measured by float64 differences, and the first class wins a tie.
"""

import numpy as np

from voronet.codebook import Codebook
from voronet.export.embedding import embed
from voronet.export.graph import Graph, ints
from voronet.precision import ROUNDOFF32, narrowed
from voronet.search import layout

_F32 = np.float32


def in_groups(codes: np.ndarray, d: int) -> np.ndarray:
    """Site numbers (groups, size), by class; a class's last group repeats its last site."""
    counts = np.bincount(codes)
    sizes = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256])
    # In multiplications: a site costs its width and a store, and a group its later checks.
    costs = [(-(-counts // size)).sum() * (size * (d + 12) + 300) for size in sizes]
    size = sizes[np.argmin(costs)]
    padded = -(-counts // size) * size
    code = np.repeat(np.arange(len(counts)), padded)
    rank = np.arange(len(code)) - (padded.cumsum() - padded)[code]
    places = (counts.cumsum() - counts)[code] + np.minimum(rank, counts[code] - 1)
    return np.argsort(codes, kind="stable")[places].reshape(-1, size)


class Scores:
    """Adds the sites to a graph once; `classify` then adds the nodes for some rows."""

    def __init__(self, g: Graph, book: Codebook) -> None:
        self.g, self.d = g, book.sites.shape[1]
        self.members = in_groups(book.codes, self.d)
        self.group_class = book.codes[self.members[:, 0]]
        order = self.members.ravel()

        origin, scale = layout.frame(book.sites)
        with np.errstate(over="ignore"):
            rounded = origin.astype(_F32)
        # Where float32 can hold the frame, float32 rows need not pass through float64.
        self.narrow = abs(np.log2(scale)) < 20 and abs(rounded - origin).max() * scale < 0.01
        self.origin, self.scale = (rounded.astype(float), 1.0) if self.narrow else (origin, scale)
        parts = (book.sites[slab] - self.origin for slab in layout.slabs(book.sites))
        self.lengths = np.concatenate([layout.lengths(part * self.scale) for part in parts])

        # The points are stored once, as given; a runtime derives the rest as it loads the file.
        points = narrowed(book.points)[order]
        self.sites, self.dtype = g.constant(points, "points"), points.dtype
        if not book.is_plain:
            self.sites = embed(g, book, g.cast(self.sites, np.float64), mapped=book.mapped)
            self.dtype = np.dtype(np.float64)
        halves = (-0.5 * self.lengths[order, None] ** 2).astype(_F32)
        self.weights = g.Transpose(g.Concat(self._centred(self.sites, self.dtype), halves, axis=1))

    def _centred(self, rows: str, dtype: np.dtype) -> str:
        g = self.g
        if self.narrow and np.can_cast(dtype, _F32):
            return g.Sub(g.cast(rows, _F32), g.constant(self.origin.astype(_F32), "origin32"))
        rows = g.shifted(g.cast(rows, np.float64), -self.origin, "minus_origin")
        return g.cast(rows if self.narrow else g.Mul(rows, np.float64(self.scale)), _F32)

    def chunk_rows(self) -> int:
        """How many rows `classify` should get at once."""
        return int(np.clip((1 << 17) // (len(self.members) + self.d), 16, 1024))

    def classify(self, rows: str, dtype: np.dtype) -> str:
        """The class index of each embedded row, or -1 if it is not finite."""
        g = self.g
        centred = self._centred(rows, dtype)
        best = self._group_scores(g.Pad(centred, ints(0, 0, 0, 1), _F32(1)))
        length = g.Sqrt(g.ReduceSumSquare(centred, axes=[1]))
        floor = g.Sub(g.ReduceMax(best, axes=[1]), self._error(length))
        near = g.Not(g.Less(best, floor))  # true for NaN too
        marks, classes = g.cast(near, _F32), self.group_class.astype(_F32)
        last = g.ReduceMax(g.Mul(marks, g.packed(classes)), axes=[1], keepdims=0)
        top = classes[-1]
        first = g.Sub(top, g.ReduceMax(g.Mul(marks, g.packed(top - classes)), axes=[1], keepdims=0))
        sure = g.And(g.Equal(first, last), g.Less(g.Reshape(length, ints(-1)), _F32(1e18)))

        def settle(places: str) -> str:
            unsure = g.cast(g.Gather(rows, places), np.float64)
            finite = g.is_finite(unsure)
            due = g.And(g.Gather(near, places), g.Unsqueeze(finite, ints(1)))
            return g.Where(finite, self._measure(unsure, due), np.int64(-1))

        return g.revise(g.cast(first, np.int64), g.Not(sure), settle)

    def _group_scores(self, rows: str) -> str:
        g, (n_groups, size) = self.g, self.members.shape

        def work(some: str) -> str:
            scores = g.MatMul(some, self.weights)
            if size == 1:
                return scores
            return g.ReduceMax(g.Reshape(scores, ints(-1, n_groups, size)), axes=[2], keepdims=0)

        step = max(32, (1 << 17) // self.members.size)
        if step >= self.chunk_rows():
            return work(rows)
        return g.in_chunks(rows, step, work, _F32, n_groups)

    def _error(self, length: str) -> str:
        """How far rounding can put the nearest site's score below another's.

        Each score is out by at most (d + 5)u(|q||p| + |p|²/2). No site further from the origin
        than about 2|q| plus the innermost site's length can be either of the two.
        """
        g = self.g
        inner, outer = _F32(1.1 * self.lengths.min() + 1e-15), _F32(self.lengths.max() + 1e-15)
        radius = g.Min(g.Add(g.Mul(length, _F32(2.1)), inner), outer)
        size = g.Mul(radius, g.Add(g.Add(length, length), radius))
        return g.Mul(size, _F32((self.d + 8) * ROUNDOFF32 * 1.01))

    def _measure(self, rows: str, due: str) -> str:
        """The class of the nearest site among each float64 row's `due` groups."""
        g, (n_groups, size) = self.g, self.members.shape
        groups = g.Reshape(self.sites, ints(n_groups, size, self.d))

        def work(pairs: str) -> str:
            row, group = (g.Gather(pairs, np.int64(i), axis=1) for i in range(2))
            sites = g.cast(g.Gather(groups, group), np.float64)
            gaps = g.Sub(sites, g.Unsqueeze(g.Gather(rows, row), ints(1)))
            return g.ReduceMin(g.ReduceSumSquare(gaps, axes=[2], keepdims=0), axes=[1], keepdims=0)

        # The first group of the first row is always measured, so that there is a pair.
        pairs = g.Concat(ints(0, 0)[None], g.Transpose(g.NonZero(due)), axis=0)
        step = max(1, min(256, (1 << 17) // (size * self.d)))
        squares = g.Slice(g.in_chunks(pairs, step, work, np.float64), ints(1), ints(2**62))
        unmeasured = g.Expand(np.float64(np.inf), g.Shape(due))
        table = g.ScatterND(unmeasured, g.Slice(pairs, ints(1), ints(2**62)), squares)
        return g.pick(
            g.packed(self.group_class, "group_class"), g.ArgMin(table, axis=1, keepdims=0)
        )
