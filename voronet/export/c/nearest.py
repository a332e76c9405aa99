"""The search for a codebook's nearest base points.

Points lie in blocks, feature by feature, so that one loop over a block's lanes is a few vector
instructions on a desktop and reads flash in order on a microcontroller. Many blocks are the leaves
of a k-d tree that needs no pointers: a node is a range of blocks, split in the middle.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.export.c.embedding import write_query
from voronet.export.c.listing import Listing, indented, unroll
from voronet.export.c.storage import Storage
from voronet.search.layout import split

# Tuned with gcc on x86-64, on the C tables of docs/benchmarks.md.
_ALWAYS_A_TREE = 64  # blocks; fewer get one only in few dimensions, where it prunes most of them
_BYTE_LANES = (16, 8, 4, 2, 1)
_LANES = (8, 4, 2, 1)


class Search:
    """A codebook's points in blocks, and the loops over them.

    A loop runs a `challenge` for point ``at``, whose ``sums[i]`` is its distance in the table's
    units, to the metric's power. The last block is padded with copies of its last point.
    """

    def __init__(self, book: Codebook, storage: Storage) -> None:
        self.book = book
        self.storage = storage
        self.work = storage.work
        self.power = book.embedding.metric.power
        n, self.width = storage.table.shape
        self.lanes = _count_lanes(storage)
        self.blocks = -(-n // self.lanes)
        self.in_tree = self.blocks >= min(_ALWAYS_A_TREE, 2 ** (self.width + 1))
        self.order = np.arange(n)
        if self.in_tree:
            self.order, self._axes, self._cuts = _arrange(storage, self.lanes, self.blocks)
        self.order = np.pad(self.order, (0, -n % self.lanes), "edge")

    def start(self, c: Listing) -> dict[str, object]:
        """Define the tables, check and map the row, and return the fields that templates share."""
        storage = self.storage
        weigh = ""
        if storage.weights is not None:
            weigh = f" * {c.table('weights', storage.weights.astype(self.work))}(j)"
            c.uses(self.work, "*")
        c.require_finite("x", c.dtype, self.book.n_features)
        row, q = write_query(c, storage, weigh, self.book.condensed)
        c.table("points", self.in_blocks(storage.table))
        c.indices("codes", self.book.codes[self.order])
        c.uses(self.work, "+ - < *" if self.power == 2 else "+ - <")
        return {
            "real": c.type(self.work),
            "row": row,
            "q": q,
            "weigh": weigh,
            "width": self.width,
            "lanes": self.lanes,
            "count": len(storage.table),
            "term": "gap * gap" if self.power == 2 else "(gap < 0 ? -gap : gap)",
        }

    def in_blocks(self, table: np.ndarray) -> np.ndarray:
        return table[self.order.reshape(self.blocks, self.lanes)].transpose(0, 2, 1)

    def point(self, c: Listing, at: str) -> str:
        """The expression for coordinate ``j`` of a point."""
        value = f"{c.prefix}_points({self.place(at)})"
        return c.cast(value, self.storage.table.dtype, self.work)

    def place(self, at: str) -> str:
        """The index of coordinate ``j`` of a point in a table that is `in_blocks`."""
        return f"({at} / {self.lanes} * {self.width} + j) * {self.lanes} + {at} % {self.lanes}"

    def visit_all(self, c: Listing, fields: dict[str, object], challenge: str) -> None:
        c.step(_EVERY_BLOCK, 248, scan=self._scan(c, fields, challenge), blocks=self.blocks)

    def visit_near(self, c: Listing, fields: dict[str, object], challenge: str) -> None:
        """Visit at least the points within ``least + slack``, which the challenge may lower."""
        challenge = f"if (sums[i] > least + slack) continue;\n{challenge}"
        if not self.in_tree:
            self.visit_all(c, fields, challenge)
            return
        c.indices("axes", self._axes)
        cut = c.cast(f"{c.table('cuts', self._cuts)}(middle)", self._cuts.dtype, self.work)
        depth = (self.blocks - 1).bit_length()
        scan = self._scan(c, fields, challenge)
        c.step(_TREE, 472, **fields, scan=scan, cut=cut, blocks=self.blocks, depth=depth)
        c.stack += depth * (8 + self.work.itemsize)

    def _scan(self, c: Listing, fields: dict[str, object], challenge: str) -> str:
        stored = self.storage.table.dtype
        value = c.cast(c.read(stored, "point", "i"), stored, self.work)
        c.stack += self.lanes * self.work.itemsize
        c.clears(self.lanes * self.work.itemsize)
        block = {"stored": c.type(stored), "value": value, "unroll": unroll(4)}
        return indented(c.fill(_SCAN, **fields, **block, challenge=indented(challenge)))


def _count_lanes(storage: Storage) -> int:
    """The widest useful block for which padding adds at most an eighth to the table."""
    n = len(storage.table)
    widths = _BYTE_LANES if storage.table.itemsize == 1 else _LANES
    return next(lanes for lanes in widths if -n % lanes <= n // 8)


def _arrange(
    storage: Storage, lanes: int, blocks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points in k-d order, and the axis and value of the cut before each block."""
    table = storage.table.astype(np.float64)
    weights = 1.0 if storage.weights is None else storage.weights
    order = np.arange(len(table))
    axes = np.zeros(blocks, np.int64)
    cuts = np.zeros(blocks, storage.table.dtype)
    pending = [(0, blocks)]
    while pending:
        low, high = pending.pop()
        if high - low > 1:
            middle = (low + high) // 2
            members = order[low * lanes : high * lanes]
            axis, lower, upper = split(table, members, (middle - low) * lanes, weights)
            members[:] = np.r_[lower, upper]
            axes[middle] = axis
            cuts[middle] = table[upper[0], axis]
            pending += [(low, middle), (middle, high)]
    return order, axes, cuts


_SCAN = """
const $stored *point = ${p}_points + block * $width * $lanes;
$real sums[$lanes];
for (int32_t i = 0; i < $lanes; i++) sums[i] = 0;
for (int32_t j = 0; j < $width; j++, point += $lanes) {
$unroll
    for (int32_t i = 0; i < $lanes; i++) {
        const $real gap = ($q[j] - $value)$weigh;
        sums[i] += $term;
    }
}
for (int32_t i = 0; i < $lanes; i++) {
    const int32_t at = block * $lanes + i;
$challenge
}
"""

_EVERY_BLOCK = """
for (int32_t block = 0; block < $blocks; block++) {
$scan
}
"""

_TREE = """
struct { $real sum; int32_t block, end; } later[$depth];
for (int32_t block = 0, end = $blocks, depth = 0;;) {
    for (; end - block > 1; depth++) {
        const int32_t middle = (block + end) / 2, j = ${p}_axes(middle);
        const $real side = $q[j] - $cut, gap = side$weigh;
        later[depth].sum = $term;
        later[depth].block = side < 0 ? middle : block;
        later[depth].end = side < 0 ? end : middle;
        if (side < 0) end = middle;
        else block = middle;
    }
$scan
    while (--depth >= 0 && later[depth].sum > least + slack) continue;
    if (depth < 0) break;
    block = later[depth].block;
    end = later[depth].end;
}
"""
