"""The thing under test: how to run it, what it claims, and what it stores."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voronet.compiler import load
from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.integer_codebook import INT16, WHOLE_NUMBERS, IntegerCodebook
from voronet.core.labels import as_plain
from voronet.core.network import Network
from voronet.core.precision import CONDENSED_DIMENSIONS, NO_CLASS, OUTLIER
from voronet.core.summary import Summary
from voronet.explanation.rows import answer_codes
from voronet.export.onnx import names
from voronet.model import Model
from voronet.search.costs import INDEXED_ROWS
from voronet.verification.columns import NumberColumns, columns_of

GARBLED = -3  # a file's label and class index disagree, or name no class of the model

Stored = Codebook | Network | IntegerCodebook
Run = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Artefact:
    run: Run  # a table -> indices into `labels`
    summary: Summary
    classes: np.ndarray
    feature_names: validation.Names
    stored: Stored | None  # behind any input stage; None for files whose tables are not read back
    is_network: bool
    columns: NumberColumns
    altered: bool = False  # whether it is an ONNX file that fails its checksum
    outputs: Mapping[str, Run] = field(default_factory=dict)  # an ONNX file's, by name

    @property
    def n_features(self) -> int:
        return self.summary.features

    @property
    def dtype(self) -> np.dtype:
        """The type of the inputs. A model of integer rows is given floats, which are rounded."""
        return np.result_type(self.summary.dtype, np.float32)

    @property
    def labels(self) -> list[Any]:
        """The classes and then the outliers' label, unless there is none or it is one of them."""
        classes = self.classes.tolist()
        label = self.summary.outlier_label
        return classes if label is None or label in classes else [*classes, label]

    @property
    def outlier_code(self) -> int:
        return _outlier_code(self.summary, self.classes)

    @property
    def cost(self) -> float:
        """Roughly, the multiplications that one row takes."""
        size = self.summary
        width = self.columns.stage.width if self.columns.stage else size.features
        if self.is_network:
            return size.planes * (width + 8) + 8 * size.links + 1
        points = size.relevant_points or 1
        has_grid = width <= CONDENSED_DIMENSIONS and size.n_neighbors == 1
        return min(points, 10_000) if has_grid else points * width

    def as_input(self, cells: np.ndarray) -> np.ndarray:
        """`cells` as the artefact sees them."""
        if self.summary.dtype == "uint8":
            cells = _as_bytes(cells)
        with np.errstate(over="ignore"):
            return cells.astype(self.dtype, copy=False)

    def answer(self, cells: np.ndarray) -> np.ndarray:
        return self.run(self.columns.table(cells))


def open_artefact(artefact: Any) -> Artefact:
    """Take a `Model`, an `onnx.ModelProto` or the path of a model file."""
    if isinstance(artefact, Artefact):  # the command opens it first, for its column names
        return artefact
    if isinstance(artefact, Model):
        return _from_model(artefact)
    if isinstance(artefact, str | os.PathLike):
        if opener := _OPENERS.get(Path(artefact).suffix.lower()):
            return opener(Path(artefact).read_bytes(), os.fspath(artefact))
        return _from_model(load(artefact))
    import onnx

    if not isinstance(artefact, onnx.ModelProto):
        kind = type(artefact).__name__
        raise ValueError(f"expected a Model, an onnx.ModelProto or a file's path, not a {kind}")
    # A model in memory is meant to be changed; only a file is held to its checksum.
    return replace(_from_onnx(artefact.SerializeToString(), "the ONNX model"), altered=False)


def _outlier_code(summary: Summary, classes: np.ndarray) -> int:
    return int(answer_codes(np.array([summary.outlier_label]), classes)[0])


