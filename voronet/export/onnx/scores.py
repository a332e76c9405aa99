"""The "scores" form: filter by a float32 matrix product, and refine close calls in float64.

With the origin amid the data, the nearest point p to a row q has the highest score q·p - |p|²/2.
Points stand in groups of one class, and only each group's best score is kept. The m best groups
hold m points, so a group that is surely below them has none of the m nearest.

Take m as the least majority of the neighbours. If the groups that are left are of one class, that
class has the majority, and the nearest ones, so it wins with either weights. Otherwise the groups
that can hold a neighbour are re-ranked.

Wide rows may first pass through a cheaper prefilter, which decides most of them.

Rows stand in columns wherever they can, since runtimes vectorise along the last axis.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.precision import NO_CLASS, narrowed
from voronet.export.onnx import costs, manhattan, names
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.frame import BOX, FilterFrame
from voronet.export.onnx.graph import Graph, Rows, ints
from voronet.export.onnx.groups import Groups
from voronet.export.onnx.neighbours import Shortlist, nearest_points
from voronet.export.onnx.prefilters import Bounds, choose_prefilter
from voronet.export.onnx.rerank import Reranker
from voronet.export.onnx.rounding import measure_error
from voronet.export.onnx.tally import Tally

_F32 = np.float32


class Look(NamedTuple):
    """What a filter has seen of some rows."""

    bounds: Bounds
    length: str  # (1, rows), in the frame


class Poll(NamedTuple):
    """The nearest points (k, rows), nearest first, and the class index that they give each row."""

    measures: str
    places: str  # in the groups
    codes: str
    answers: str


class Scores:
    """Adds the base points to a graph once; `classify` then adds the nodes for some rows."""

    def __init__(self, g: Graph, book: Codebook, outputs: Collection[str] = ()) -> None:
        self.g = g
        self.book = book
        self.tally = Tally(g, book)
        self.embedding, points, weights = book.search_space
        self.frame = FilterFrame(points, weights)
        self._k = book.vote.n_neighbors
        self._majority = self._k // 2 + 1
        self._multiplies = self.embedding.metric.power == 2
        self._measures_all = bool(len(outputs)) or book.vote.max_distance is not None
        self.lists_neighbours = names.NEIGHBORS in outputs or not book.vote.is_nearest_label
        prefilter = None
        if self._multiplies and not self._measures_all:
            prefilter = choose_prefilter(self.frame, book.codes, self._majority)
        keys = prefilter.residuals if prefilter else None
        if keys is None and self._k > 1 and not self._measures_all:
            # Neighbours in one group count as one towards a majority, and tables are often sorted.
            keys = np.random.default_rng(0).random(len(points))
        self.groups = Groups(g, book.codes, points.shape[1], keys, self._rescored_groups(outputs))
        order = self.groups.members.ravel()
        self._innermost = self.frame.lengths[self.groups.members].min(axis=1)

        # The points are stored once, as given; a runtime derives the rest as it loads the file.
        given = narrowed(book.points)[order]
        remaining = Embedding(metric=self.embedding.metric) if book.mapped else self.embedding
        stored = embed(g, remaining, Rows(g.constant(given, names.POINTS), given.dtype))
        self.reranker = Reranker(g, self.groups, stored.name, weights, self.embedding.metric)
        columns = self.frame.columns(g, stored)
        extended = columns
        if self._multiplies:
            if self.frame.clips:
                columns = g.clipped(columns, _F32(BOX))
            halves = (-0.5 * self.frame.lengths[None, order] ** 2).astype(_F32)
            extended = g.Concat(columns, halves, axis=0)
            self._weights = self.groups.arranged(extended)
        if self.lists_neighbours or not self._multiplies:
            self._blocks = self.groups.blocks(extended)
        self._prefilter = prefilter.add(self.groups, columns, halves) if prefilter else None

    def _rescored_groups(self, outputs: Collection[str]) -> float:
        """The work that a row is likely to need after the filter, in groups scored again."""
        if names.CLASS_DISTANCES in outputs:
            return self._k + costs.MEASURING * len(self.book.classes)
        if self._measures_all:
            return self._k
        return costs.SPLIT_VOTES * self._k if self._k > 1 else 0

    def chunk_rows(self) -> int:
        most = min(self.groups.chunk_rows(), self.tally.most_rows())
        return most if self._multiplies else min(most, manhattan.most_rows(self.groups))

    def classify(self, rows: Rows) -> str:
        """The class index of each of the user's rows, of which there must be one at least."""
        error = measure_error(self.g, rows.name, self.groups.d)

        def work(chunk: Rows) -> str:
            return self._classify_chunk(embed(self.g, self.embedding, chunk), error)

        return self.g.classify_in_chunks(rows, self.book.n_features, self.chunk_rows(), work)

    def _classify_chunk(self, rows: Rows, error: str) -> str:
        g = self.g
        if self._measures_all:
            return self.vote(rows, self.look(rows, error)).answers
        if self._prefilter is None:
            return self.settle(rows, self.look(rows, error))
        columns = self.frame.columns(g, rows)
        squares = g.squares(columns, self.groups.d)
        look = Look(self._prefilter(columns, squares, error), g.Sqrt(squares))
        answers, unsure = self._agree(self._beaten(look), look.length)

        def again(places: str) -> str:
            some = g.take(rows, places)
            return self.settle(some, self.look(some, error))

        return g.revise(answers, unsure, again)

    def look(self, rows: Rows, error: str) -> Look:
        """Score embedded rows against every point."""
        g = self.g
        columns = self.frame.columns(g, rows)
        if self._multiplies:
            best = self.groups.best_products(columns, self._weights)
            length = g.Sqrt(g.squares(columns, self.groups.d))
        else:
            best = manhattan.best_scores(self.groups, self._blocks, columns)
            length = g.ReduceSum(g.Abs(columns), ints(0))
        return Look(Bounds(best, best, error), length)

    def settle(self, rows: Rows, look: Look) -> str:
        """The winners, measuring only the rows that the `look` leaves in doubt."""
        g = self.g
        beaten = self._beaten(look)
        rerank = self.reranker.by_bisector if self.book.condensed else self.reranker.by_distance

        def nearest(places: str) -> str:
            some, finite, left = self._left(g.take(rows, places), g.Gather(beaten, places, axis=1))
            return g.Where(finite, self.groups.class_of(rerank(some, left)), np.int64(NO_CLASS))

        def vote(places: str) -> str:
            best = g.Gather(look.bounds.most, places, axis=1)
            length = g.Gather(look.length, places, axis=1)
            bounds = Bounds(best, best, look.bounds.error)
            return self.vote(g.take(rows, places), Look(bounds, length)).answers

        return g.revise(*self._agree(beaten, look.length), vote if self._k > 1 else nearest)

    def vote(self, rows: Rows, look: Look) -> Poll:
        """Measure every row's neighbours, and count their votes."""
        g = self.g
        floor = self._floor_of_nearest(look, self._k)
        wide, finite, left = self._left(rows, g.Less(look.bounds.most, floor))
        placed = g.Transpose(self.frame.columns(g, rows))
        if self._multiplies:
            placed = g.Pad(placed, ints(0, 0, 0, 1), _F32(1))

        def score(row: str, group: str) -> str:
            blocks = g.Gather(self._blocks, group)
            some = g.Unsqueeze(g.Gather(placed, row), ints(1))
            if self._multiplies:
                return g.Flatten(g.MatMul(some, blocks))
            return manhattan.scores(g, blocks, some)

        shortlist = Shortlist(left, score, g.Transpose(floor))
        measures, places = map(g.Transpose, nearest_points(self.reranker, wide, shortlist, self._k))
        codes = self.groups.class_at(places)
        answers = g.Where(finite, self.tally.winners(measures, codes), np.int64(NO_CLASS))
        return Poll(measures, places, codes, answers)

    def class_measures(self, rows: Rows, look: Look) -> str:
        """The measure (classes, rows) of each class's nearest point; infinite if it has none."""
        g = self.g
        present, run, counts = np.unique(self.groups.classes, False, True, True)
        every_group = np.arange(len(run))
        inner = np.minimum.reduceat(self._innermost, counts.cumsum() - counts)
        best = g.join_runs("ReduceMax", look.bounds.least, every_group, counts)
        floors = g.Gather(self._floor(look, best, inner[:, None]), g.packed(run))
        some, _, left = self._left(rows, g.Less(look.bounds.most, floors))
        table = g.Transpose(self.reranker.least_by_group(some, left))
        least = g.join_runs("ReduceMin", table, every_group, counts)
        places = np.full(len(self.book.classes), len(present), np.int64)
        places[present] = np.arange(len(present))
        return g.Gather(g.Pad(least, ints(0, 0, 1, 0), np.float64(np.inf)), g.packed(places))

    def _left(self, rows: Rows, beaten: str) -> tuple[str, str, str]:
        """The rows in float64, whether they are finite, and their candidates (rows, groups)."""
        g = self.g
        wide = g.cast(rows.name, np.float64)
        finite = g.is_finite(wide)
        return wide, finite, g.And(g.Not(g.Transpose(beaten)), g.Unsqueeze(finite, ints(1)))

    def _beaten(self, look: Look) -> str:
        """The groups that surely have no part in the nearest majority. NaN beats none."""
        floor = self._floor_of_nearest(look, self._majority, roughly=True)
        return self.g.Less(look.bounds.most, floor)

    def _floor_of_nearest(self, look: Look, m: int, *, roughly: bool = False) -> str:
        """A score (1, rows) that each of the `m` nearest points reaches."""
        if m > len(self._innermost):
            return self.g.Expand(_F32(-np.inf), self.g.Shape(look.length))
        score = self.groups.ranked(look.bounds.least, m, roughly=roughly)
        return self._floor(look, score, np.sort(self._innermost)[m - 1])

    def _floor(self, look: Look, score: str, inner: np.ndarray) -> str:
        """`score`, less how far rounding can put a point's below that of one that is no nearer.

        Each score is out by at most the error times |q||p| + |p|²/2. Enough points lie within
        `inner` of the origin, so none beyond about 2|q| + `inner` can be either of the two.
        """
        g = self.g
        length = look.length
        if self._multiplies:
            outer = _F32(self.frame.lengths.max() + 1e-15)
            radius = g.Min(g.Add(g.Mul(length, _F32(2.1)), _F32(1.1 * inner + 1e-15)), outer)
            size = g.Mul(radius, g.Add(g.Add(length, length), radius))
            floor = g.Sub(score, g.Mul(size, look.bounds.error))
        else:
            floor = g.Sub(score, manhattan.margin(self.groups, length, score))
        if self.frame.clips or not self._multiplies:
            floor = g.Where(g.Less(length, _F32(BOX / 4 - inner)), floor, _F32(-np.inf))
        return floor

    def _agree(self, beaten: str, length: str) -> tuple[str, str]:
        """The class of the groups that are not `beaten`, and whether a row is unsure of it."""
        g = self.g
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
        return g.Reshape(answers, ints(-1)), g.Reshape(g.Not(sure), ints(-1))
