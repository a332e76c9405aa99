"""An input stage as JSON, which saved files and the metadata of ONNX files both hold."""

from typing import Any

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.inputs import Categorical, InputStage, Normalisation, Numeric
from voronet.io.vnet.migrations import Header

_MAP = ("shift", "matrix", "offset")


def encode_stage(stage: InputStage) -> Header:
    return {
        "n_columns": stage.n_columns,
        "names": stage.names,
        "marks": stage.marks,
        "parts": [_encode_part(part) for part in stage.parts],
        "normalisations": [_encode_normalisation(step) for step in stage.normalisations],
    }


def decode_stage(stated: Header) -> InputStage:
    return InputStage(
        [_decode_part(part) for part in stated["parts"]],
        int(stated["n_columns"]),
        stated["names"],
        stated["marks"],
        [_decode_normalisation(step) for step in stated["normalisations"]],
    )


def _encode_part(part: Numeric | Categorical) -> Header:
    if isinstance(part, Numeric):
        return {"column": part.column, "fill": part.fill, "replaced": part.replaced}
    return {
        "column": part.column,
        "categories": part.categories,
        "slots": part.slots.tolist(),
        "values": [None if np.isnan(value) else value for value in part.values.tolist()],
        "width": part.width,
    }


def _decode_part(stated: Header) -> Numeric | Categorical:
    column = stated["column"]
    if "categories" not in stated:
        return Numeric(column, stated["fill"], stated["replaced"])
    values = np.array(stated["values"], float)
    return Categorical(column, stated["categories"], stated["slots"], values, stated["width"])


def _encode_normalisation(step: Normalisation) -> Header:
    parts = {name: getattr(step.embedding, name) for name in _MAP}
    affine = {name: part.tolist() for name, part in parts.items() if part is not None}
    return {"map": affine, "norm": step.norm, "start": step.start, "stop": step.stop}


def _decode_normalisation(stated: Header) -> Normalisation:
    affine: dict[str, Any] = {name: np.array(part, float) for name, part in stated["map"].items()}
    return Normalisation(Embedding(**affine), stated["norm"], stated["start"], stated["stop"])
