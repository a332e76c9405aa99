"""Chooses an ONNX form, and wraps it in the input, outputs and metadata that all forms share."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.labels import as_plain
from voronet.core.network import Network
from voronet.core.precision import OUTLIER
from voronet.core.summary import Summary
from voronet.export.onnx import checksum, costs, grid, layers, metadata, names, outputs
from voronet.export.onnx.graph import Graph, Rows, Table, typed
from voronet.export.onnx.opsets import set_opset
from voronet.export.onnx.options import OnnxOptions
from voronet.export.onnx.scores import Scores
from voronet.io import atomic
from voronet.search.base_points import without_spare_copies

_NO_EMBEDDING = Embedding()


def codebook_to_onnx(
    book: Codebook, dtype: np.dtype, summary: Summary, options: OnnxOptions
) -> onnx.ModelProto:
    """The scores or grid form of `book`, for rows of `dtype`."""
    outputs.require_available(book, options.outputs)
    form = _choose_form(book, options)
    if names.CLASS_DISTANCES not in options.outputs:
        kept = without_spare_copies(book.points, book.codes, book.vote.n_neighbors)
        book = book if kept is None else book.select(kept, book.codes[kept])
    g = Graph("v")
    rows = Rows(names.INPUT, dtype)
    extra: dict[str, Table] = {}
    if len(options.outputs):
        extra = outputs.answer(Scores(g, book, options.outputs), rows, options.outputs)
        codes = extra.pop(names.CLASS_INDEX).name
    else:
        codes = (grid.GridLookup if form == "grid" else Scores)(g, book).classify(rows)
    return wrap(g, codes, book, form, replace(summary, dtype=dtype.name), options, extra)


def network_to_onnx(
    network: Network,
    dtype: np.dtype,
    summary: Summary,
    options: OnnxOptions,
    embedding: Embedding = _NO_EMBEDDING,
) -> onnx.ModelProto:
    """The layers form. `embedding`, of the network's codebook, tells which rows have no class."""
    options.require_labels_only("a threshold network", "export base points, in another form")
    if options.form not in ("auto", "layers"):
        raise ValueError(f"form {options.form!r} needs base points; a network exports as 'layers'")
    g = Graph("v")
    codes = layers.classify(g, network, embedding, Rows(names.INPUT, dtype))
    return wrap(g, codes, network, "layers", replace(summary, dtype=dtype.name), options)


def write(proto: onnx.ModelProto, path: atomic.FilePath) -> None:
    content = proto.SerializeToString()
    with atomic.writing(path) as temporary, temporary.open("wb") as file:
        file.writelines([content, checksum.ending(content)])


def _choose_form(book: Codebook, options: OnnxOptions) -> str:
    obstacle = grid.obstacle(book, options.outputs)
    if options.form == "layers":
        raise ValueError("form 'layers' needs the codebook's network")
    if options.form == "grid" and obstacle:
        raise ValueError(f"form 'grid' {obstacle}; use 'auto'")
    if options.form != "auto":
        return options.form
    return "scores" if obstacle or len(book.points) < costs.FEWEST_POINTS_FOR_GRID else "grid"


def wrap(
    classifier: Graph,
    codes: str,
    source: Codebook | Network | IntegerCodebook,
    form: str,
    summary: Summary,
    options: OnnxOptions,
    extra: Mapping[str, Table] | None = None,
) -> onnx.ModelProto:
    """The model that runs `classifier`, which gives `codes` and `extra`, if there are rows."""
    extra = extra or {}
    tables = [Table(codes, np.int64), *extra.values()]
    labels = _label_table(source, options.string_labels)
    g = Graph("u")
    # onnxruntime holds a branch's tensors twice, so large ones stand outside it. The condition
    # reads their sizes, since `onnx.compose` cuts away what only a branch reads.
    size = g.Size(names.INPUT)
    if large := g.take_large_constants(classifier):
        size = g.Min(size, *map(g.Size, large))
    has_rows = g.Greater(size, np.int64(0))

    def empty(table: Table) -> Table:
        nothing = np.empty([size or 0 for size in (0, *table.shape)], table.dtype)
        return table._replace(name=g.Constant(value=numpy_helper.from_array(nothing)))

    chosen = g.branch(has_rows, lambda: tables, lambda: list(map(empty, tables)))
    g.GatherElements(g.constant(labels, "labels"), chosen[0], output=names.LABEL)
    results = [typed(names.LABEL, labels.dtype, ["N"])]
    for name, value, table in zip([names.CLASS_INDEX, *extra], chosen, tables, strict=True):
        results.append(typed(g.Identity(value, output=name), table.dtype, ["N", *table.shape]))

    inputs = [typed(names.INPUT, summary.dtype, ["N", source.n_features])]
    graph = helper.make_graph([], f"voronet_{form}", inputs, results)
    proto = helper.make_model(graph, producer_name="voronet")
    g.move_into(proto.graph)
    (choice,) = (node for node in proto.graph.node if node.op_type == "If")
    classifier.move_into(helper.get_node_attr_value(choice, "then_branch"))
    set_opset(proto, options.opset)
    values = {
        names.CLASSES: json.dumps(_plain_labels(source.classes)),
        names.FEATURE_NAMES: json.dumps(source.feature_names),
        names.GUARANTEE: summary.guarantee,
        names.FORM: form,
        names.SUMMARY: json.dumps(summary.as_dict()),
    }
    if isinstance(source, Codebook) and source.vote.calibration:
        values[names.CALIBRATION] = json.dumps(asdict(source.vote.calibration))
    metadata.update(proto, values)
    return proto


def _plain_labels(classes: np.ndarray) -> list[str | int | float]:
    """The labels as numbers or text."""
    values = classes if classes.dtype.kind in "biufSO" else classes.astype(str)
    return [as_plain(label) for label in values.tolist()]


def _label_table(source: Codebook | Network | IntegerCodebook, string_labels: bool) -> np.ndarray:
    """The labels in a type that ONNX has. Indices -2 and -1 find an outlier's and no class's."""
    labels = source.answers if isinstance(source, Codebook) else source.classes
    if labels.dtype.kind not in "biuf" and not string_labels:
        n_classes = len(source.classes)
        labels = np.append(np.arange(n_classes), np.full(len(labels) - n_classes, OUTLIER))
    if labels.dtype.kind in "biu" and int(labels.max()) < 2**63:
        return np.append(labels.astype(np.int64), np.iinfo(np.int64).min)
    if labels.dtype.kind == "u":
        return np.append(labels, np.uint64(2**64 - 1))
    if labels.dtype.kind == "f":
        return np.append(labels.astype(np.float64), np.nan)
    return np.array([*map(str, _plain_labels(labels)), ""], dtype=object)