def _from_model(model: Model) -> Artefact:
    summary = model.summary()
    stage = model.inputs
    stored: Any = model.inner.source
    columns = columns_of(stage)

    def run(table: np.ndarray) -> np.ndarray:
        if (summary.rows or 0) >= INDEXED_ROWS:
            model.prepare()  # or else a short run would never touch the index
        rows = stage.transform(table) if stage else table
        if isinstance(stored, Codebook):
            rows = stored.embedding.apply(rows)
        valid = np.isfinite(rows).all(axis=1)
        codes = np.full(len(table), NO_CLASS)
        codes[valid] = answer_codes(model.predict(table[valid]), model.classes)
        return codes

    is_network = isinstance(stored, Network)
    return Artefact(run, summary, model.classes, model.feature_names, stored, is_network, columns)


def _from_onnx(content: bytes, name: str) -> Artefact:
    from voronet.export.onnx.reader import OnnxFile

    file = OnnxFile(content, name)
    classes, summary = file.classes, file.summary()
    answers = file.answers

    def outputs(table: np.ndarray, *wanted: str) -> list[np.ndarray]:
        with file.guarded():
            return file.run(table if file.inputs else file.as_input(table), *wanted)

    def run(table: np.ndarray) -> np.ndarray:
        labels, indices = outputs(table, names.LABEL, names.CLASS_INDEX)
        with file.guarded():
            codes = _as_codes(indices.reshape(len(table)), summary, classes)
            known = codes >= 0
            # Without string labels, `label` repeats the index.
            if labels.dtype != object and answers.dtype.kind not in "biuf":
                return np.where(known & (labels != indices), GARBLED, codes)
            return np.where(known & ~_match(labels, answers, codes.clip(min=0)), GARBLED, codes)

    def output(wanted: str) -> Run:
        return lambda table: outputs(table, wanted)[0]

    return Artefact(
        run,
        summary,
        classes,
        file.feature_names,
        stored=file.codebook(),
        is_network=file.form == "layers",
        columns=columns_of(file.inputs),
        altered=file.altered,
        outputs={name: output(name) for name in file.outputs},
    )


def _from_header(content: bytes, name: str) -> Artefact:
    from voronet.export.c.runner import HeaderFile

    file = HeaderFile(content, name)
    summary = replace(file.summary(), dtype=file.dtype.name)
    conversion = {INT16: WHOLE_NUMBERS.apply, np.dtype(np.uint8): _as_bytes}.get(file.dtype)

    @cache
    def mislabelled() -> np.ndarray:
        pairs = zip(file.labels(), file.answers.tolist(), strict=True)
        return np.flatnonzero([not _spells(text, label) for text, label in pairs])

    def run(table: np.ndarray) -> np.ndarray:
        codes = _as_codes(
            file.run(conversion(table) if conversion else table), summary, file.classes
        )
        return np.where(np.isin(codes, mislabelled()), GARBLED, codes)

    is_network = summary.relevant_points is None
    columns = columns_of(file.inputs)
    return Artefact(run, summary, file.classes, file.feature_names, None, is_network, columns)


_OPENERS = {".onnx": _from_onnx, ".h": _from_header}


def _as_bytes(rows: np.ndarray) -> np.ndarray:
    return np.rint(rows).clip(0, 255).astype(np.uint8)


def _spells(text: str, label: Any) -> bool:
    """Whether C's text, or its printed integer, is the label."""
    if isinstance(label, float):
        return text in (str(label), str(np.float32(label)), str(np.float16(label)))
    return text == str(label) or (isinstance(label, bool) and text == str(int(label)))


def _as_codes(indices: np.ndarray, summary: Summary, classes: np.ndarray) -> np.ndarray:
    """A file's class indices as indices into the artefact's `labels`."""
    codes = np.where((indices >= NO_CLASS) & (indices < len(classes)), indices, GARBLED)
    if summary.max_distance is not None:
        codes[indices == OUTLIER] = _outlier_code(summary, classes)
    return codes


def _match(labels: np.ndarray, answers: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Whether the output `labels` are the `answers` with these codes."""
    if labels.dtype == object:
        answers = np.array([str(as_plain(label)) for label in answers.tolist()], object)
    due = answers[codes]
    return (labels == due) | (labels != labels) & (due != due)
