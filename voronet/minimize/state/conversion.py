"""Between a `Network` over the user's rows and a working network in a frame."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.minimize.checking import answers
from voronet.minimize.state.working import WorkingNetwork
from voronet.minimize.teacher import Teacher
from voronet.support.arrays import LabelledRows

_MOST_BYTES = 2e9


def to_network(working: WorkingNetwork, frame: Embedding, like: Network | Teacher) -> Network:
    """The network over the user's rows, with unit normals, and the labels and names of `like`."""
    weights = frame.pull_back(working.weights)
    largest = abs(weights).max(axis=1, initial=0)
    largest[largest == 0] = 1
    lengths = largest * np.linalg.norm(weights / largest[:, None], axis=1).clip(min=1)
    return Network(
        weights / lengths[:, None],
        working.bias / lengths,
        sparse.csr_array(working.links),
        working.order[working.priorities],
        working.order[-1],
        origin=frame.shift,
        classes=like.classes,
        feature_names=like.feature_names,
        dtype=like.dtype,
    )


def planes_in_frame(
    scaling: Embedding, weights: np.ndarray, bias: np.ndarray, origin: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The planes ``weights @ (x - origin) + bias`` in a frame that only shifts and scales."""
    assert scaling.shift is not None
    return weights / scaling.matrix, bias + weights @ (scaling.shift - origin)


def fits_in_memory(network: Network, n_rows: int) -> bool:
    """Whether the network's coverage of so many rows takes reasonable memory."""
    return network.n_planes * (n_rows / 4 + 3 * network.n_cells) <= _MOST_BYTES


def from_network(
    network: Network, scaling: Embedding, table: LabelledRows
) -> tuple[WorkingNetwork, np.ndarray]:
    """The working network for these rows, and their classes in it.

    Its default class has no cells. If the network's has some that matter, the rows that they take
    form a class of their own, numbered on from the network's classes.
    """
    default = network.default_class
    n_classes = len(network.classes)
    codes = table.codes
    cell_class = network.cell_class[: len(np.trim_zeros(network.cell_class != default, "b"))]
    if default in cell_class:
        cell_class = np.where(cell_class == default, n_classes + default, cell_class)
        unreached = replace(network, classes=np.arange(n_classes + 1), default_class=n_classes)
        taken = (answers(unreached, table.rows) == default) & (codes == default)
        codes = np.where(taken, n_classes + default, codes)
    order = list(dict.fromkeys([*cell_class.tolist(), *np.setdiff1d(codes, default), default]))
    planes = planes_in_frame(scaling, network.weights, network.bias, network.origin)
    working = WorkingNetwork.of_planes(*planes, np.array(order))
    links = network.links[: len(cell_class)].toarray()
    return working._replace(links=links, priorities=working.priorities_of(cell_class)), codes
