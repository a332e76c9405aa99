"""Chooses an ONNX form, and wraps it in the input, outputs and metadata that all forms share."""

import json
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper, numpy_helper

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.labels import as_plain
from voronet.core.network import Network
from voronet.core.summary import Summary
from voronet.export.codebooks import require_sum_of_squares
from voronet.export.onnx import checksum, costs, grid, layers, names
from voronet.export.onnx.graph import IR_VERSION, OPSET, Graph, Rows, ints, typed
from voronet.export.onnx.options import OnnxOptions
from voronet.export.onnx.scores import Scores
from voronet.io import atomic

_NO_EMBEDDING = Embedding()


def codebook_to_onnx(
    book: Codebook, dtype: np.dtype, summary: Summary, options: OnnxOptions
) -> onnx.ModelProto:
    """The scores or grid form of `book`, for rows of `dtype`."""
    require_sum_of_squares(book)
    form = _choose_form(options.form, book)
    g = Graph("v")
    search = grid.GridLookup if form == "grid" else Scores
    codes = search(g, book, book.condensed).classify(Rows(names.INPUT, dtype))
    return wrap(g, codes, book, form, replace(summary, dtype=dtype.name), options)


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


def _choose_form(form: str, book: Codebook) -> str:
    n, d = book.sites.shape
    if form == "layers":
        raise ValueError("form 'layers' needs the codebook's network")
    if form == "grid" and d > grid.MOST_DIMENSIONS:
        raise ValueError(
            f"form 'grid' takes up to {grid.MOST_DIMENSIONS} dimensions, not {d}; use 'auto'"
        )
    if form != "auto":
        return form
    return "grid" if d <= grid.MOST_DIMENSIONS and n >= costs.FEWEST_POINTS_FOR_GRID else "scores"


def wrap(
    classifier: Graph,
    codes: str,
    source: Codebook | Network | IntegerCodebook,
    form: str,
    summary: Summary,
    options: OnnxOptions,
) -> onnx.ModelProto:
    """The model that runs `classifier`, which gives `codes`, on a batch that is not empty."""
    labels = _label_table(source.classes)
    if labels.dtype == object and not options.string_labels:
        labels = _label_table(np.arange(len(source.classes)))
    g = Graph("u")
    # onnxruntime holds a branch's tensors twice, so large ones stand outside it. The condition
    # reads their sizes, since `onnx.compose` cuts away what only a branch reads.
    size = g.Size(names.INPUT)
    if large := g.take_large_constants(classifier):
        size = g.Min(size, *map(g.Size, large))
    has_rows = g.Greater(size, np.int64(0))
    chosen = g.branch(
        has_rows, lambda: codes, lambda: g.Constant(value=numpy_helper.from_array(ints()))
    )
    g.Identity(chosen, output=names.CLASS_INDEX)
    g.GatherElements(g.constant(labels, "labels"), chosen, output=names.LABEL)  # -1 takes the last

    inputs = [typed(names.INPUT, summary.dtype, ["N", source.n_features])]
    outputs = [typed(names.LABEL, labels.dtype, ["N"]), typed(names.CLASS_INDEX, np.int64, ["N"])]
    proto = helper.make_model(
        helper.make_graph([], f"voronet_{form}", inputs, outputs),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="voronet",
    )
    g.move_into(proto.graph)
    (choice,) = (node for node in proto.graph.node if node.op_type == "If")
    classifier.move_into(helper.get_node_attr_value(choice, "then_branch"))
    metadata = {
        names.CLASSES: json.dumps(_plain_labels(source.classes)),
        names.FEATURE_NAMES: json.dumps(source.feature_names),
        names.GUARANTEE: summary.guarantee,
        names.FORM: form,
        names.SUMMARY: json.dumps(summary.as_dict()),
    }
    helper.set_model_props(proto, metadata)
    return proto


def _plain_labels(classes: np.ndarray) -> list[str | int | float]:
    """The labels as numbers or text."""
    values = classes if classes.dtype.kind in "biufS" else classes.astype(str)
    return [as_plain(label) for label in values.tolist()]


def _label_table(classes: np.ndarray) -> np.ndarray:
    """The labels in a type that ONNX has, then the label of a row that gets no class."""
    if classes.dtype.kind in "biu" and int(classes[-1]) < 2**63:
        return np.append(classes.astype(np.int64), np.iinfo(np.int64).min)
    if classes.dtype.kind == "u":
        return np.append(classes, np.uint64(2**64 - 1))
    if classes.dtype.kind == "f":
        return np.append(classes.astype(np.float64), np.nan)
    return np.array([*_plain_labels(classes), ""], dtype=object)
