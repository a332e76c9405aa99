"""The thing under test: how to run it, what it claims, and what it stores."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from voronet.compiler import load
from voronet.core import validation
from voronet.core.embedding import Embedding
from voronet.core.network import Network
from voronet.core.precision import CONDENSED_DIMENSIONS, NO_CLASS
from voronet.core.summary import Summary
from voronet.export.onnx import names
from voronet.model import Model
from voronet.rules import Source
from voronet.search.costs import INDEXED_ROWS

GARBLED = -2  # an ONNX file's two outputs disagree, or name no class of the model


@dataclass(frozen=True)
class Artefact:
    run: Callable[[np.ndarray], np.ndarray]  # rows of `summary.dtype` -> class indices
    summary: Summary
    classes: np.ndarray
    feature_names: validation.Names
    stored: Source | None  # None for the ONNX forms whose tables are not read back
    is_network: bool
    altered: bool = False  # whether it is an ONNX file that fails its checksum

    @property
    def n_features(self) -> int:
        return self.summary.features

    @property
    def cost(self) -> float:
        """Roughly, the multiplications that one row takes."""
        size = self.summary
        if self.is_network:
            return size.planes * (size.features + 8) + 8 * size.links + 1
        points = size.relevant_points or 1
        has_grid = size.features <= CONDENSED_DIMENSIONS
        return min(points, 10_000) if has_grid else points * size.features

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
            return _from_onnx(Path(artefact).read_bytes(), os.fspath(artefact))
        return _from_model(load(artefact))
    import onnx

    if not isinstance(artefact, onnx.ModelProto):
        kind = type(artefact).__name__
        raise ValueError(f"expected a Model, an onnx.ModelProto or a file's path, not a {kind}")
    # A model in memory is meant to be changed; only a file is held to its checksum.
    return replace(_from_onnx(artefact.SerializeToString(), "the ONNX model"), altered=False)


def _for_floats(summary: Summary) -> Summary:
    """A model of int16 rows is probed with floats, which it rounds."""
    return replace(summary, dtype="float32") if summary.dtype == "int16" else summary


def _from_model(model: Model) -> Artefact:
    summary = _for_floats(model.summary())
    is_network = isinstance(model.source, Network)
    embedding = Embedding() if model.codebook is None else model.codebook.embedding

    def run(rows: np.ndarray) -> np.ndarray:
        if (summary.rows or 0) >= INDEXED_ROWS:
            model.prepare()  # or else a short run would never touch the index
        codes = np.full(len(rows), NO_CLASS)
        valid = np.isfinite(embedding.apply(rows)).all(axis=1)
        codes[valid] = np.searchsorted(model.classes, model.predict(rows[valid]))
        return codes

    return Artefact(run, summary, model.classes, model.feature_names, model.source, is_network)


def _from_onnx(content: bytes, name: str) -> Artefact:
    from voronet.export.onnx.reader import OnnxFile

    file = OnnxFile(content, name)
    classes = file.classes

    def run(rows: np.ndarray) -> np.ndarray:
        with file.guarded():
            labels, codes = file.run(file.as_input(rows), names.LABEL, names.CLASS_INDEX)
            known = ((codes >= 0) & (codes < len(classes))).reshape(len(rows))
            codes = np.where(known | (codes == NO_CLASS), codes, GARBLED)
            # Without string labels, `label` repeats the index.
            indices = classes.dtype.kind == "U" and labels.dtype != object
            due = codes if indices else classes[codes.clip(min=0)]
            return np.where(known & (labels != due), GARBLED, codes)

    summary = _for_floats(file.summary())
    book = file.codebook()
    is_network = file.form == "layers"
    return Artefact(run, summary, classes, file.feature_names, book, is_network, file.altered)
