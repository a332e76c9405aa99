"""Chooses an ONNX form, and wraps it in the input, outputs and metadata that all forms share."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import onnx
from onnx import helper

from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.summary import Summary
from voronet.export.onnx import checksum, layers, lookup
from voronet.export.onnx.embedding import embed, embed_input
from voronet.export.onnx.graph import IR_VERSION, OPSET, Graph, typed
from voronet.export.onnx.scores import Scores
from voronet.io import atomic
from voronet.support.parameters import require_choice

FORMS = ("auto", "layers", "scores", "grid")
_FEWEST_FOR_GRID = 200  # sites; scoring fewer is as fast, and the file smaller


def choose_form(form: str, book: Codebook | None) -> str:
    """Check `form`, and turn "auto" into the fastest."""
    require_choice("form", form, FORMS)
    if book is None:
        if form not in ("auto", "layers"):
            raise ValueError(f"form {form!r} needs base points; a network exports as 'layers'")
        return "layers"
    n, d = book.sites.shape
    if form == "grid" and d > lookup.MOST_DIMENSIONS:
        raise ValueError(
            f"form 'grid' takes up to {lookup.MOST_DIMENSIONS} dimensions, not {d}; use 'auto'"
        )
    if form == "auto":
        return "grid" if d <= lookup.MOST_DIMENSIONS and n >= _FEWEST_FOR_GRID else "scores"
    return form


def assemble(
    book: Codebook | None,
    network: Network | None,
    form: str,
    dtype: np.dtype,
    summary: Summary,
    string_labels: bool = True,
) -> onnx.ModelProto:
    """The ONNX model of `network` in the layers form, or of `book` in another."""
    g, source = Graph(), book or network
    assert source is not None
    if network is not None:
        work, step = partial(_run_network, g, book, network), layers.chunk_rows(network)
    else:
        assert book is not None
        search = lookup.Lookup(g, book) if form == "grid" else Scores(g, book)
        work, step = partial(_run_search, g, book, search, dtype), search.chunk_rows()
    step = max(1, min(step, (1 << 19) // source.n_features))
    chunked = partial(g.in_chunks, "X", step, work, np.int64)
    empty = g.Equal(g.Size("X"), np.int64(0))
    codes = g.branch(empty, lambda: g.Identity(np.empty(0, dtype=np.int64)), chunked)
    labels = _label_table(source.classes)
    g.Identity(codes, output="class_index")
    table = labels
    if labels.dtype == object and not string_labels:
        table = _label_table(np.arange(len(source.classes)))
    g.GatherElements(g.constant(table, "labels"), codes, output="label")  # -1 takes the last

    inputs = [typed("X", dtype, ["N", source.n_features])]
    outputs = [typed("label", table.dtype, ["N"]), typed("class_index", np.int64, ["N"])]
    proto = helper.make_model(
        helper.make_graph(g.nodes, f"voronet_{form}", inputs, outputs),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="voronet",
    )
    while g.initializers:  # one at a time, so that a large model is not held twice
        proto.graph.initializer.append(g.initializers.pop(0))
    summary = replace(summary, dtype=dtype.name)
    plain = source.classes.dtype.kind in "biuf"
    metadata = {
        "classes": json.dumps((source.classes if plain else labels[:-1]).tolist()),
        "feature_names": json.dumps(source.feature_names),
        "guarantee": summary.guarantee,
        "form": form,
        "summary": json.dumps(summary.as_dict()),
    }
    helper.set_model_props(proto, metadata)
    return proto


def write(proto: onnx.ModelProto, path: atomic.FilePath) -> None:
    content = proto.SerializeToString()
    with atomic.writing(path) as temporary, temporary.open("wb") as file:
        file.writelines([content, checksum.ending(content)])


def _run_search(
    g: Graph, book: Codebook, search: Scores | lookup.Lookup, dtype: np.dtype, rows: str
) -> str:
    return search.classify(*embed_input(g, book, rows, dtype))


def _run_network(g: Graph, book: Codebook | None, network: Network, rows: str) -> str:
    rows = g.cast(rows, np.float64)
    valid = g.is_finite(embed(g, book, rows) if book and book.metric == "cosine" else rows)
    return g.Where(valid, layers.classify(g, network, rows), np.int64(-1))


def _label_table(classes: np.ndarray) -> np.ndarray:
    """The labels in a type that ONNX has, then the label of a row that gets no class."""
    if classes.dtype.kind in "biu" and int(classes[-1]) < 2**63:
        return np.append(classes.astype(np.int64), np.iinfo(np.int64).min)
    if classes.dtype.kind == "f":
        return np.append(classes.astype(np.float64), np.nan)
    return np.array([*classes.astype(str).tolist(), ""], dtype=object)
