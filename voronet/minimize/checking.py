"""Judges finished networks on the user's own rows, whatever the search believed."""

from dataclasses import replace

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import ROUNDOFF32, ROUNDOFF64
from voronet.search.circuit import NetworkRunner


def answers(network: Network, rows: np.ndarray) -> np.ndarray:
    """The class index of each row."""
    return NetworkRunner(network).classify(rows)


@np.errstate(over="ignore", invalid="ignore")
def surely_right(network: Network, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, whether it gets its class however the planes' sums are rounded.

    A sum of d products is out by at most (d + 2)u times the sum of their sizes, in any order.
    """
    on, off = ((network.links == sign).astype(np.int32) for sign in (1, -1))
    needed = np.diff(network.links.indptr)[:, None]
    classes = np.append(network.cell_class, network.default_class)[:, None]
    slack, sure = 4 * (network.n_features + 2) * ROUNDOFF64, answers(network, rows) == codes
    step = max(1, (1 << 20) // (network.n_units + network.n_features))
    for at in range(0, len(rows), step):
        centred = (rows[at : at + step] - network.origin).T
        sums = network.weights @ centred + network.bias[:, None]
        error = slack * (abs(network.weights) @ abs(centred) + abs(network.bias)[:, None])
        close = np.flatnonzero((abs(sums) <= error).any(axis=0))
        above, below = (sign * sums[:, close] > error[:, close] for sign in (1, -1))
        fires, may_fire = on @ above + off @ below == needed, on @ below + off @ above == 0
        last = np.ones(len(close), dtype=bool)
        mine = classes == codes[at + close]
        hit, threat = np.vstack([fires, last]) & mine, np.vstack([may_fire, last]) & ~mine
        first_threat = np.where(threat.any(axis=0), threat.argmax(axis=0), len(classes))
        sure[at + close] &= hit.any(axis=0) & (hit.argmax(axis=0) < first_threat)
    return sure


def lost_classes(network: Network, rows: np.ndarray, codes: np.ndarray, share: float) -> np.ndarray:
    """A mask of the classes with no row right, or less than `share` of their rows.

    A class that has no rows here is lost if the network never gives it.
    """
    sizes = np.bincount(codes, minlength=len(network.classes))
    hits = np.bincount(codes[answers(network, rows) == codes], minlength=len(sizes))
    given = np.isin(np.arange(len(sizes)), np.append(network.cell_class, network.default_class))
    return np.where(sizes > 0, (hits == 0) | (hits < share * sizes), ~given)


def least_margin(network: Network, rows: np.ndarray, codes: np.ndarray) -> float:
    """How far the worst placed row can move, at least, and keep its class."""
    lengths = np.linalg.norm(network.weights, axis=1) + 1e-200
    held, clear = np.zeros(len(rows)), np.full(len(rows), np.inf)
    centred, links = rows - network.origin, network.links
    for cell, code in enumerate(network.cell_class):
        span = slice(*links.indptr[cell : cell + 2])
        planes = links.indices[span]
        sums = centred @ network.weights[planes].T + network.bias[planes]
        depth = (sums * links.data[span] / lengths[planes]).min(axis=1, initial=np.inf)
        held = np.where(codes == code, np.maximum(held, np.minimum(depth, clear)), held)
        clear = np.where(codes == code, clear, np.minimum(clear, -depth))
    return float(np.where(codes == network.default_class, np.maximum(held, clear), held).min())


def as_float32(rows: np.ndarray) -> np.ndarray:
    """The float64 values of the rows as a float32 input holds them."""
    with np.errstate(over="ignore"):
        return rows.astype(np.float32).astype(float)


def shortened(network: Network) -> Network:
    """The network with weights that float32 holds, so that its files are half the size.

    It stays as it is if some are too large or too small for float32.
    """
    weights, bias = as_float32(network.weights), as_float32(network.bias)
    pairs = (weights, network.weights), (bias, network.bias)
    faithful = all(np.allclose(*pair, rtol=2 * ROUNDOFF32, atol=0) for pair in pairs)
    return replace(network, weights=weights, bias=bias) if faithful else network
