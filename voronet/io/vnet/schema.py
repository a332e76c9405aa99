"""Every key and array of the newest version, by name.

To change any of them after a release, raise `VERSION` and add a function to `migrations`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.core.provenance import Estimate, Keeps, Provenance
from voronet.core.vote import Calibration, Vote
from voronet.io.vnet import integer
from voronet.io.vnet.inputs import decode_stage, encode_stage
from voronet.io.vnet.migrations import Header, ReadArray
from voronet.search import stored
from voronet.search.indexes import Plan

FORMAT = "voronet"
VERSION = 2

Arrays = dict[str, np.ndarray]


class Saved(NamedTuple):
    source: Encoded | Codebook | Network | IntegerCodebook
    provenance: Provenance
    plan: Plan | None = None


def encode(saved: Saved) -> tuple[Header, Arrays]:
    """A header fit for JSON, and the arrays by name."""
    source = saved.source
    if isinstance(source, Encoded):
        inner, arrays = encode(saved._replace(source=source.inner))
        return inner | {"inputs": encode_stage(source.stage)}, arrays
    if source.classes.dtype.hasobject:
        kind = type(source.classes[0]).__name__
        raise ValueError(f"labels of type {kind} cannot be saved; use text or numbers")
    if isinstance(source, Codebook):
        own, arrays = _encode_codebook(source, saved.plan)
    elif isinstance(source, IntegerCodebook):
        own, arrays = integer.encode_integer(source)
    else:
        own, arrays = _encode_network(source)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "dtype": source.dtype.name,
        "feature_names": source.feature_names,
        "inputs": None,
        "provenance": _encode_provenance(saved.provenance),
    }
    return header | own, arrays | {"classes": source.classes}


def decode(header: Header, read: ReadArray) -> Saved:
    """The model that `encode` took apart. The data types check their own arrays."""
    if header["inputs"] is not None:
        saved = decode(header | {"inputs": None}, read)
        return saved._replace(source=Encoded(decode_stage(header["inputs"]), saved.source))
    provenance = _decode_provenance(header["provenance"])
    shared = {
        "classes": read("classes"),
        "dtype": header["dtype"],
        "feature_names": header["feature_names"],
    }
    if header["kind"] == "network":
        return Saved(_decode_network(header, read, shared), provenance)
    if header["kind"] == integer.KIND:
        return Saved(integer.decode_integer(header, read, shared), provenance)
    if header["kind"] != "codebook":
        raise ValueError(f"its kind is {header['kind']!r}")
    book = _decode_codebook(header, read, shared)
    if header["index"] is None:
        return Saved(book, provenance)
    plan = stored.unpack(header["index"], lambda name: read(f"index/{name}"), book)
    return Saved(book, provenance, plan)


def _encode_codebook(book: Codebook, plan: Plan | None) -> tuple[Header, Arrays]:
    parts = {"shift": book.shift, "matrix": book.matrix, "offset": book.offset}
    affine = {name: part for name, part in parts.items() if part is not None}
    index, cached = (None, {}) if plan is None else stored.pack(plan)
    header = {
        "kind": "codebook",
        "metric": book.metric,
        "mapped": book.mapped,
        "map": list(affine),
        "vote": _encode_vote(book.vote),
        "condensed": book.condensed,
        "has_table_rows": book.table_rows is not None,
        "index": index,
    }
    arrays = {"points": book.points, "codes": book.codes, **affine}
    if book.table_rows is not None:
        arrays["table_rows"] = book.table_rows
    return header, arrays | {f"index/{name}": array for name, array in cached.items()}


def _decode_codebook(header: Header, read: ReadArray, shared: dict[str, Any]) -> Codebook:
    def part(name: str) -> np.ndarray | None:
        return read(name) if name in header["map"] else None

    return Codebook(
        read("points"),
        shared["classes"][read("codes")],
        shift=part("shift"),
        matrix=part("matrix"),
        offset=part("offset"),
        mapped=bool(header["mapped"]),
        metric=header["metric"],
        vote=_decode_vote(header["vote"]),
        table_rows=read("table_rows") if header["has_table_rows"] else None,
        condensed=header["condensed"],
        **shared,
    )


def _encode_vote(vote: Vote) -> Header:
    fitted = vote.calibration
    return {
        "n_neighbors": vote.n_neighbors,
        "weights": vote.weights,
        "max_distance": vote.max_distance,
        "outlier_label": vote.outlier_label,
        "calibration": fitted and [fitted.quadratic, fitted.logarithmic, fitted.floor],
    }


def _decode_vote(stated: Header) -> Vote:
    return Vote(
        n_neighbors=stated["n_neighbors"],
        weights=stated["weights"],
        max_distance=stated["max_distance"],
        outlier_label=stated["outlier_label"],
        calibration=_optional(lambda terms: Calibration(*terms), stated["calibration"]),
    )


def _encode_network(network: Network) -> tuple[Header, Arrays]:
    arrays = {
        "weights": network.weights,
        "bias": network.bias,
        "origin": network.origin,
        "link_signs": network.links.data,
        "link_planes": network.links.indices,
        "cells": network.links.indptr,
        "cell_class": network.cell_class,
    }
    return {"kind": "network", "default_class": network.default_class}, arrays


def _decode_network(header: Header, read: ReadArray, shared: dict[str, Any]) -> Network:
    from scipy.sparse import csr_array

    bias = read("bias")
    cell_class = read("cell_class")
    planes = read("link_planes").astype(np.int64)
    starts = read("cells").astype(np.int64)
    links = csr_array((read("link_signs"), planes, starts), shape=(len(cell_class), len(bias)))
    default = header["default_class"]
    origin = read("origin")
    return Network(read("weights"), bias, links, cell_class, default, origin=origin, **shared)


def _encode_provenance(provenance: Provenance) -> Header:
    estimate = provenance.estimate
    return {
        "keeps": provenance.keeps.name.lower(),
        "rows": provenance.rows,
        "conflicts": provenance.conflicts,
        "table": provenance.table,
        "scaled": provenance.scaled,
        "estimate": None if estimate is None else _encode_estimate(estimate),
        "lost_classes": provenance.lost_classes,
        "in_float32": provenance.in_float32,
    }


def _decode_provenance(stated: Header) -> Provenance:
    return Provenance(
        keeps=Keeps[stated["keeps"].upper()],
        rows=_optional(int, stated["rows"]),
        conflicts=_optional(int, stated["conflicts"]),
        table=_optional(str, stated["table"]),
        scaled=bool(stated["scaled"]),
        estimate=_optional(_decode_estimate, stated["estimate"]),
        lost_classes=tuple(map(str, stated["lost_classes"])),
        in_float32=bool(stated["in_float32"]),
    )


def _encode_estimate(estimate: Estimate) -> Header:
    return {
        "accuracy": estimate.accuracy,
        "n_rows": estimate.n_rows,
        "held_out": estimate.held_out,
        "optimistic": estimate.optimistic,
        "on_all_rows": estimate.on_all_rows,
    }


def _decode_estimate(stated: Header) -> Estimate:
    return Estimate(
        accuracy=float(stated["accuracy"]),
        n_rows=int(stated["n_rows"]),
        held_out=bool(stated["held_out"]),
        optimistic=bool(stated["optimistic"]),
        on_all_rows=_optional(float, stated["on_all_rows"]),
    )


def _optional(convert: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else convert(value)
