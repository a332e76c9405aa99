"""What a construction hands over, and how that becomes a `Network`."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from voronet.builder.bisectors import Bisectors, choose_origin
from voronet.builder.size import too_big
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.limits import MOST_WEIGHTS
from voronet.support.arrays import chunks, row_hashes


class Switches(NamedTuple):
    """Which of the exact pruning passes are on. See `build_network`."""

    merge_planes: bool
    prune_links: bool
    merge_cells: bool
    default_class: bool


class Wiring(NamedTuple):
    """Cells in order of priority. A link asks that a query be nearer one point than another."""

    cells: np.ndarray  # (links,)
    pairs: np.ndarray  # (links, 2): the nearer point, then the further one
    cell_class: np.ndarray
    default_class: int


def from_cells(cells: list[np.ndarray], cell_class: list[int], default_class: int) -> Wiring:
    """The wiring of cells given as one array of pairs each."""
    owners = np.repeat(np.arange(len(cells)), [len(pairs) for pairs in cells])
    pairs = np.concatenate([np.zeros((0, 2), np.int64), *cells])
    return Wiring(owners, pairs, np.array(cell_class, np.int64), default_class)


def constant_network(book: Codebook, code: int, switches: Switches) -> Network:
    """The network without planes that always gives one class."""
    no_pairs = np.zeros((0, 2), np.int64)
    cells = [] if switches.default_class else [no_pairs]
    bisectors = choose_origin(book, np.zeros(1, np.int64), no_pairs)
    return assemble(bisectors, from_cells(cells, [code] * len(cells), code), merge_planes=False)


def first_equals(bisectors: Bisectors, pairs: np.ndarray) -> np.ndarray:
    """For each pair, the first pair whose plane has the same numbers."""
    width = bisectors.points.shape[1] + 1
    hashes = np.empty(len(pairs), np.uint64)
    for part in chunks(len(pairs), width):
        hashes[part] = row_hashes(bisectors.planes(pairs[part])[0])
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    firsts = firsts[groups]
    repeats = np.flatnonzero(firsts != np.arange(len(pairs)))
    for part in chunks(len(repeats), width):
        rows = repeats[part]
        differ = bisectors.planes(pairs[rows])[0] != bisectors.planes(pairs[firsts[rows]])[0]
        collided = rows[differ.any(axis=1)]
        firsts[collided] = collided
    return firsts


def assemble(bisectors: Bisectors, wiring: Wiring, merge_planes: bool) -> Network:
    """The network of `wiring`, with one plane for each pair of points or each set of equal ones."""
    book = bisectors.codebook
    n, k = bisectors.points.shape
    nearer, further = wiring.pairs.T
    keys = np.minimum(nearer, further) * n + np.maximum(nearer, further)
    keys, pair = np.unique(keys, return_inverse=True)
    pairs = np.c_[np.divmod(keys, n)]
    firsts = first_equals(bisectors, pairs) if merge_planes else np.arange(len(pairs))
    firsts, plane = np.unique(firsts, return_inverse=True)
    if len(firsts) * book.n_features > MOST_WEIGHTS:
        raise too_big(f"{len(firsts):,} planes of {book.n_features:,} weights")

    weights, bias = np.empty((len(firsts), book.n_features)), np.empty(len(firsts))
    sides = np.empty(len(pairs), np.int64)
    for part in chunks(len(pairs), max(k, book.n_features)):
        planes, sides[part] = bisectors.planes(pairs[part])
        weights[plane[part]], bias[plane[part]] = bisectors.fold(planes)
    weights.flags.writeable = False  # so that `Network` need not copy them

    signs = sides[pair] * np.where(nearer < further, 1, -1)
    shape = len(wiring.cell_class), len(firsts)
    links = sparse.csr_array((signs, (wiring.cells, plane[pair])), shape=shape).sign()
    return Network(
        weights,
        bias,
        links,
        wiring.cell_class,
        wiring.default_class,
        origin=bisectors.origin,
        classes=book.classes,
        feature_names=book.feature_names,
        dtype=book.dtype,
    )
