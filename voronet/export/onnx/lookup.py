"""The "grid" form: the certified grid of `predict`, with the scores form behind it."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.export.onnx.graph import Graph, ints
from voronet.export.onnx.scores import Scores
from voronet.search.grid import Budget, build_grid
from voronet.search.indexes import UNANSWERED

MOST_DIMENSIONS = 3


def _budget(n: int, d: int) -> Budget:
    """Coarser than the grid of `predict`, for a small file, and with lists of one length."""
    lanes = {1: 2, 2: 6, 3: 12}[d]
    top_bits, samples = min(n.bit_length() + 3, 20), min(32 * n, max(300_000, 4 * n))
    return Budget(top_bits, {1: 4, 2: 2, 3: 1}[d], 8, samples, 1, lanes, lanes, lanes)


class Lookup:
    """Adds the grid to a graph once; `classify` then adds the nodes for some rows.

    Entries are renumbered so that one comparison tells their kinds apart: UNANSWERED, then the
    classes, then the lists, then the subtables.
    """

    def __init__(self, g: Graph, book: Codebook) -> None:
        self.g, self.scores = g, Scores(g, book)
        n, self.d = book.sites.shape
        self.grid = grid = build_grid(book.sites, book.codes, _budget(n, self.d))
        lists, numbers = np.unique(grid.lists, axis=0, return_inverse=True)
        self.first_list = len(book.classes)
        self.first_subtable = self.first_list + len(lists)
        entries = grid.entries.astype(np.int64)
        at, count = np.divmod(-2 - entries, 16)
        listed, deeper = (entries < UNANSWERED) & (count > 0), (entries < UNANSWERED) & (count == 0)
        entries[listed] = self.first_list + numbers.ravel()[at[listed]]
        entries[deeper] = self.first_subtable + at[deeper]
        self.entries = g.packed(entries, "grid")

        members = self.scores.members.ravel()
        place = np.empty(n, dtype=np.int64)
        place[members] = np.arange(len(members))
        self.lists = None
        if len(lists):
            self.lists = g.packed(place[np.where(lists < n, lists, lists[:, :1])], "candidates")
            self.sites = g.cast(self.scores.sites, np.float64)

    def chunk_rows(self) -> int:
        """How many rows `classify` should get at once."""
        return 4096

    def classify(self, rows: str, dtype: np.dtype) -> str:
        """The class index of each embedded row, or -1 if it is not finite."""
        g, grid = self.g, self.grid
        columns = g.cast(g.Transpose(rows), np.float64)
        ticks, inside = [], ""
        for j, bits in enumerate(grid.top_bits + grid.depth):
            tick = g.shifted(g.Gather(columns, np.int64(j)), np.array(-grid.origin[j]))
            tick = g.scaled(tick, np.array(grid.scale))
            within = g.And(
                g.GreaterOrEqual(tick, np.float64(0)), g.Less(tick, np.float64(2.0**bits))
            )
            ticks.append(tick)
            inside = g.And(inside, within) if inside else within
        # A row outside has a meaningless slot, which is multiplied away.
        kept = g.cast(inside, np.int64)
        slots = g.Mul(self._number(ticks, grid.depth, grid.top_bits), kept)
        one = np.int64(1)
        entries = g.Sub(g.Mul(g.Add(g.pick(self.entries, slots), one), kept), one)
        for shift in range(grid.depth - grid.step, -1, -grid.step):
            entries = self._descend(entries, ticks, shift)
        if self.lists is not None:
            entries = self._compare(entries, rows)

        def scores(places: str) -> str:
            step, rest = self.scores.chunk_rows(), g.Gather(rows, places)
            return g.in_chunks(rest, step, lambda some: self.scores.classify(some, dtype), np.int64)

        answers = g.revise(entries, g.Less(entries, np.int64(0)), scores)
        # This changes nothing, but OpenCV reuses the memory of `rows` if only a branch reads them.
        return g.Slice(answers, ints(0), g.length(rows))

    def _number(self, ticks: list[str], shift: int, bits: np.ndarray) -> str:
        """The ticks without their last `shift` bits, as digits of `bits` bits each."""
        g, number = self.g, ""
        for tick, width in zip(ticks, bits, strict=True):
            digit = g.cast(g.Mul(tick, np.float64(2.0**-shift)), np.int64)
            number = g.Add(g.Mul(number, np.int64(1 << width)), digit) if number else digit
        return number

    def _descend(self, entries: str, ticks: list[str], shift: int) -> str:
        g, step = self.g, self.grid.step
        size, bits = 1 << step * self.d, np.full(self.d, step)
        base = (1 << int(self.grid.top_bits.sum())) - self.first_subtable * size

        def work(places: str) -> str:
            some = [g.pick(tick, places) for tick in ticks]
            coarse = g.Mul(self._number(some, shift + step, bits), np.int64(1 << step))
            within = g.Sub(self._number(some, shift, bits), coarse)
            start = g.Add(g.Mul(g.pick(entries, places), np.int64(size)), np.int64(base))
            return g.pick(self.entries, g.Add(start, within))

        return g.revise(entries, g.Greater(entries, np.int64(self.first_subtable - 1)), work)

    def _compare(self, entries: str, rows: str) -> str:
        g = self.g

        def work(places: str) -> str:
            listed = g.Gather(self.lists, g.Sub(g.pick(entries, places), np.int64(self.first_list)))
            some = g.Unsqueeze(g.cast(g.Gather(rows, places), np.float64), ints(1))
            gaps = g.Sub(g.Gather(self.sites, listed), some)
            nearest = g.ArgMin(g.ReduceSumSquare(gaps, axes=[2], keepdims=0), axis=1)
            site = g.Reshape(g.GatherElements(listed, nearest, axis=1), ints(-1))
            group = g.Div(site, np.int64(self.scores.members.shape[1]))
            return g.pick(g.packed(self.scores.group_class, "group_class"), group)

        return g.revise(entries, g.Greater(entries, np.int64(self.first_list - 1)), work)
