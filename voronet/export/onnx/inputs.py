"""An input stage as ONNX nodes, before the finished graph of the model that takes its features.

A refused cell becomes a NaN feature, and the model gives that row no class.
"""

import json
from itertools import groupby, pairwise

import numpy as np
import onnx
from onnx import helper

from voronet.core.inputs import Categorical, InputStage, Normalisation, Numeric
from voronet.core.inputs.cells import UNKNOWN, text_values
from voronet.core.inputs.parts import SHORTEST_NORM
from voronet.core.summary import Summary
from voronet.export.onnx import metadata, names
from voronet.export.onnx.graph import Graph, ints, typed
from voronet.io.vnet.inputs import encode_stage
from voronet.support.text import as_identifier, distinct_names

_ML = "ai.onnx.ml"
_ML_OPSET = 2
_AXES_AS_INPUT = 18  # the opset from which ReduceMax takes them so


def prepend_stage(proto: onnx.ModelProto, stage: InputStage, summary: Summary) -> None:
    """Make `proto`, whose input is the stage's features, take raw columns."""
    dtype = np.dtype(summary.dtype)
    graph = proto.graph
    g = Graph("stage/")
    if stage.vocabularies:
        wanted = [_input_name(name, j) for j, name in enumerate(stage.column_names)]
        given = distinct_names(wanted, _tensor_names(graph))
        types = [object if j in stage.vocabularies else dtype for j in range(len(given))]
        inputs = [typed(name, kind, ["N", 1]) for name, kind in zip(given, types, strict=True)]
        cells = g.Concat(
            *(_cells(g, stage, j, name, dtype) for j, name in enumerate(given)), axis=1
        )
        proto.opset_import.append(helper.make_opsetid(_ML, _ML_OPSET))
    else:
        inputs = [typed(names.INPUT, dtype, ["N", stage.n_columns])]
        cells = names.INPUT
    features = _encode(g, stage, cells, dtype)
    if stage.normalisations:
        features = g.cast(features, np.float64)
        for step in stage.normalisations:
            features = _normalise(g, step, features, proto.opset_import[0].version)
        features = g.cast(features, dtype)

    _rename_input(graph, features)
    del graph.input[:]
    graph.input.extend(inputs)
    added = onnx.GraphProto()
    g.move_into(added)
    for place, node in enumerate(added.node):
        graph.node.insert(place, node)
    stated = {
        names.FEATURE_NAMES: stage.names,
        names.SUMMARY: summary.as_dict(),
        names.INPUTS: encode_stage(stage),
    }
    metadata.update(proto, {key: json.dumps(value) for key, value in stated.items()})


def _input_name(name: str, column: int) -> str:
    safe = as_identifier(name) or str(column)
    return f"x{safe}" if safe[0].isdigit() else safe


def _tensor_names(graph: onnx.GraphProto) -> set[str]:
    found = {value.name for value in graph.input} - {names.INPUT}
    for node in graph.node:
        found.update(node.output, *(_tensor_names(attribute.g) for attribute in node.attribute))
    return found


def _rename_input(graph: onnx.GraphProto, new: str) -> None:
    for node in graph.node:
        node.input[:] = [new if name == names.INPUT else name for name in node.input]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename_input(attribute.g, new)


def _cells(g: Graph, stage: InputStage, column: int, given: str, dtype: np.dtype) -> str:
    """One input as `InputStage.pieces` reads it."""
    if column not in stage.vocabularies:
        return given
    known = text_values(stage.vocabularies[column], stage.marks)
    table = {"keys_strings": list(known), "values_floats": list(known.values())}
    return g.cast(g.LabelEncoder(given, domain=_ML, default_float=UNKNOWN, **table), dtype)


def _encode(g: Graph, stage: InputStage, cells: str, dtype: np.dtype) -> str:
    blocks = []
    for _, run in groupby(stage.parts, type):
        parts = list(run)
        if numerics := [part for part in parts if isinstance(part, Numeric)]:
            blocks.append(_numeric(g, numerics, cells, dtype))
        blocks += [_categorical(g, p, cells, dtype) for p in parts if isinstance(p, Categorical)]
    return g.Concat(*blocks, axis=1)


def _numeric(g: Graph, parts: list[Numeric], cells: str, dtype: np.dtype) -> str:
    """Neighbouring parts at once. NaN as a fill, or as a value to replace, changes nothing."""
    numbers = g.Gather(cells, ints(*(part.column for part in parts)), axis=1)
    fills = np.array([part.fill for part in parts], dtype)
    numbers = g.Where(g.Equal(numbers, numbers), numbers, fills)
    for turn in range(max(len(part.replaced) for part in parts)):
        pairs = [p.replaced[turn] if turn < len(p.replaced) else (np.nan, 0) for p in parts]
        old, new = np.array(pairs, dtype).T
        numbers = g.Where(g.Equal(numbers, old), new, numbers)
    return numbers


def _categorical(g: Graph, part: Categorical, cells: str, dtype: np.dtype) -> str:
    entries = _entries(g, part, g.Gather(cells, ints(part.column), axis=1), dtype)
    values = g.Gather(part.values.astype(dtype), entries)
    if part.width == 1:
        return values
    is_set = g.Equal(g.Gather(g.packed(part.slots), entries), g.packed(np.arange(part.width)))
    return g.Where(is_set, values, dtype.type(0))


def _entries(g: Graph, part: Categorical, cells: str, dtype: np.dtype) -> str:
    """What `Categorical.entries` does. Numbers are found by an unrolled binary search."""
    n = len(part.categories)
    if part.is_text:
        places = g.cast(cells, np.int64)
        is_known = g.GreaterOrEqual(cells, dtype.type(0))
    else:
        keys = np.full(1 << n.bit_length(), np.nan, dtype)
        keys[:n] = part.categories
        places = g.Expand(np.int64(0), g.Shape(cells))
        for bit in reversed(range(n.bit_length())):
            further = g.Add(places, np.int64(1 << bit))
            key = g.Gather(keys, further)
            places = g.Where(g.Or(g.Less(key, cells), g.Equal(key, cells)), further, places)
        is_known = g.Equal(g.Gather(keys, places), cells)
    others = g.Where(g.Equal(cells, cells), np.int64(n + 1), np.int64(n))
    return g.Where(is_known, places, others)


def _normalise(g: Graph, step: Normalisation, rows: str, opset: int) -> str:
    """What `Normalisation.apply` does."""
    embedding = step.embedding
    if embedding.shift is not None:
        rows = g.shifted(rows, -embedding.shift)
    if embedding.matrix is not None:
        multiply = g.MatMul if embedding.mixes_features else g.scaled
        rows = multiply(rows, embedding.matrix)
    if embedding.offset is not None:
        rows = g.shifted(rows, embedding.offset)
    edges = 0, step.start, step.stop, np.iinfo(np.int64).max
    before, span, after = (g.Slice(rows, ints(a), ints(b), ints(1)) for a, b in pairwise(edges))
    if step.norm == "l2":
        norms = g.Sqrt(g.ReduceSum(g.Mul(span, span), ints(1)))
    elif step.norm == "l1":
        norms = g.ReduceSum(g.Abs(span), ints(1))
    elif opset >= _AXES_AS_INPUT:
        norms = g.ReduceMax(g.Abs(span), ints(1))
    else:
        norms = g.ReduceMax(g.Abs(span), axes=[1])
    norms = g.Add(norms, g.Sub(norms, norms))  # infinity becomes NaN
    norms = g.Where(g.Less(norms, np.float64(SHORTEST_NORM)), np.float64(1), norms)
    return g.Concat(before, g.Div(span, norms), after, axis=1)
