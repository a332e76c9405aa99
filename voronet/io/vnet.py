"""The `.vnet` file: a zip archive of one JSON header and `.npy` arrays. See docs/formats.md."""

import json
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voronet.codebook import Codebook
from voronet.io import atomic
from voronet.io.archive import DAMAGE, LARGEST_DEFLATED, check_sizes, read_array, read_bytes
from voronet.network import Network
from voronet.precision import narrowed
from voronet.search import stored
from voronet.search.indexes import Plan
from voronet.summary import KEEPS, Claim

VERSION = 1
_HEADER = "model.json"


class Saved(NamedTuple):
    source: Codebook | Network
    rows: int | None
    conflicts: int | None
    plan: Plan | None
    claim: Claim


def write(path: atomic.FilePath, saved: Saved) -> None:
    """Save a model. The same model gives the same bytes."""
    source = saved.source
    if source.classes.dtype.hasobject:
        kind = type(source.classes[0]).__name__
        raise ValueError(f"labels of type {kind} cannot be saved; use text or numbers")
    values = {each.name: getattr(source, each.name) for each in fields(source) if each.init}
    values["dtype"] = source.dtype.name
    if isinstance(source, Codebook):
        del values["labels"]
        values["codes"] = source.codes
    else:
        links = values.pop("links")
        values |= {"link_signs": links.data, "link_planes": links.indices, "cells": links.indptr}
    values |= {"rows": saved.rows, "conflicts": saved.conflicts, "claim": saved.claim._asdict()}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    header = {"format": "voronet", "version": VERSION, "kind": type(source).__name__.lower()}
    header |= {name: value for name, value in values.items() if name not in arrays}
    if saved.plan is not None:
        header["index"], cached = stored.pack(saved.plan)
        arrays |= {f"index/{name}": array for name, array in cached.items()}

    with atomic.writing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, array in arrays.items():
            array = array if name == "classes" else narrowed(array)
            entry = zipfile.ZipInfo(f"{name}.npy")
            if array.nbytes <= LARGEST_DEFLATED:
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=array.nbytes > 1 << 30) as file:
                np.save(file, array, allow_pickle=False)


class _NewerVersion(Exception):
    pass


def read(path: atomic.FilePath) -> Saved:
    """Load a model. Whatever is wrong with the file's content is a `ValueError` that names it."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except _NewerVersion as error:
            raise ValueError(
                f"{path}: saved in format version {error}, and this voronet reads up to version "
                f"{VERSION}; upgrade voronet"
            ) from None
        except MemoryError:
            raise ValueError(f"{path}: there is not enough memory for this model") from None
        except (*DAMAGE, ArithmeticError, AttributeError, LookupError) as error:
            raise ValueError(f"{path}: damaged, or not a voronet model ({error})") from error


def _read(archive: zipfile.ZipFile) -> Saved:
    check_sizes(archive)
    header = json.loads(read_bytes(archive, _HEADER))
    if header["format"] != "voronet" or header["version"] < 1:
        raise ValueError("its header is of another format")
    if header["version"] > VERSION:
        raise _NewerVersion(header["version"])

    def value(name: str) -> Any:
        return header[name] if name in header else read_array(archive, f"{name}.npy")

    claim = _claim(Claim(**header["claim"]))
    kind = {"codebook": Codebook, "network": Network}[header["kind"]]
    derived = ("labels", "links")
    values = {f.name: value(f.name) for f in fields(kind) if f.init and f.name not in derived}
    if kind is Network:
        from scipy.sparse import csr_array

        parts = value("link_signs"), *(value(n).astype(np.int64) for n in ("link_planes", "cells"))
        links = csr_array(parts, shape=(len(values["cell_class"]), len(values["bias"])))
        return Saved(Network(links=links, **values), None, None, None, claim)
    book = Codebook(labels=values["classes"][value("codes")], **values)
    plan = None
    if "index" in header:
        plan = stored.unpack(header["index"], lambda name: value(f"index/{name}"), book)
    return Saved(book, int(header["rows"]), int(header["conflicts"]), plan, claim)


def _claim(read: Claim) -> Claim:
    """The claim with each field of its proper type."""
    if read.keeps not in KEEPS:
        raise ValueError(f"it claims to keep {read.keeps!r}")
    return Claim(
        read.keeps,
        None if read.accuracy is None else float(read.accuracy),
        None if read.judged_on is None else str(read.judged_on),
        tuple(map(str, read.lost_classes)),
        bool(read.in_float32),
        None if read.table is None else str(read.table),
        bool(read.scaled),
    )
