"""A first network: the Voronoi cells of k-means prototypes, each bounded by a few bisectors."""

import numpy as np
from scipy.spatial.distance import cdist

from voronet.minimize.passes.specialising import link_best
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import SIGNS, WorkingNetwork
from voronet.prototypes.starts import place
from voronet.search.queries import nearest
from voronet.support.arrays import LabelledRows, thinned
from voronet.support.cancellation import checkpoint

_ROWS_A_PROTOTYPE = 40
_SUM_AT_PROTOTYPE = 5.0
_MOST_PLANES = 6000
_ENOUGH_LINKS = 10  # for a cell to do without borrowed planes
_CLOSING_ROWS = 50_000
_NEGATIVES = 200  # a sample that is enough to choose a plane by


def class_order(codes: np.ndarray, restart: int, rng: np.random.Generator) -> np.ndarray:
    """The classes by priority: rare ones first, so that the commonest needs no cell, or varied."""
    classes, sizes = np.unique(codes, return_counts=True)
    noise = np.exp(rng.standard_normal(len(sizes)) * min(restart, 1))
    if len(classes) == 2:
        return classes[np.argsort(sizes, kind="stable")][:: -1 if restart % 2 else 1]
    return classes[np.argsort(sizes * noise, kind="stable")]


def seed(
    real: LabelledRows, transfer: LabelledRows, order: np.ndarray, n: int, rng: np.random.Generator
) -> WorkingNetwork:
    """Cells for about `n` prototypes. Each needs planes only against later classes."""
    empty = WorkingNetwork.empty(real.rows.shape[1], order)
    by_priority = LabelledRows(real.rows, empty.priorities_of(real.codes))
    prototypes, priorities = place(by_priority, n, "kmeans", rng)
    sample = real.rows[rng.permutation(len(real.codes))[: _ROWS_A_PROTOTYPE * n]]
    sample = np.vstack([sample, prototypes], dtype=float)
    owners = nearest(prototypes, sample)[1][:, 0]
    cells = np.flatnonzero(priorities < len(order) - 1)
    pairs = []
    for number, cell in enumerate(cells):
        checkpoint()
        negatives = np.flatnonzero(priorities[owners] > priorities[cell])
        squares = _squares(prototypes[cell], sample)
        for _ in range(np.clip(_MOST_PLANES // n, 5, 24)):
            if not len(negatives):
                break
            other = owners[negatives[squares[negatives].argmin()]]
            pairs.append((number, cell, other))
            inside = squares[negatives] < _squares(prototypes[other], sample[negatives])
            negatives = negatives[inside]
    numbers, own, other = np.array(pairs, dtype=np.int64).reshape(-1, 3).T
    gaps = (prototypes[own] - prototypes[other]).astype(float)
    weights = gaps * (2 * _SUM_AT_PROTOTYPE / (np.square(gaps).sum(axis=1) + 1e-12))[:, None]
    bias = -(weights * (prototypes[own] + prototypes[other])).sum(axis=1) / 2
    links = np.zeros((len(cells), len(own)), np.int8)
    links[numbers, np.arange(len(own))] = 1
    network = WorkingNetwork(weights, bias, links, priorities[cells].astype(np.int32), order)
    if n <= _MOST_PLANES // _ENOUGH_LINKS:
        return network.compacted()
    return _closed(network, prototypes[cells], transfer.take(slice(_CLOSING_ROWS)))


def _squares(point: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return cdist(point[None], rows, "sqeuclidean")[0]


def _closed(network: WorkingNetwork, prototypes: np.ndarray, table: LabelledRows) -> WorkingNetwork:
    """The network with its cells' open sides shut by one another's planes.

    Among many prototypes each has only a few planes of its own, and its cell would cover many
    others. It borrows planes that are no nearer to it than its own usually are.
    """
    coverage = Coverage(network, table)
    lengths = coverage.lengths(np.arange(network.n_planes))
    for cell, prototype in enumerate(prototypes):
        distances = np.outer(SIGNS, (network.weights @ prototype + network.bias) / lengths)
        own = coverage.planes(cell)
        allowed = distances > (np.median(distances[0, own]) if len(own) else np.inf)
        while len(negatives := coverage.inside(cell)[1]):
            shut_out = coverage.side_counts(thinned(negatives, _NEGATIVES))[::-1]
            if not link_best(coverage, cell, np.where(allowed, shut_out, 0)):
                break
    return coverage.network()
