"""A first draft: a cell for each of some prototypes, bounded by bisectors."""

import numpy as np
from scipy.spatial.distance import cdist

from voronet.minimize.board import Board
from voronet.minimize.cuts import link_best
from voronet.minimize.draft import Draft, Rows
from voronet.minimize.rewiring import SIGNS
from voronet.prototypes.data import Labelled
from voronet.prototypes.starts import place

_ROWS_A_PROTOTYPE = 40
_SUM_AT_PROTOTYPE = 5.0
_MOST_PLANES = 6000
_ENOUGH_LINKS = 10  # for a cell to do without borrowed planes
_CLOSING_ROWS = 50_000
_FOES = 200  # a sample that is enough to choose a plane by
_DISTANCES_AT_ONCE = 1 << 20


def _squares(site: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cdist(site[None], points, "sqeuclidean")[0]


def seed(rows: Rows, pool: Rows, order: np.ndarray, n: int, rng: np.random.Generator) -> Draft:
    """Cells for about `n` prototypes. Each needs planes only against later classes."""
    draft = Draft.empty(rows.points.shape[1], order)
    sites, ranks = place(Labelled(rows.points, draft.ranks_of(rows.codes)), n, "kmeans", rng)
    some = rows.points[rng.permutation(len(rows.codes))[: _ROWS_A_PROTOTYPE * n]]
    some = np.vstack([some, sites], dtype=float)
    pieces = np.array_split(some, len(some) * len(sites) // _DISTANCES_AT_ONCE + 1)
    owners = np.concatenate([cdist(piece, sites, "sqeuclidean").argmin(axis=1) for piece in pieces])
    cells = np.flatnonzero(ranks < len(order) - 1)
    pairs = []
    for number, cell in enumerate(cells):
        rivals = np.flatnonzero(ranks[owners] > ranks[cell])
        squares = _squares(sites[cell], some)
        for _ in range(np.clip(_MOST_PLANES // n, 5, 24)):
            if not len(rivals):
                break
            other = owners[rivals[squares[rivals].argmin()]]
            pairs.append((number, cell, other))
            rivals = rivals[squares[rivals] < _squares(sites[other], some[rivals])]
    numbers, own, other = np.array(pairs, dtype=np.int64).reshape(-1, 3).T
    gaps = (sites[own] - sites[other]).astype(float)
    weights = gaps * (2 * _SUM_AT_PROTOTYPE / (np.square(gaps).sum(axis=1) + 1e-12))[:, None]
    links = np.zeros((len(cells), len(own)), np.int8)
    links[numbers, np.arange(len(own))] = 1
    bias = -(weights * (sites[own] + sites[other])).sum(axis=1) / 2
    draft = Draft(weights, bias, links, ranks[cells].astype(np.int32), order)
    if n <= _MOST_PLANES // _ENOUGH_LINKS:
        return draft.tidy()
    return _closed(draft, sites[cells], pool.take(slice(_CLOSING_ROWS)))


def _closed(draft: Draft, sites: np.ndarray, rows: Rows) -> Draft:
    """The draft with its cells' open sides shut by one another's planes.

    Among many prototypes each has only a few planes of its own, and its cell would cover many
    others. It borrows planes that are no nearer to it than its own usually are.
    """
    board = Board(draft, rows)
    lengths = board.lengths(np.arange(len(draft.bias)))
    for cell, site in enumerate(sites):
        room = np.outer(SIGNS, (draft.weights @ site + draft.bias) / lengths)
        own = board.planes(cell)
        allowed = room > (np.median(room[0, own]) if len(own) else np.inf)
        while len(foes := board.inside(cell)[1]):
            shut_out = board.side_counts(foes[:: len(foes) // _FOES + 1])[::-1] * allowed
            if not link_best(board, cell, shut_out):
                break
    return board.draft()
