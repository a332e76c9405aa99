"""A checksum at the end of an ONNX file: onnxruntime may crash on an altered graph, or run it."""

import zlib

# Protobuf lets a field follow a whole message. These bytes begin one more entry of
# `metadata_props` (field 14), which the checksum's 8 characters end. They end its key, and its
# value is empty, so that the entries of two files can be merged.
_ENTRY = b"\x72\x18\x0a\x16voronet.crc32."
_FIRST_RELEASE_ENTRY = b"\x72\x11\x0a\x05crc32\x12\x08"  # there they are the value


def ending(content: bytes | memoryview, entry: bytes = _ENTRY) -> bytes:
    """What follows the serialised model in its file."""
    return entry + b"%08x" % zlib.crc32(content)


def is_altered(file: bytes) -> bool:
    """Whether a file's checksum is wrong. A model saved by other means has none."""
    for entry in (_ENTRY, _FIRST_RELEASE_ENTRY):
        start = -len(entry) - 8
        if file[start:-8] == entry:
            return file[start:] != ending(memoryview(file)[:start], entry)
    return False
