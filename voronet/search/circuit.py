"""Runs an explicit threshold network."""

from typing import Any, NamedTuple

import numpy as np

from voronet.search.engine import Engine, Stage
from voronet.search.indexes import UNANSWERED


class Circuit(NamedTuple):
    """A network's arrays, as its kernel takes them."""

    origin: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    starts: np.ndarray  # (cells + 1,): where each cell's links begin
    planes: np.ndarray  # (links,)
    flips: np.ndarray  # (links,): all bits set where the plane must be off
    cell_class: np.ndarray
    default_class: int


class NetworkRunner(Engine):
    """Gives the class that a `voronet.Network` gives."""

    def __init__(self, network: Any) -> None:
        steps = network.weights.size + network.n_links
        super().__init__(plain_cycles=6.0 * steps + 20)
        self.cycles = steps / 8 + 20
        self.network = network

    def _plain(self, rows: np.ndarray) -> np.ndarray:
        net = self.network
        needed = (net.links > 0).sum(axis=1)[:, None]
        codes = np.append(net.cell_class, net.default_class)
        answers = np.empty(len(rows), dtype=np.int64)
        step = max(1, (1 << 18) // (net.n_units + 1))
        for at in range(0, len(rows), step):
            with np.errstate(all="ignore"):
                sums = net.weights @ (rows[at : at + step] - net.origin).T + net.bias[:, None]
            fires = net.links @ (sums >= 0).astype(np.int32) == needed
            answers[at : at + step] = codes[np.vstack([fires, np.ones(fires.shape[1])]).argmax(0)]
        answers[~np.isfinite(rows).all(axis=1)] = UNANSWERED
        return answers

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        from voronet.search.kernels.binding import bind
        from voronet.search.kernels.network import classify

        net = self.network
        links = (net.links.indptr, net.links.indices, net.links.data >> 1)
        starts, planes, flips = (part.astype(np.int64) for part in links)
        circuit = Circuit(
            net.origin,
            net.weights,
            net.bias,
            starts,
            planes,
            flips,
            net.cell_class,
            net.default_class,
        )
        return [bind(classify, circuit, dtype)]
