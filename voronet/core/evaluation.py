"""A threshold network evaluated in NumPy. Results have a column for each row."""

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import NO_CLASS
from voronet.support.arrays import chunks


@np.errstate(all="ignore")
def plane_sums(network: Network, rows: np.ndarray) -> np.ndarray:
    """Each plane's weighted sum, (planes, rows). The plane is on where it is at least 0."""
    return network.weights @ (rows - network.origin).T + network.bias[:, None]


@np.errstate(all="ignore")
def sum_errors(network: Network, rows: np.ndarray, roundoff: float) -> np.ndarray:
    """How far any evaluation at this unit `roundoff` can be from `plane_sums`.

    A sum of d products is out by at most (d + 2)u times the sum of their sizes, in any order.
    That counts for both evaluations, and is doubled for the rounding of the weights and rows.
    """
    sizes = abs(network.weights) @ abs(rows - network.origin).T + abs(network.bias)[:, None]
    return 4 * (network.n_features + 4) * roundoff * sizes


def firing_cells(network: Network, on: np.ndarray, off: np.ndarray | None = None) -> np.ndarray:
    """Which cells fire, (cells + 1, rows). The last stands for the default class, and always does.

    `on` and `off` (planes, rows) say where a plane counts as such; by default `off` is ``~on``.
    """
    links = network.links
    if off is None:
        fires = links @ on.astype(np.int32) == (links > 0).sum(axis=1)[:, None]
    else:
        met = (links > 0).astype(np.int32) @ on + (links < 0).astype(np.int32) @ off
        fires = met == np.diff(links.indptr)[:, None]
    return np.vstack([fires, np.ones(on.shape[1], dtype=bool)])


def cell_classes(network: Network) -> np.ndarray:
    """The class index of each of the `firing_cells`."""
    return np.append(network.cell_class, network.default_class)


def classify(network: Network, rows: np.ndarray) -> np.ndarray:
    """The class index of each row, or `NO_CLASS` where it is not finite."""
    classes = cell_classes(network)
    answers = np.empty(len(rows), dtype=np.int64)
    for part in chunks(len(rows), network.n_units + network.n_features, 1 << 18):
        fires = firing_cells(network, plane_sums(network, rows[part]) >= 0)
        answers[part] = classes[fires.argmax(axis=0)]
    answers[~np.isfinite(rows).all(axis=1)] = NO_CLASS
    return answers
