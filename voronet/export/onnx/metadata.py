"""A file's metadata, under keys that stay apart when graphs are merged.

`onnx.compose` refuses two models with different values under one key. So a key is
``voronet.<id>.<name>``, where the id is a checksum of all the values.
"""

import json
import re
import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnx

_KEY = re.compile(r"voronet\.([0-9a-f]{8})\.(\w+)")


def read(entries: Mapping[str, str]) -> dict[str, str]:
    """One model's values by name. Files of the first release have the bare names as keys."""
    keys = [key for key in map(_KEY.fullmatch, entries) if key]
    if len({key[1] for key in keys}) > 1:
        raise ValueError("the file holds several voronet models")
    return {key[2]: entries[key[0]] for key in keys} or dict(entries)


def update(proto: "onnx.ModelProto", values: Mapping[str, str]) -> None:
    """Add `values` by name to the metadata of a model that voronet is writing."""
    values = read({entry.key: entry.value for entry in proto.metadata_props}) | dict(values)
    identity = zlib.crc32(json.dumps(values).encode())
    del proto.metadata_props[:]
    for name, value in values.items():
        proto.metadata_props.add(key=f"voronet.{identity:08x}.{name}", value=value)
