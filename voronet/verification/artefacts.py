"""The thing under test: how to run it, what it claims, and what it stores."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.compiler import load
from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.core.precision import NO_CLASS
from voronet.core.summary import Summary
from voronet.export.onnx import checksum
from voronet.model import Model
from voronet.search.searcher import INDEXED_ROWS

if TYPE_CHECKING:
    import onnx

GARBLED = -2  # an ONNX file's two outputs disagree, or name no class of the model


@dataclass(frozen=True)
class Artefact:
    run: Callable[[np.ndarray], np.ndarray]  # rows of `summary.dtype` -> class indices
    summary: Summary
    classes: np.ndarray
    feature_names: validation.Names
    stored: Codebook | Network | None  # None for the layers form, whose wiring is not read back
    is_network: bool
    altered: bool = False  # whether it is an ONNX file that fails its checksum

    @property
    def n_features(self) -> int:
        return self.summary.features

    @property
    def cost(self) -> float:
        """Roughly, the multiplications that one row takes."""
        s = self.summary
        if self.is_network:
            return s.planes * (s.features + 8) + 8 * s.links + 1
        points = s.relevant_points or 1
        return min(points, 10_000) if s.features <= 3 else points * s.features

    def as_input(self, rows: np.ndarray) -> np.ndarray:
        """`rows` as the artefact sees them."""
        with np.errstate(over="ignore"):
            return rows.astype(self.summary.dtype, copy=False)


def open_artefact(artefact: Any) -> Artefact:
    """Take a `Model`, an `onnx.ModelProto` or the path of a model file."""
    if isinstance(artefact, Artefact):  # the command opens it first, for its column names
        return artefact
    if isinstance(artefact, Model):
        return _from_model(artefact)
    if isinstance(artefact, str | os.PathLike):
        if Path(artefact).suffix.lower() == ".onnx":
            content = Path(artefact).read_bytes()
            opened = _from_onnx(content, os.fspath(artefact))
            return replace(opened, altered=checksum.is_altered(content))
        return _from_model(load(artefact))
    import onnx

    if not isinstance(artefact, onnx.ModelProto):
        kind = type(artefact).__name__
        raise ValueError(f"expected a Model, an onnx.ModelProto or a file's path, not a {kind}")
    return _from_onnx(artefact.SerializeToString(), "the ONNX model")


def _from_model(model: Model) -> Artefact:
    summary = model.summary()
    is_network = model.codebook is None
    embedding = getattr(model.source, "embedding", Embedding())

    def run(rows: np.ndarray) -> np.ndarray:
        if (summary.rows or 0) >= INDEXED_ROWS:
            model.prepare()  # or else a short run would never touch the index
        codes = np.full(len(rows), NO_CLASS)
        valid = np.isfinite(embedding.apply(rows)).all(axis=1)
        codes[valid] = np.searchsorted(model.classes, model.predict(rows[valid]))
        return codes

    return Artefact(run, summary, model.classes, model.feature_names, model.source, is_network)


def _from_onnx(content: bytes, name: str) -> Artefact:
    import onnx

    from voronet.export.onnx.runner import Session

    session = Session(content, name)
    summary, classes, layers = session.summary(), session.classes, session.form == "layers"
    stored = None
    if not layers:
        with session.guarded():
            stored = _read_codebook(onnx.load_model_from_string(content).graph, classes, summary)

    def run(rows: np.ndarray) -> np.ndarray:
        with session.guarded():
            labels, codes = session.run(rows, "label", "class_index")
            known = ((codes >= 0) & (codes < len(classes))).reshape(len(rows))
            codes = np.where(known | (codes == NO_CLASS), codes, GARBLED)
            # Without string labels, `label` repeats the index.
            indices = classes.dtype.kind == "U" and labels.dtype != object
            due = codes if indices else classes[codes.clip(min=0)]
            return np.where(known & (labels != due), GARBLED, codes)

    return Artefact(run, summary, classes, session.feature_names, stored, layers)


def _nodes(graph: "onnx.GraphProto") -> Iterator["onnx.NodeProto"]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


def _read_codebook(graph: "onnx.GraphProto", classes: np.ndarray, summary: Summary) -> Codebook:
    """The base points of the scores and grid forms, which stand in equal groups of one class."""
    from onnx.numpy_helper import to_array

    tensors = {tensor.name: tensor for tensor in graph.initializer}
    makers = {node.output[0]: node for node in _nodes(graph)}
    points, groups = to_array(tensors["points"]), to_array(tensors["group_class"]).astype(np.int64)
    names = tensors.keys() & {"minus_shift", "matrix", "offset"}
    # Rows are mapped inside the loop; only unmapped points are mapped outside it.
    mapped = bool(names) and not any(n in names for node in graph.node for n in node.input)
    parts: dict[str, Any] = {name: to_array(tensors[name]) for name in names}
    if "minus_shift" in parts:
        parts["shift"] = -parts.pop("minus_shift")
    if "matrix" in parts:
        # `Graph.scaled` may halve the factor and add the rows to themselves.
        user = next(node for node in makers.values() if "matrix" in node.input)
        before = makers.get(user.input[0])
        if before is not None and list(before.input) == before.input[:1] * 2:
            parts["matrix"] = 2 * parts["matrix"]
    labels = classes[np.repeat(groups, len(points) // len(groups))]
    return Codebook(
        points, labels, mapped=mapped, metric=str(summary.metric), classes=classes, **parts
    )
