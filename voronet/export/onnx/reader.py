"""Opens an ONNX file that voronet wrote: its metadata, its base points, and a session to run it.

Only `OnnxFile.codebook` and the functions for graphs load the onnx package.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import onnxruntime

from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.integer_codebook import INT16, WHOLE_NUMBERS
from voronet.core.labels import with_label
from voronet.core.summary import Summary
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.core.vote import Calibration, Vote
from voronet.export.onnx import checksum, metadata, names
from voronet.io.atomic import FilePath
from voronet.io.vnet.inputs import decode_stage
from voronet.io.vnet.migrations import version_1_estimate

if TYPE_CHECKING:
    import onnx


class OnnxFile:
    """A serialised ONNX model in onnxruntime, with voronet's metadata. `name` is for messages."""

    def __init__(self, content: bytes, name: FilePath) -> None:
        self._content = content
        self._name = name
        self.altered = checksum.is_altered(content)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        with self.guarded():
            self._session = onnxruntime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=0
            )
            self.outputs = [output.name for output in self._session.get_outputs()]
            self.metadata = metadata.read(self._session.get_modelmeta().custom_metadata_map)
            self.form = self.metadata[names.FORM]
            self._summary = _read_summary(json.loads(self.metadata[names.SUMMARY]))
            self.vote = _read_vote(self._summary, self.metadata.get(names.CALIBRATION))
            self.classes = validation.as_labels(json.loads(self.metadata[names.CLASSES]))
            self.n_features = self._summary.features
            features = json.loads(self.metadata[names.FEATURE_NAMES])
            self.feature_names = validation.as_names(features, self.n_features)
            stage = self.metadata.get(names.INPUTS)
            self.inputs = None if stage is None else decode_stage(json.loads(stage))
            self.dtype = validation.as_dtype(self._summary.dtype, (FLOAT32, FLOAT64, INT16))

    @classmethod
    def open(cls, path: FilePath) -> Self:
        return cls(Path(path).read_bytes(), path)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report whatever goes wrong with the model's content as damage."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            problem = "damaged, or not an ONNX file that voronet wrote"
            raise ValueError(f"{self._name}: {problem}") from error

    @property
    def answers(self) -> np.ndarray:
        """As `Codebook.answers`."""
        if self.vote.max_distance is None:
            return self.classes
        return with_label(self.classes, self.vote.outlier_label)

    def summary(self) -> Summary:
        return self._summary

    def as_input(self, rows: np.ndarray) -> np.ndarray:
        """Finite float rows in the file's input type, rounded as `Model.predict` rounds them."""
        if self.dtype == INT16:
            return WHOLE_NUMBERS.apply(rows)
        with np.errstate(over="ignore"):
            return rows.astype(self.dtype, copy=False)

    def run(self, rows: np.ndarray, *outputs: str) -> list[np.ndarray]:
        """`outputs` for rows of the input's type or, with `inputs`, for any raw table."""
        if self.inputs is None:
            return self._session.run(outputs, {names.INPUT: rows})
        return self._run_cells(self.inputs.cells(rows), *outputs)

    def _run_cells(self, cells: np.ndarray, *outputs: str) -> list[np.ndarray]:
        """As `run`, for what `InputStage.cells` gives."""
        assert self.inputs is not None
        numbers = self.as_input(cells)
        if not self.inputs.vocabularies:
            return self._session.run(outputs, {names.INPUT: numbers})
        columns = list(numbers.T[:, :, None])
        for column, categories in self.inputs.vocabularies.items():
            unknown = max((*categories, *self.inputs.marks), key=len) + "?"
            texts = np.array([*categories, "", unknown], dtype=object)  # an unknown one is -1
            columns[column] = texts[np.nan_to_num(cells[:, [column]], nan=-2).astype(np.intp)]
        given = (each.name for each in self._session.get_inputs())
        return self._session.run(outputs, dict(zip(given, columns, strict=True)))

    def codebook(self) -> Codebook | None:
        """The base points and their map; None for the forms whose tables are not read back."""
        import onnx

        if self.form in ("layers", "integer"):
            return None
        with self.guarded():
            graph = onnx.load_model_from_string(self._content).graph
            return _read_codebook(graph, self.classes, str(self._summary.metric), self.vote)


def stored_tensors(graph: "onnx.GraphProto") -> dict[str, "onnx.TensorProto"]:
    """The tensors of a graph and its subgraphs by name, whether initializers or constants."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    constants = (node for node in _nodes(graph) if node.op_type == "Constant")
    return tensors | {node.output[0]: node.attribute[0].t for node in constants}


def _nodes(graph: "onnx.GraphProto", *, into_loops: bool = True) -> Iterator["onnx.NodeProto"]:
    for node in graph.node:
        yield node
        if into_loops or node.op_type != "Loop":
            for attribute in node.attribute:
                yield from _nodes(attribute.g, into_loops=into_loops)


def _read_summary(stated: dict[str, Any]) -> Summary:
    if stated["accuracy"] is not None and "judged_rows" not in stated:
        estimate = version_1_estimate(stated["accuracy"], stated["judged_on"])
        stated["judged_rows"] = estimate and estimate["n_rows"]
    return Summary.from_dict(stated)


def _read_vote(summary: Summary, stated: str | None) -> Vote:
    calibration = Calibration(**json.loads(stated)) if stated else None
    outliers = summary.max_distance, summary.outlier_label
    return Vote(summary.n_neighbors, summary.weights, *outliers, calibration)


def _read_codebook(
    graph: "onnx.GraphProto", classes: np.ndarray, metric: str, vote: Vote
) -> Codebook:
    from onnx.numpy_helper import to_array

    tensors = stored_tensors(graph)
    points = to_array(tensors[names.POINTS])
    groups = to_array(tensors[names.GROUP_CLASS]).astype(np.int64)
    size = len(points) // len(groups)
    labels = classes[np.repeat(groups, size)]
    real: slice | np.ndarray = slice(None)
    if names.GROUP_FILL in tensors:
        real = (np.arange(size) < to_array(tensors[names.GROUP_FILL])).ravel()
    table_rows = to_array(tensors[names.TABLE_ROWS])[real] if names.TABLE_ROWS in tensors else None
    present = tensors.keys() & {names.MINUS_SHIFT, names.MATRIX, names.OFFSET}
    parts = {name: to_array(tensors[name]) for name in present}
    if names.MATRIX in parts and _is_halved(graph):
        parts[names.MATRIX] = 2 * parts[names.MATRIX]
    # Rows are mapped inside the loop over chunks. Outside it, only points that need it are.
    maps_points = any(present & set(node.input) for node in _nodes(graph, into_loops=False))
    return Codebook(
        points[real],
        labels[real],
        shift=-parts[names.MINUS_SHIFT] if names.MINUS_SHIFT in parts else None,
        matrix=parts.get(names.MATRIX),
        offset=parts.get(names.OFFSET),
        mapped=bool(present) and not maps_points,
        metric=metric,
        classes=classes,
        vote=vote,
        table_rows=table_rows,
    )


def _is_halved(graph: "onnx.GraphProto") -> bool:
    """Whether `Graph.scaled` has halved the matrix, and added the rows to themselves."""
    product = next(node for node in _nodes(graph) if names.MATRIX in node.input)
    before = next((node for node in _nodes(graph) if product.input[0] in node.output), None)
    return before is not None and before.op_type == "Add" and len(set(before.input)) == 1
