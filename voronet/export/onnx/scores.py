"""The "scores" form: filter by a float32 matrix product, and refine close calls in float64.

With the origin amid the data, the nearest point p to a row q has the highest score q·p - |p|²/2.
Points stand in groups of one class, and only each group's best score is kept. If all the groups
within rounding of the highest are of one class, that is the answer. Otherwise they are re-ranked.

Wide rows may first pass through a cheaper prefilter, which decides most of them.

Rows stand in columns wherever they can, since runtimes vectorise along the last axis.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.precision import NO_CLASS, narrowed
from voronet.export.onnx import names
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.frame import BOX, FilterFrame
from voronet.export.onnx.graph import Graph, Rows, ints
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.prefilters import Bounds, choose_prefilter
from voronet.export.onnx.rerank import Reranker
from voronet.export.onnx.rounding import measure_error

_F32 = np.float32


class Scores:
    """Adds the base points to a graph once; `classify` then adds the nodes for some rows."""

    def __init__(self, g: Graph, book: Codebook, condensed: bool) -> None:
        self.g = g
        self.condensed = condensed
        self.n_features = book.n_features
        self.embedding, points, weights = book.search_space
        self.frame = FilterFrame(points, weights)
        prefilter = choose_prefilter(self.frame, book.codes)
        residuals = prefilter.residuals if prefilter else None
        self.groups = Groups(g, book.codes, points.shape[1], residuals)
        order = self.groups.members.ravel()

        # The points are stored once, as given; a runtime derives the rest as it loads the file.
        given = narrowed(book.points)[order]
        remaining = Embedding(metric=self.embedding.metric) if book.mapped else self.embedding
        stored = embed(g, remaining, Rows(g.constant(given, names.POINTS), given.dtype))
        self.reranker = Reranker(g, self.groups, stored.name, weights)
        columns = self.frame.columns(g, stored)
        if self.frame.clips:
            columns = g.clipped(columns, _F32(BOX))
        halves = (-0.5 * self.frame.lengths[None, order] ** 2).astype(_F32)
        self._weights = self.groups.arranged(g.Concat(columns, halves, axis=0))
        self._prefilter = prefilter.add(self.groups, columns, halves) if prefilter else None

    def classify(self, rows: Rows) -> str:
        """The class index of each of the user's rows, of which there must be one at least."""
        error = measure_error(self.g, rows.name, self.groups.d)

        def work(chunk: Rows) -> str:
            return self._classify_chunk(embed(self.g, self.embedding, chunk), error)

        return self.g.classify_in_chunks(rows, self.n_features, self.groups.chunk_rows(), work)

    def _classify_chunk(self, rows: Rows, error: str) -> str:
        if self._prefilter is None:
            return self._classify_fully(rows, error)
        g = self.g
        columns = self.frame.columns(g, rows)
        squares = g.squares(columns, self.groups.d)
        answers, unsure, _ = self._decide(self._prefilter(columns, squares, error), squares)
        return g.revise(answers, unsure, lambda at: self._classify_fully(g.take(rows, at), error))

    def _classify_fully(self, rows: Rows, error: str) -> str:
        g = self.g
        columns = self.frame.columns(g, rows)
        best = self.groups.best_products(columns, self._weights)
        squares = g.squares(columns, self.groups.d)
        answers, unsure, beaten = self._decide(Bounds(best, best, error), squares)
        rerank = self.reranker.by_bisector if self.condensed else self.reranker.by_distance

        def refine(places: str) -> str:
            some = g.cast(g.Gather(rows.name, places), np.float64)
            finite = g.is_finite(some)
            left = g.Not(g.Transpose(g.Gather(beaten, places, axis=1)))
            group = rerank(some, g.And(left, g.Unsqueeze(finite, ints(1))))
            return g.Where(finite, self.groups.class_of(group), np.int64(NO_CLASS))

        return g.revise(answers, unsure, refine)

    def _decide(self, bounds: Bounds, squares: str) -> tuple[str, str, str]:
        """A class for each row, whether it is unsure, and the groups that are surely beaten.

        A comparison with NaN beats none.
        """
        g = self.g
        length = g.Sqrt(squares)
        floor = g.Sub(g.ReduceMax(bounds.least, axes=[0]), self._margin(length, bounds.error))
        if self.frame.clips:
            floor = g.Where(g.Less(length, _F32(BOX / 4)), floor, _F32(-np.inf))
        beaten = g.Less(bounds.most, floor)
        left = g.Sub(_F32(1), g.cast(beaten, _F32))
        # The groups left are of one class if each binary digit of it is in all of them or in none.
        # Whether these products are 0 or 1 does not depend on their precision.
        classes = self.groups.classes
        digits = np.arange(int(classes.max()).bit_length() or 1)
        table = (classes >> digits[:, None] & 1).astype(_F32)
        shares = g.Div(g.MatMul(g.packed(table), left), g.total(left, len(classes)))
        mixed = g.total(g.Mul(shares, g.Sub(_F32(1), shares)), len(digits))
        sure = g.And(g.Equal(mixed, _F32(0)), g.Less(length, _F32(1e18)))
        answers = g.cast(g.MatMul(_F32(2) ** digits[None].astype(_F32), shares), np.int64)
        return g.Reshape(answers, ints(-1)), g.Reshape(g.Not(sure), ints(-1)), beaten

    def _margin(self, length: str, error: str | np.float32) -> str:
        """How far rounding can put the nearest point's score below another's.

        Each score is out by at most `error` times |q||p| + |p|²/2. No point further from the
        origin than about 2|q| plus the innermost point's length can be either of the two.
        """
        g = self.g
        inner = _F32(1.1 * self.frame.lengths.min() + 1e-15)
        outer = _F32(self.frame.lengths.max() + 1e-15)
        radius = g.Min(g.Add(g.Mul(length, _F32(2.1)), inner), outer)
        size = g.Mul(radius, g.Add(g.Add(length, length), radius))
        return g.Mul(size, error)
