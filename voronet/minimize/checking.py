"""Checks finished networks on the user's own rows, whatever the search believed."""

from dataclasses import replace

import numpy as np

from voronet.core.evaluation import cell_classes, firing_cells, plane_sums, sum_errors
from voronet.core.network import Network
from voronet.core.precision import ROUNDOFF32, ROUNDOFF64
from voronet.search import NetworkEngine
from voronet.support.arrays import chunks


def answers(network: Network, rows: np.ndarray) -> np.ndarray:
    """The class index of each row."""
    return NetworkEngine(network).classify(rows)


def surely_right(network: Network, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, whether it gets its class however the planes' sums are rounded."""
    classes = cell_classes(network)[:, None]
    sure = answers(network, rows) == codes
    for part in chunks(len(rows), network.n_units + network.n_features, 1 << 20):
        sums = plane_sums(network, rows[part])
        errors = sum_errors(network, rows[part], ROUNDOFF64)
        close = np.flatnonzero((abs(sums) <= errors).any(axis=0))
        if not len(close):
            continue
        on = sums[:, close] > errors[:, close]
        off = -sums[:, close] > errors[:, close]
        mine = classes == codes[part][close]
        own = firing_cells(network, on, off) & mine
        other = firing_cells(network, ~off, ~on) & ~mine  # cells that may fire
        first_other = np.where(other.any(axis=0), other.argmax(axis=0), len(classes))
        sure[part][close] &= own.any(axis=0) & (own.argmax(axis=0) < first_other)
    return sure


def lost_classes(network: Network, rows: np.ndarray, codes: np.ndarray, share: float) -> np.ndarray:
    """A mask of the classes with no row right, or less than `share` of their rows.

    A class that has no rows here is lost if the network never gives it.
    """
    sizes = np.bincount(codes, minlength=len(network.classes))
    hits = np.bincount(codes[answers(network, rows) == codes], minlength=len(sizes))
    given = np.isin(np.arange(len(sizes)), cell_classes(network))
    return np.where(sizes > 0, (hits == 0) | (hits < share * sizes), ~given)


def least_margin(network: Network, rows: np.ndarray, codes: np.ndarray) -> float:
    """How far the worst placed row can move, at least, and keep its class."""
    lengths = np.linalg.norm(network.weights, axis=1) + 1e-200
    inside = np.zeros(len(rows))
    clear = np.full(len(rows), np.inf)
    centred = rows - network.origin
    links = network.links
    for cell, code in enumerate(network.cell_class):
        span = slice(*links.indptr[cell : cell + 2])
        planes = links.indices[span]
        sums = centred @ network.weights[planes].T + network.bias[planes]
        depth = (sums * links.data[span] / lengths[planes]).min(axis=1, initial=np.inf)
        inside = np.where(codes == code, np.maximum(inside, np.minimum(depth, clear)), inside)
        clear = np.where(codes == code, clear, np.minimum(clear, -depth))
    return float(np.where(codes == network.default_class, np.maximum(inside, clear), inside).min())


def as_float32(rows: np.ndarray) -> np.ndarray:
    """The float64 values of the rows as a float32 input holds them."""
    with np.errstate(over="ignore"):
        return rows.astype(np.float32).astype(float)


def shortened(network: Network) -> Network:
    """The network with weights that float32 holds, so that its files are half the size.

    It stays as it is if some are too large or too small for float32.
    """
    weights = as_float32(network.weights)
    bias = as_float32(network.bias)
    pairs = (weights, network.weights), (bias, network.bias)
    faithful = all(np.allclose(*pair, rtol=2 * ROUNDOFF32, atol=0) for pair in pairs)
    return replace(network, weights=weights, bias=bias) if faithful else network
