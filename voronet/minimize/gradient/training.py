"""Moves a network's planes, by gradient descent on its softened form. Cells and links stay."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voronet.minimize.gradient import kernels
from voronet.minimize.gradient.kernels import BATCH, BLOCK, AdamState, SoftNetwork, Workspace
from voronet.minimize.state.working import WorkingNetwork
from voronet.support.arrays import LabelledRows, chunks
from voronet.support.cancellation import checkpoint

_F32 = np.float32
_PRECONDITIONING_ROWS = 8192
_ROWS_A_PLANE = 256
_VALUES_AT_ONCE = 1 << 19
_PRODUCTS_AT_ONCE = 1 << 28  # between two checkpoints


@dataclass(frozen=True)
class Optimiser:
    """The settings of one descent."""

    rate: float = 0.3  # the first step, as a change in the sums of the rows that bear on a plane
    q: float = 0.0  # of the generalised cross-entropy
    decay: float = 0.0  # weight decay: how fast planes soften unless rows hold them
    shrinkage: float = 0.3  # of each plane's covariance, towards a multiple of the identity


def train(
    network: WorkingNetwork, table: LabelledRows, picks: np.ndarray, optimiser: Optimiser
) -> WorkingNetwork:
    """Descend on the float32 rows numbered `picks`, in order, while the rate falls."""
    if not network.n_planes:
        return network
    k, d = network.weights.shape
    net = _softened(network, optimiser.q)
    work = _workspace(net)
    data = table.rows, network.priorities_of(table.codes), picks
    state = AdamState(
        *_preconditioners(net, *data, work, optimiser.shrinkage),
        totals=np.zeros((k, d + 1), _F32),
        first_moment=np.zeros((k, d + 1), _F32),
        second_moment=np.zeros(k, _F32),
    )
    rates = optimiser.rate * np.linspace(1, 0.05, len(picks) // BATCH)
    for part in chunks(len(rates), k * d * (BATCH + d), _PRODUCTS_AT_ONCE):
        checkpoint()
        stop = min(part.stop, len(rates))
        kernels.descend(net, *data, work, state, rates, part.start, stop, float(optimiser.decay))
    sound = np.isfinite(net.bias) & np.isfinite(net.weights).all(axis=1)
    weights = np.where(sound[:, None], net.weights, network.weights)
    return network._replace(weights=weights, bias=np.where(sound, net.bias, network.bias))


def _softened(network: WorkingNetwork, q: float) -> SoftNetwork:
    cells, planes = np.nonzero(network.links)
    return SoftNetwork(
        network.weights.astype(_F32, order="C"),
        network.bias.astype(_F32),
        np.searchsorted(cells, np.arange(network.n_cells + 1)),
        planes.copy(),
        network.links[cells, planes].astype(_F32),
        network.priorities,
        len(network.order) - 1,
        float(q),
    )


def _workspace(net: SoftNetwork) -> Workspace:
    k, d = net.weights.shape
    most_terms = BLOCK * len(net.planes) + 1
    return Workspace(
        np.empty((d, BLOCK), _F32),
        np.empty(BLOCK, np.int32),
        np.empty((k, BLOCK), _F32),
        np.empty((len(net.priorities), BLOCK), _F32),
        np.empty((2, BLOCK)),
        *np.empty((2, most_terms), np.int64),
        *np.empty((2, most_terms)),
    )


def _preconditioners(
    net: SoftNetwork,
    rows: np.ndarray,
    priorities: np.ndarray,
    picks: np.ndarray,
    work: Workspace,
    shrinkage: float,
) -> tuple[np.ndarray, np.ndarray]:
    """For each plane, the mean and inverse covariance of the rows that bear on it.

    Steps measured in this frame are alike for a small plane far from the origin and a large one
    amid it, whatever the features' scales.
    """
    softer = net._replace(weights=net.weights / _F32(2), bias=net.bias / _F32(2))
    terms = []
    for first in range(0, min(len(picks), _PRECONDITIONING_ROWS) - BLOCK + 1, BLOCK):
        n = kernels.backpropagate(softer, rows, priorities, picks[first:], work)
        at = np.flatnonzero(abs(work.gradients[:n]) > 0.01)
        terms.append((picks[first + work.lanes[at]], work.planes[at], abs(work.gradients[at])))
    row, plane, gradient = map(np.concatenate, zip(*terms, strict=True))
    k, d = net.weights.shape
    order = np.argsort(plane, kind="stable")
    sizes = np.bincount(plane, minlength=k)
    starts = sizes.cumsum() - sizes
    counts = sizes.clip(max=_ROWS_A_PLANE + 4 * d)
    squares = np.square(net.weights, dtype=float).sum(axis=1) + 1e-6
    centres = -net.weights * (net.bias / squares)[:, None]
    inverses = np.zeros((k, d, d), _F32)
    for i in _alike(counts, d):
        checkpoint()
        places = np.arange(counts[i].max())
        n = counts[i, None]
        mine = order[starts[i, None] + np.minimum(places, n - 1)]
        # A plane with fewer rows than the others repeats its last, with no weight.
        weight = np.where(places < n, np.sqrt(gradient[mine]), 0)[:, None]
        weight /= weight.sum(axis=2, keepdims=True)
        some = rows[row[mine]].astype(float)
        centres[i] = (weight @ some)[:, 0]
        some -= centres[i, None]
        covariance = (some.mT * weight) @ some
        variances = covariance.diagonal(axis1=1, axis2=2)
        scarcity = d / n  # the fewer rows, the more shrinkage
        ridge = (shrinkage + scarcity) * np.sort(variances)[:, (d - 1) // 2, None]
        ridge += (1 + 10 * scarcity) / d / squares[i, None]
        covariance[:, range(d), range(d)] += (0.01 + scarcity) * variances + ridge
        inverses[i] = np.linalg.inv(covariance)
    return centres.astype(_F32), inverses


def _alike(counts: np.ndarray, d: int) -> Iterator[np.ndarray]:
    """The planes that have rows, in batches of bounded memory whose counts are within twofold."""
    bands = np.frexp(counts)[1]
    for band in np.unique(bands[counts > 0]).tolist():
        planes = np.flatnonzero(bands == band)
        for part in chunks(len(planes), d * (d + 2**band), _VALUES_AT_ONCE):
            yield planes[part]
