"""The "grid" form: the certified grid of `predict`, with the scores form behind it."""

from collections.abc import Collection

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON, NO_CLASS, ROUNDOFF64
from voronet.core.validation import FLOAT64
from voronet.export.codebooks import rival_gaps
from voronet.export.onnx import costs
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.graph import Graph, Rows, ints
from voronet.export.onnx.scores import Scores
from voronet.search.base_points import VoteQuery
from voronet.search.grid.build import Budget, build_grid

_MOST_DIMENSIONS = 3
_MOST_NEIGHBOURS = 32


def obstacle(book: Codebook, outputs: Collection[str]) -> str | None:
    """Why this form cannot serve, if it cannot."""
    if (d := book.sites.shape[1]) > _MOST_DIMENSIONS:
        return f"takes up to {_MOST_DIMENSIONS} dimensions, not {d}"
    if (k := book.vote.n_neighbors) > _MOST_NEIGHBOURS:
        return f"takes up to {_MOST_NEIGHBOURS} neighbours, not {k}"
    if not book.embedding.metric.has_planar_bisectors:
        return f"does not take the {book.metric} metric"
    if len(outputs) or book.vote.max_distance is not None:
        return "finds labels without their distances, so it has no other outputs and no outliers"
    return None


def _budget(n: int, d: int, k: int) -> Budget:
    """Coarser than the grid of `predict`, for a small file, and with lists of one length."""
    length = costs.GRID_LIST_LENGTH[d] + round(costs.GRID_LIST_GROWTH[d] * (k - 1))
    return Budget(
        top_bits=min(n.bit_length() + 3, 20),
        step=costs.GRID_STEP_BITS[d],
        levels=8,
        samples=min(32 * n, max(300_000, 4 * n)),
        worth=1,
        enough=length,
        lanes=length,
        longest=length,
    )


