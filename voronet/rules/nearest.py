"""The rule of labelled base points."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import stored_bytes
from voronet.core.provenance import Keeps, Provenance
from voronet.core.summary import Size
from voronet.core.vote import Vote
from voronet.outliers import with_outliers
from voronet.rules.rule import Rule
from voronet.search import Outputs, Plan, Searcher

if TYPE_CHECKING:
    import onnx

    from voronet.export.c import Header
    from voronet.export.onnx.options import OnnxOptions
    from voronet.minimize.teacher import Teacher


class NearestRule(Rule):
    """`plan` is a search index made for these points; `table` has rows to tune a new one for."""

    source: Codebook
    c_only_types = (np.dtype(np.uint8),)

    def __init__(
        self,
        book: Codebook,
        provenance: Provenance | None = None,
        plan: Plan | None = None,
        table: np.ndarray | None = None,
    ) -> None:
        provenance = provenance or Provenance(Keeps.BOUNDARY)
        searcher = Searcher.of(book, plan, table)
        super().__init__(book, provenance, searcher)
        self._outputs = Outputs(book, searcher, self.labeller)
        self.codebook = book
        self._network: Network | None = None

    def size(self) -> Size:
        book = self.source
        size = stored_bytes(book.points, book.codes, book.shift, book.matrix, book.offset)
        if (net := self._network) is not None:
            units = Size(size, net.n_planes, net.n_cells, net.n_links, net.depth)
        else:
            from voronet.builder import has_exact_network, size_bound

            shape = np.bincount(book.codes), book.sites.shape[1], book.vote.n_neighbors
            bounds = size_bound(*shape) if has_exact_network(book) else (0, 0, 0)
            units = Size(size, *bounds, depth=2, network_built=False)
        return units._replace(metric=book.metric, points=len(book.points), vote=book.vote)

    def require_input_type(self, dtype: np.dtype) -> None:
        super().require_input_type(dtype)
        if dtype.itemsize < self.source.dtype.itemsize and not self._fits_float32():
            raise ValueError(
                "dtype float32 cannot tell this model's points apart; export as float64, "
                "or subtract the features' offset before compiling"
            )

    def _fits_float32(self) -> bool:
        """Whether each base point, rounded to float32, gets the label that it gets as it is."""
        points = self.source.decode(np.arange(len(self.source.points)))
        with np.errstate(over="ignore"):
            rounded = points.astype(np.float32)
        if not np.isfinite(rounded).all():
            return False
        moved = (rounded != points).any(axis=1)
        label = self.labeller.label
        if not self.source.vote.is_nearest_label:  # a vote may be close without any rounding
            label = NearestRule(replace(self.source, vote=Vote())).labeller.label
        return np.array_equal(label(rounded[moved]), label(points[moved]))

    def predict_proba(self, X: Any, n_jobs: int | None) -> np.ndarray:
        return self._outputs.probabilities(X, n_jobs)

    def class_distances(self, X: Any, n_jobs: int | None) -> np.ndarray:
        return self._outputs.class_distances(X, n_jobs)

    def kneighbors(
        self, X: Any, k: int | None, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._outputs.neighbours(X, k, n_jobs)

    def with_outliers(
        self, max_distance: float | None, reject_rate: float | None, label: Any, X: Any
    ) -> "NearestRule":
        if X is None and reject_rate is not None and self.provenance.table is None:
            raise ValueError("this model's base points may be prototypes; give known rows as X")
        book = with_outliers(self.source, max_distance, reject_rate, label, X)
        return NearestRule(book, self.provenance)

    def network(self) -> Network:
        if self._network is None:
            from voronet.builder import build_network

            self._network = build_network(self.source)
        return self._network

    def teacher(self) -> "Teacher":
        from voronet.minimize.model_teachers import codebook_teacher

        return codebook_teacher(
            self.source,
            self.engine,
            compiled_rows=self.provenance.rows,
            network=self._network,
            build_network=self.network,
        )

    def to_onnx(self, dtype: np.dtype, options: "OnnxOptions") -> "onnx.ModelProto":
        from voronet.export.onnx.file import codebook_to_onnx, network_to_onnx

        if options.form != "layers":
            return codebook_to_onnx(self.source, dtype, self.summary(), options)
        network = self.network()
        embedding = self.source.embedding
        return network_to_onnx(network, dtype, self.summary(), options, embedding)

    def to_c(self, dtype: np.dtype, prefix: str) -> "Header":
        from voronet.export.c import codebook_header

        return codebook_header(self.source, dtype, prefix, self.summary())
