"""The search for a codebook's nearest site.

Sites lie in blocks, feature by feature, so that one loop over a block's lanes is a few vector
instructions on a desktop and reads flash in order on a microcontroller. Many blocks are the leaves
of a k-d tree that needs no pointers: a node is a range of blocks, split in the middle.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import narrowed
from voronet.core.validation import FLOAT32
from voronet.export.c.embedding import write_query
from voronet.export.c.listing import Listing, indented, number, unroll
from voronet.export.c.storage import Storage, choose_storage, sum_error

_ALWAYS_A_TREE = 64  # blocks; fewer get one only in few dimensions, where it prunes most of them
_EXACT_SUMS = 2.0**22  # below this, a float holds every sum of squares of half numbers


def write_codebook(c: Listing, book: Codebook) -> None:
    storage = choose_storage(book, c.dtype)
    table, work = storage.table, storage.work
    (n, k), real = table.shape, c.type(work)
    q, lanes = write_query(c, book, storage), _count_lanes(storage)
    blocks = -(-n // lanes)
    order = np.arange(blocks * lanes).clip(max=n - 1).reshape(blocks, lanes)
    weigh = ""
    if storage.weights is not None:
        weigh = f" * {c.table('weights', storage.weights.astype(work))}[j]"
    in_tree = blocks >= min(_ALWAYS_A_TREE, 2 ** (k + 1))
    if in_tree:
        order, axes, cuts = _arrange(storage, order)
        c.table("axes", narrowed(axes))
        c.table("cuts", cuts)
    c.table("sites", table[order].transpose(0, 2, 1))
    c.table("codes", narrowed(book.codes[order]))

    shared = {"real": real, "q": q, "weigh": weigh, "unroll": unroll(4)}
    scan = c.fill(
        _SCAN, **shared, stored=c.type(table.dtype), k=k, lanes=lanes, slack=_slack(book, storage)
    )
    far = number(float(np.finfo(work).max) / 4, work)
    c.step(_START, 32, real=real, far=far, first=book.codes.min())
    c.stack += lanes * work.itemsize
    shared |= {"scan": indented(scan), "blocks": str(blocks)}
    if in_tree:
        depth = (blocks - 1).bit_length()
        c.step(_TREE, 560, **shared, depth=depth)
        c.stack += depth * (8 + work.itemsize)
    else:
        c.step(_EVERY_BLOCK, 320, **shared)


def _count_lanes(storage: Storage) -> int:
    """The widest useful block for which padding adds at most an eighth to the table."""
    n = len(storage.table)
    widths = (16, 8, 4, 2, 1) if storage.table.itemsize == 1 else (8, 4, 2, 1)
    return next(lanes for lanes in widths if -n % lanes <= n // 8)


def _arrange(storage: Storage, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blocks in k-d order, and the axis and value of the cut before each."""
    table, order = storage.table, order.copy()
    weights = 1 if storage.weights is None else abs(storage.weights)
    axes, cuts = np.zeros(len(order), np.int64), np.zeros(len(order), table.dtype)
    pending = [(0, len(order))]
    while pending:
        low, high = pending.pop()
        if high - low > 1:
            middle, members = (low + high) // 2, order[low:high].ravel()
            sample = table[members[:: len(members) // 512 + 1]]
            axes[middle] = axis = (sample.std(axis=0, dtype=np.float64) * weights).argmax()
            members[:] = members[np.argsort(table[members, axis], kind="stable")]
            cuts[middle] = table[order[middle, 0], axis]
            pending += [(low, middle), (middle, high)]
    return order, axes, cuts


def _slack(book: Codebook, storage: Storage) -> str:
    """The statement that keeps ties among half numbers once their sums outgrow a float."""
    if storage.work != FLOAT32 or not book.is_plain or (2 * book.points % 1).any():
        return ""
    limit = number(_EXACT_SUMS * storage.scale**2, FLOAT32)
    share = number(2 * sum_error(book.n_features), FLOAT32)
    return f"\n    slack = least < {limit} ? 0 : least * {share}; /* what rounding may hide */"


_START = """
/* Squared distances within slack of the least are ties, and a tie goes to the first class. */
$real least = $far, slack = 0;
int32_t best = $first;
"""

_SCAN = """
const $stored *site = ${p}_sites + block * $k * $lanes;
$real sums[$lanes];
for (int32_t i = 0; i < $lanes; i++) sums[i] = 0;
for (int32_t j = 0; j < $k; j++, site += $lanes) {
$unroll
    for (int32_t i = 0; i < $lanes; i++) {
        const $real gap = ($q[j] - ($real)site[i])$weigh;
        sums[i] += gap * gap;
    }
}
for (int32_t i = 0; i < $lanes; i++) {
    if (sums[i] > least + slack) continue;
    const int32_t code = ${p}_codes[block * $lanes + i];
    if (code >= best && sums[i] >= least - slack) continue;
    best = code;
    if (sums[i] < least) least = sums[i];$slack
}
"""

_EVERY_BLOCK = """
for (int32_t block = 0; block < $blocks; block++) {
$scan
}
return best;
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
        if (!depth--) return best;
    } while (later[depth].square > least + slack);
    block = later[depth].block;
    end = later[depth].end;
}
"""
