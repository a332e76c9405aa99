"""A checksum at the end of an ONNX file: onnxruntime may crash on an altered graph, or run it."""

import zlib

# Protobuf lets a field follow a whole message. These bytes begin one more entry of
# `metadata_props` (field 14, of 17 bytes), with the key "crc32" and a value of 8 characters.
_ENTRY = b"\x72\x11\x0a\x05crc32\x12\x08"
_LENGTH = len(_ENTRY) + 8


def ending(content: bytes | memoryview) -> bytes:
    """What follows the serialised model in its file."""
    return _ENTRY + b"%08x" % zlib.crc32(content)


def is_altered(file: bytes) -> bool:
    """Whether a file's checksum is wrong. A model saved by other means has none."""
    return file[-_LENGTH:-8] == _ENTRY and file[-_LENGTH:] != ending(memoryview(file)[:-_LENGTH])
