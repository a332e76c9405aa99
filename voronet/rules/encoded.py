"""The rule of raw columns: an input stage, then any other rule."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.inputs import Encoded, InputStage
from voronet.core.network import Network
from voronet.core.summary import Size
from voronet.core.synthetic import category_snap
from voronet.core.validation import FLOAT32, FLOAT64, RowError
from voronet.rules.rule import Rule
from voronet.search import Labeller

if TYPE_CHECKING:
    import onnx

    from voronet.export.c import Header
    from voronet.export.onnx.options import OnnxOptions
    from voronet.minimize.teacher import Teacher


def _in_pieces(stage: InputStage, X: Any, answer: Callable[[np.ndarray], Any]) -> list[Any]:
    """The answers for each piece of a raw table."""
    answers = []
    for first, _, rows in stage.pieces(X):
        try:
            answers.append(answer(rows))
        except RowError as error:
            raise RowError(first + error.row, error.column, error.problem) from None
    return answers


class _EncodingLabeller(Labeller):
    def __init__(self, stage: InputStage, inner: Labeller) -> None:
        self._stage = stage
        self._inner = inner

    def prepare(self, dtype: np.dtype) -> None:
        self._inner.prepare(FLOAT64)

    def label(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        labels = _in_pieces(self._stage, X, lambda rows: self._inner.label(rows, n_jobs))
        return np.concatenate(labels)


class EncodedRule(Rule):
    """The codebook, the network and the teacher are those of `inner`, and take encoded rows."""

    source: Encoded
    inputs: InputStage

    def __init__(self, stage: InputStage, inner: Rule) -> None:
        self.source = Encoded(stage, inner.source)
        self.inputs = stage
        self.inner = inner
        self.codebook = inner.codebook
        self.provenance = inner.provenance
        self.engine = inner.engine
        self.labeller = _EncodingLabeller(stage, inner.labeller)

    def size(self) -> Size:
        from voronet.export.c.inputs import stage_flash_bytes

        size = self.inner.size()
        return size._replace(bytes=size.bytes + stage_flash_bytes(self.inputs, self.source.dtype))

    def require_input_type(self, dtype: np.dtype) -> None:
        if dtype.kind != "f":
            raise ValueError(f"raw columns need NaN, which {dtype} lacks; export as float32")
        self.inner.require_input_type(dtype)
        if dtype == FLOAT32 and not self.inputs.fits_float32:
            raise ValueError("dtype float32 cannot hold this model's categories; export as float64")

    def predict_proba(self, X: Any, n_jobs: int | None) -> np.ndarray:
        found = _in_pieces(self.inputs, X, lambda rows: self.inner.predict_proba(rows, n_jobs))
        return np.concatenate(found)

    def class_distances(self, X: Any, n_jobs: int | None) -> np.ndarray:
        found = _in_pieces(self.inputs, X, lambda rows: self.inner.class_distances(rows, n_jobs))
        return np.concatenate(found)

    def kneighbors(
        self, X: Any, k: int | None, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        found = _in_pieces(self.inputs, X, lambda rows: self.inner.kneighbors(rows, k, n_jobs))
        distances, numbers = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(numbers)

    def with_outliers(
        self, max_distance: float | None, reject_rate: float | None, label: Any, X: Any
    ) -> "EncodedRule":
        rows = None if X is None else self.inputs.transform(X)
        inner = self.inner.with_outliers(max_distance, reject_rate, label, rows)
        return EncodedRule(self.inputs, inner)

    def network(self) -> Network:
        return self.inner.network()

    def teacher(self) -> "Teacher":
        teacher = self.inner.teacher()
        if self.inputs.normalisations:  # a category's features then depend on the whole row
            return teacher
        return replace(teacher, snap=category_snap(self.inputs))

    def to_onnx(self, dtype: np.dtype, options: "OnnxOptions") -> "onnx.ModelProto":
        from voronet.export.onnx.inputs import prepend_stage

        proto = self.inner.to_onnx(dtype, options)
        prepend_stage(proto, self.inputs, replace(self.summary(), dtype=dtype.name))
        return proto

    def to_c(self, dtype: np.dtype, prefix: str) -> "Header":
        from voronet.export.c.inputs import encoded_header

        return encoded_header(self.source, dtype, prefix, self.summary(), self.inner.to_c)
