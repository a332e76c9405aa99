"""The rule of an explicit threshold network."""

from typing import TYPE_CHECKING

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import stored_bytes
from voronet.core.provenance import Keeps, Provenance
from voronet.core.summary import Size
from voronet.rules.rule import Rule
from voronet.search import NetworkEngine

if TYPE_CHECKING:
    import onnx

    from voronet.export.c import Header
    from voronet.export.onnx.options import OnnxOptions
    from voronet.minimize.teacher import Teacher


class ThresholdRule(Rule):
    description = "a threshold network"
    source: Network

    def __init__(self, network: Network, provenance: Provenance | None = None) -> None:
        super().__init__(network, provenance or Provenance(Keeps.NETWORK), NetworkEngine(network))

    def size(self) -> Size:
        net = self.source
        arrays = net.weights, net.bias, net.links.indices, net.links.data, net.cell_class
        return Size(stored_bytes(*arrays), net.n_planes, net.n_cells, net.n_links, net.depth)

    def network(self) -> Network:
        return self.source

    def teacher(self) -> "Teacher":
        from voronet.minimize.model_teachers import network_teacher

        return network_teacher(self.source, self.engine)

    def to_onnx(self, dtype: np.dtype, options: "OnnxOptions") -> "onnx.ModelProto":
        from voronet.export.onnx.file import network_to_onnx

        return network_to_onnx(self.source, dtype, self.summary(), options)

    def to_c(self, dtype: np.dtype, prefix: str) -> "Header":
        from voronet.export.c import network_header

        return network_header(self.source, dtype, prefix, self.summary())