class GridLookup:
    """Adds the grid to a graph once; `classify` then adds the nodes for some rows.

    Entries are renumbered so that one comparison tells their kinds apart: `NO_CLASS` for no
    answer, then the classes, then the lists of candidates, then the subtables.
    """

    def __init__(self, g: Graph, book: Codebook) -> None:
        self.g = g
        self.scores = Scores(g, book)
        self.embedding, points, weights = book.search_space
        n, self.d = points.shape
        self.k = book.vote.n_neighbors
        quorum = VoteQuery.of(book.vote, self.embedding.metric, len(book.classes)).quorum
        budget = _budget(n, self.d, self.k)
        self.grid = build_grid(points, book.codes, budget, None, weights, self.k, quorum)
        self.scales = self.grid.scale * (np.ones(self.d) if weights is None else weights)
        self.first_list = len(book.classes)
        self.reach = self._add_reach(rival_gaps(book)) if book.condensed else None
        self._add_tables(n)

    def _add_reach(self, gaps: np.ndarray) -> str:
        """Each point's squared distance up to which rounded squares can rank it.

        If a point's class is wrong by more than epsilon for the whole table, another point's
        square is less by epsilon gap²/2 at least. Two squares round by less than 16u of one.
        """
        gaps = gaps[self.scores.groups.members.ravel()].clip(1e-140, 1e140)
        reach = EPSILON[FLOAT64] * gaps**2 / (32 * ROUNDOFF64)
        return self.g.Exp(self.g.packed(np.floor(np.log(reach))))  # a byte for each point

    def _add_tables(self, n: int) -> None:
        g = self.g
        lists, numbers = np.unique(self.grid.lists, axis=0, return_inverse=True)
        self.first_subtable = self.first_list + len(lists)
        entries = self.grid.entries.astype(np.int64)
        at, count = np.divmod(-2 - entries, 16)
        listed = (entries < NO_CLASS) & (count > 0)
        deeper = (entries < NO_CLASS) & (count == 0)
        entries[listed] = self.first_list + numbers.ravel()[at[listed]]
        entries[deeper] = self.first_subtable + at[deeper]
        self.entries = g.packed(entries, "grid")

        members = self.scores.groups.members.ravel()
        place = np.full(n + 1, len(members))  # spare lanes get an infinite point, after the rest
        place[members] = np.arange(len(members))
        self.lists = None
        if len(lists):
            self.lists = g.packed(place[lists], "candidates")
            points = g.cast(self.scores.reranker.points, np.float64)
            self.points = g.Pad(points, ints(0, 0, 1, 0), np.float64(np.inf))

    def classify(self, rows: Rows) -> str:
        """The class index of each of the user's rows, of which there must be one at least."""
        width = self.scores.book.n_features
        most = min(costs.GRID_CHUNK_ROWS, self.scores.tally.most_rows())
        return self.g.classify_in_chunks(rows, width, most, self._classify_chunk)

    def _classify_chunk(self, given: Rows) -> str:
        g = self.g
        grid = self.grid
        rows = embed(g, self.embedding, given)
        coordinates, inside = self._locate(rows.name)
        # A row outside has a meaningless slot, which is multiplied away.
        kept = g.cast(inside, np.int64)
        slots = g.Mul(self._number(coordinates, grid.depth, grid.top_bits), kept)
        one = np.int64(1)
        entries = g.Sub(g.Mul(g.Add(g.pick(self.entries, slots), one), kept), one)
        for shift in range(grid.depth - grid.step, -1, -grid.step):
            entries = self._descend(entries, coordinates, shift)
        if self.lists is not None:
            entries = self._compare(entries, rows.name)
        unanswered = g.Less(entries, np.int64(0))
        answers = g.revise(entries, unanswered, lambda at: self.scores.classify(g.take(given, at)))
        # This changes nothing, but OpenCV reuses the memory of rows that only a branch reads.
        for read in dict.fromkeys([given.name, rows.name]):
            answers = g.Slice(answers, ints(0), g.length(read))
        return answers

    def _locate(self, rows: str) -> tuple[list[str], str]:
        """Each coordinate of the rows in units of the finest cell, and whether they are inside."""
        g = self.g
        grid = self.grid
        columns = g.cast(g.Transpose(rows), np.float64)
        coordinates = []
        inside = ""
        for j, bits in enumerate(grid.top_bits + grid.depth):
            value = g.shifted(g.Gather(columns, np.int64(j)), np.array(-grid.origin[j]))
            value = g.scaled(value, np.array(self.scales[j]))
            above = g.GreaterOrEqual(value, np.float64(0))
            within = g.And(above, g.Less(value, np.float64(2.0**bits)))
            coordinates.append(value)
            inside = g.And(inside, within) if inside else within
        return coordinates, inside

    def _number(self, coordinates: list[str], shift: int, bits: np.ndarray) -> str:
        """The coordinates without their last `shift` bits, as digits of `bits` bits each."""
        g = self.g
        number = ""
        for value, width in zip(coordinates, bits, strict=True):
            digit = g.cast(g.Mul(value, np.float64(2.0**-shift)), np.int64)
            number = g.Add(g.Mul(number, np.int64(1 << width)), digit) if number else digit
        return number

    def _descend(self, entries: str, coordinates: list[str], shift: int) -> str:
        g = self.g
        step = self.grid.step
        size = 1 << step * self.d
        bits = np.full(self.d, step)
        base = (1 << int(self.grid.top_bits.sum())) - self.first_subtable * size

        def work(places: str) -> str:
            some = [g.pick(values, places) for values in coordinates]
            corner = g.Mul(self._number(some, shift + step, bits), np.int64(1 << step))
            within = g.Sub(self._number(some, shift, bits), corner)
            start = g.Add(g.Mul(g.pick(entries, places), np.int64(size)), np.int64(base))
            return g.pick(self.entries, g.Add(start, within))

        return g.revise(entries, g.Greater(entries, np.int64(self.first_subtable - 1)), work)

    def _compare(self, entries: str, rows: str) -> str:
        g = self.g

        def work(places: str) -> str:
            listed = g.Gather(self.lists, g.Sub(g.pick(entries, places), np.int64(self.first_list)))
            some = g.cast(g.Gather(rows, places), np.float64)
            return self._vote(listed, some) if self.k > 1 else self._nearest(listed, some)

        return g.revise(entries, g.Greater(entries, np.int64(self.first_list - 1)), work)

    def _nearest(self, listed: str, rows: str) -> str:
        g = self.g
        groups = self.scores.groups
        points = g.Gather(self.points, listed)
        squares = self.scores.reranker.measures(points, g.Unsqueeze(rows, ints(1)))
        nearest = g.ArgMin(squares, axis=1)
        point = g.Reshape(g.GatherElements(listed, nearest, axis=1), ints(-1))
        answers = groups.class_of(g.Div(point, np.int64(groups.size)))
        if self.reach is None:
            return answers
        least = g.Reshape(g.GatherElements(squares, nearest, axis=1), ints(-1))
        return g.Where(g.Less(least, g.pick(self.reach, point)), answers, np.int64(NO_CLASS))

    def _vote(self, listed: str, rows: str) -> str:
        """Lists are in class order, which settles ties."""
        g = self.g
        columns = g.Transpose(listed)
        squares = self.scores.reranker.measures(g.Gather(self.points, columns), rows)
        least, at = g.smallest(squares, self.k, axis=0)
        codes = self.scores.groups.class_at(g.GatherElements(columns, at, axis=0))
        return self.scores.tally.winners(least, codes)
