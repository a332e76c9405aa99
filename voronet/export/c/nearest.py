"""The search for a codebook's nearest base point.

Points lie in blocks, feature by feature, so that one loop over a block's lanes is a few vector
instructions on a desktop and reads flash in order on a microcontroller. Many blocks are the leaves
of a k-d tree that needs no pointers: a node is a range of blocks, split in the middle.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import narrowed
from voronet.export.c import leader
from voronet.export.c.embedding import write_query
from voronet.export.c.listing import Listing, indented, unroll
from voronet.export.c.storage import Storage, choose_storage
from voronet.search.layout import split

# Tuned with gcc on x86-64, on the C tables of docs/benchmarks.md.
_ALWAYS_A_TREE = 64  # blocks; fewer get one only in few dimensions, where it prunes most of them
_BYTE_LANES = (16, 8, 4, 2, 1)
_LANES = (8, 4, 2, 1)


def write_codebook(c: Listing, book: Codebook, condensed: bool) -> None:
    storage = choose_storage(book, c.dtype, condensed)
    table = storage.table
    n, k = table.shape
    weigh = ""
    if storage.weights is not None:
        weigh = f" * {c.table('weights', storage.weights.astype(storage.work))}[j]"
    q = write_query(c, storage, weigh, condensed)

    lanes = _count_lanes(storage)
    blocks = -(-n // lanes)
    order = np.arange(blocks * lanes).clip(max=n - 1).reshape(blocks, lanes)
    in_tree = blocks >= min(_ALWAYS_A_TREE, 2 ** (k + 1))
    if in_tree:
        order, axes, cuts = _arrange(storage, order)
        c.table("axes", narrowed(axes))
        c.table("cuts", cuts)
    c.table("points", table[order].transpose(0, 2, 1))
    c.table("codes", narrowed(book.codes[order]))

    if condensed:
        challenge, answer = leader.by_bisector(c, book, storage, order, q, weigh)
    else:
        challenge, answer = leader.by_distance(c, book, storage)
    shared = {"real": c.type(storage.work), "q": q, "weigh": weigh, "answer": answer}
    block = {"stored": c.type(table.dtype), "k": k, "lanes": lanes, "unroll": unroll(4)}
    scan = indented(c.fill(_SCAN, **shared, **block, challenge=indented(challenge)))
    c.stack += lanes * storage.work.itemsize
    if in_tree:
        depth = (blocks - 1).bit_length()
        c.step(_TREE, 560, **shared, scan=scan, blocks=blocks, depth=depth)
        c.stack += depth * (8 + storage.work.itemsize)
    else:
        c.step(_EVERY_BLOCK, 320, **shared, scan=scan, blocks=blocks)


def _count_lanes(storage: Storage) -> int:
    """The widest useful block for which padding adds at most an eighth to the table."""
    n = len(storage.table)
    widths = _BYTE_LANES if storage.table.itemsize == 1 else _LANES
    return next(lanes for lanes in widths if -n % lanes <= n // 8)


def _arrange(storage: Storage, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blocks in k-d order, and the axis and value of the cut before each."""
    table = storage.table.astype(np.float64)
    weights = 1.0 if storage.weights is None else storage.weights
    order = order.copy()
    axes = np.zeros(len(order), np.int64)
    cuts = np.zeros(len(order), storage.table.dtype)
    pending = [(0, len(order))]
    while pending:
        low, high = pending.pop()
        if high - low > 1:
            middle = (low + high) // 2
            members = order[low:high].ravel()
            axis, lower, upper = split(table, members, order[low:middle].size, weights)
            order[low:high] = np.r_[lower, upper].reshape(high - low, -1)
            axes[middle] = axis
            cuts[middle] = table[upper[0], axis]
            pending += [(low, middle), (middle, high)]
    return order, axes, cuts


_SCAN = """
const $stored *point = ${p}_points + block * $k * $lanes;
$real sums[$lanes];
for (int32_t i = 0; i < $lanes; i++) sums[i] = 0;
for (int32_t j = 0; j < $k; j++, point += $lanes) {
$unroll
    for (int32_t i = 0; i < $lanes; i++) {
        const $real gap = ($q[j] - ($real)point[i])$weigh;
        sums[i] += gap * gap;
    }
}
for (int32_t i = 0; i < $lanes; i++) {
    if (sums[i] > least + slack) continue;
    const int32_t at = block * $lanes + i;
$challenge
}
"""

_EVERY_BLOCK = """
for (int32_t block = 0; block < $blocks; block++) {
$scan
}
return $answer;
"""

_TREE = """
struct { $real square; int32_t block, end; } later[$depth];
for (int32_t block = 0, end = $blocks, depth = 0;;) {
    for (; end - block > 1; depth++) {
        const int32_t middle = (block + end) / 2, j = ${p}_axes[middle];
        const $real gap = $q[j] - ($real)${p}_cuts[middle], away = gap$weigh;
        later[depth].square = away * away;
        later[depth].block = gap < 0 ? middle : block;
        later[depth].end = gap < 0 ? end : middle;
        if (gap < 0) end = middle;
        else block = middle;
    }
$scan
    do {
        if (!depth--) return $answer;
    } while (later[depth].square > least + slack);
    block = later[depth].block;
    end = later[depth].end;
}
"""
