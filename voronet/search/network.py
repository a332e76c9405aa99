"""Runs an explicit threshold network."""

import numpy as np

from voronet.core import evaluation
from voronet.core.network import Network
from voronet.search import costs
from voronet.search.engine import Engine, Stage


class NetworkEngine(Engine):
    """Gives the class that a `voronet.Network` gives."""

    def __init__(self, network: Network) -> None:
        steps = network.weights.size + network.n_links
        super().__init__(steps * costs.NUMPY_NETWORK_STEP + costs.NETWORK_ROW)
        self.cycles = steps * costs.NETWORK_STEP + costs.NETWORK_ROW
        self.network = network

    def _classify_rest(self, rows: np.ndarray) -> np.ndarray:
        return evaluation.classify(self.network, rows)

    def _bind(self, dtype: np.dtype) -> list[Stage]:
        from voronet.search.kernels.binding import bind_classify
        from voronet.search.kernels.network import classify

        net = self.network
        planes = net.origin, net.weights, net.bias
        flips = net.links.data >> 1  # all bits set where the plane must be off
        links = tuple(
            part.astype(np.int64) for part in (net.links.indptr, net.links.indices, flips)
        )
        return [bind_classify(classify, (planes, links, net.cell_class, net.default_class), dtype)]
