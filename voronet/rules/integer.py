"""The rule of low-bit prototypes in integer arithmetic."""

from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.footprint import Footprint
from voronet.core.integer_codebook import INT16, IntegerCodebook
from voronet.core.network import Network
from voronet.core.provenance import Keeps, Provenance
from voronet.core.summary import Size
from voronet.rules.rule import Rule

if TYPE_CHECKING:
    import onnx

    from voronet.export.c import Header
    from voronet.export.onnx.options import OnnxOptions
    from voronet.minimize.teacher import Teacher


class IntegerRule(Rule):
    description = "an integer model"
    input_types = (INT16, *Rule.input_types)
    source: IntegerCodebook

    def __init__(self, book: IntegerCodebook, provenance: Provenance | None = None) -> None:
        from voronet.integer.engine import IntegerEngine

        super().__init__(book, provenance or Provenance(Keeps.ARITHMETIC), IntegerEngine(book))
        self._network: Network | None = None

    def size(self) -> Size:
        book = self.source
        flash = Footprint.of(book, takes_floats=book.rounding is not None).flash_bytes
        n, axes = book.prototypes.shape
        if (net := self._network) is not None:
            return Size(flash, net.n_planes, net.n_cells, net.n_links, net.depth, points=n)
        from voronet.builder import size_bound

        bounds = size_bound(book.counts, axes + 1)
        return Size(flash, *bounds, depth=2, network_built=False, points=n)

    def predict_proba(self, X: Any, n_jobs: int | None) -> np.ndarray:
        return self.source.probabilities(self.source.class_scores(self._inputs(X)))

    def class_distances(self, X: Any, n_jobs: int | None) -> np.ndarray:
        return self.source.class_distances(self._inputs(X))

    def _inputs(self, X: Any) -> np.ndarray:
        book = self.source
        return book.as_input(validation.as_rows(X, book.feature_names, book.n_features))

    def _lacks(self, what: str) -> ValueError:
        return ValueError(
            "an integer model lists no neighbours and rejects no outliers; for those, "
            "use prototypes from voronet.LVQ"
        )

    def network(self) -> Network:
        if self._network is None:
            from voronet.builder import build_network

            self._network = build_network(_without_ties(self.source))
        return self._network

    def teacher(self) -> "Teacher":
        from voronet.minimize.teacher import Teacher

        book = self.source
        return Teacher(self.engine.classify, book.classes, book.n_features, book.feature_names)

    def to_onnx(self, dtype: np.dtype, options: "OnnxOptions") -> "onnx.ModelProto":
        from voronet.export.onnx.integer import integer_to_onnx

        return integer_to_onnx(self.source, dtype, self.summary(), options)

    def to_c(self, dtype: np.dtype, prefix: str) -> "Header":
        from voronet.export.c.integer import integer_header

        return integer_header(self.source, dtype, prefix, self.summary())


def _without_ties(book: IntegerCodebook) -> Codebook:
    """The ordinary codebook that gives each int16 row the same class, with no row on a boundary.

    Squared distances from whole-number rows differ by multiples of ``4 * half_step``. One more
    coordinate adds less than that to each, and more for a later class, which settles every tie.
    """
    steps = {
        "rounds floats": book.rounding,
        "clips its features": book.clipping,
        "drops the low bits of its coordinates": book.shift,
    }
    if bends := [name for name, step in steps.items() if step]:
        raise ValueError(
            f"this integer model {' and '.join(bends)}, so no threshold network of its size is "
            "exact on its input. model.minimize(X, y) trains a network on its answers, and "
            "voronet.Model(model.source.over_coordinates()).network is exact on its coordinates"
        )
    ordinary = book.over_coordinates()
    weights = book.projection.weights if book.projection else np.eye(book.n_features)
    offset = book.projection.offset if book.projection else np.zeros(book.n_features)
    heights = np.sqrt(2 * book.half_step * book.codes / len(book.classes))
    return Codebook(
        np.c_[ordinary.points, heights],
        ordinary.labels,
        matrix=np.c_[weights.T, np.zeros(book.n_features)],
        offset=np.r_[offset, 0],
        mapped=True,
        classes=book.classes,
        feature_names=book.feature_names,
    )
