"""The "scores" form: a float32 matrix product that filters, and float64 for the close calls.

With the origin amid the data, the nearest site p to a row q has the highest score q·p - |p|²/2.
Sites stand in groups of one class, and only each group's best score is kept. If all the groups
within rounding of the highest are of one class, that is the answer. Otherwise those groups are
measured by float64 differences, and the first class wins a tie.

Wide rows may first pass through a cheaper screen, which decides most of them.

Rows stand in columns wherever they can, since runtimes vectorise along the last axis.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import narrowed
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.graph import Graph, ints
from voronet.export.onnx.groups import Groups, rounding
from voronet.export.onnx.screens import choose_screen
from voronet.search import layout

_F32 = np.float32


class Scores:
    """Adds the sites to a graph once; `classify` then adds the nodes for some rows."""

    def __init__(self, g: Graph, book: Codebook) -> None:
        self.g, self.d = g, book.sites.shape[1]
        origin, scale = layout.frame(book.sites)
        with np.errstate(over="ignore"):
            rounded = origin.astype(_F32)
        # Where float32 can hold the frame, float32 rows need not pass through float64.
        self.narrow = abs(np.log2(scale)) < 20 and abs(rounded - origin).max() * scale < 0.01
        self.origin, self.scale = (rounded.astype(float), 1.0) if self.narrow else (origin, scale)
        parts = layout.framed(book.sites, self.origin, self.scale)
        self.lengths = np.concatenate([layout.lengths(part) for part in parts])
        screen = choose_screen(book.sites, book.codes, self.origin, self.scale)
        self.groups = Groups(g, book.codes, self.d, screen.blur if screen else None)
        self.members, self.chunk_rows = self.groups.members, self.groups.chunk_rows
        self.group_class, order = book.codes[self.members[:, 0]], self.members.ravel()

        # The points are stored once, as given; a runtime derives the rest as it loads the file.
        points = narrowed(book.points)[order]
        self.sites, self.dtype = g.constant(points, "points"), points.dtype
        if not book.is_plain:
            self.sites = embed(g, book, g.cast(self.sites, np.float64), mapped=book.mapped)
            self.dtype = np.dtype(np.float64)
        halves = (-0.5 * self.lengths[None, order] ** 2).astype(_F32)
        centred = self._centred(self.sites, self.dtype)
        self.weights = self.groups.arranged(g.Concat(centred, halves, axis=0))
        self.screen = screen.add(self.groups, centred, halves) if screen else None

    def _centred(self, rows: str, dtype: np.dtype) -> str:
        """Rows as float32 columns in the sites' frame."""
        g, origin = self.g, self.origin[:, None]
        if self.narrow and np.can_cast(dtype, _F32):
            return g.Sub(
                g.Transpose(g.cast(rows, _F32)), g.constant(origin.astype(_F32), "origin32")
            )
        rows = g.shifted(g.cast(rows, np.float64), -self.origin, "minus_origin")
        return g.Transpose(
            g.cast(rows if self.narrow else g.Mul(rows, np.float64(self.scale)), _F32)
        )

    def classify(self, rows: str, dtype: np.dtype) -> str:
        """The class index of each embedded row, or -1 if it is not finite."""
        if self.screen is None:
            return self._classify_fully(rows, dtype)
        g, centred = self.g, self._centred(rows, dtype)
        squares = g.squares(centred, self.d)
        most, least, error = self.screen(centred, squares)
        answers, unsure, _ = self._decide(most, least, squares, error)
        return g.revise(answers, unsure, lambda at: self._classify_fully(g.Gather(rows, at), dtype))

    def _classify_fully(self, rows: str, dtype: np.dtype) -> str:
        g = self.g
        centred = self._centred(rows, dtype)
        best = self.groups.best_products(centred, self.weights)
        answers, unsure, beaten = self._decide(
            best, best, g.squares(centred, self.d), rounding(self.d)
        )

        def settle(places: str) -> str:
            some = g.cast(g.Gather(rows, places), np.float64)
            finite, near = g.is_finite(some), g.Not(g.Transpose(g.Gather(beaten, places, axis=1)))
            due = g.And(near, g.Unsqueeze(finite, ints(1)))
            return g.Where(finite, self._measure(some, due), np.int64(-1))

        return g.revise(answers, unsure, settle)

    def _decide(self, most: str, least: str, squares: str, error: float) -> tuple[str, str, str]:
        """From bounds (groups, rows) on the best scores: a class, whether it is in doubt, and the
        groups that are surely beaten. A comparison with NaN beats none."""
        g, length = self.g, self.g.Sqrt(squares)
        floor = g.Sub(g.ReduceMax(least, axes=[0]), self._error(length, error))
        beaten = g.Less(most, floor)
        marks = g.Sub(_F32(1), g.cast(beaten, _F32))
        # The groups left are of one class if each binary digit of it is in all of them or in none.
        digits = np.arange(int(self.group_class.max()).bit_length() or 1)
        table = (self.group_class >> digits[:, None] & 1).astype(_F32)
        shares = g.Div(g.MatMul(g.packed(table), marks), g.total(marks, len(self.members)))
        mixed = g.total(g.Mul(shares, g.Sub(_F32(1), shares)), len(digits))
        sure = g.And(g.Equal(mixed, _F32(0)), g.Less(length, _F32(1e18)))
        answers = g.cast(g.MatMul(_F32(2) ** digits[None].astype(_F32), shares), np.int64)
        return g.Reshape(answers, ints(-1)), g.Reshape(g.Not(sure), ints(-1)), beaten

    def _error(self, length: str, error: float) -> str:
        """How far rounding can put the nearest site's score below another's.

        Each score is out by at most (d + 5)u(|q||p| + |p|²/2). No site further from the origin
        than about 2|q| plus the innermost site's length can be either of the two.
        """
        g = self.g
        inner, outer = _F32(1.1 * self.lengths.min() + 1e-15), _F32(self.lengths.max() + 1e-15)
        radius = g.Min(g.Add(g.Mul(length, _F32(2.1)), inner), outer)
        size = g.Mul(radius, g.Add(g.Add(length, length), radius))
        return g.Mul(size, _F32(error * 1.01))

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
