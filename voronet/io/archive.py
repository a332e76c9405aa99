"""Reads the entries of a zip archive without believing what they say of their own size."""

import math
import sys
import tokenize
import zipfile
import zlib
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

# A saved model compresses no array above this size, so a small file cannot fill the memory.
LARGEST_DEFLATED = 1 << 25
_LONGEST_HEADER = 1 << 12  # of an .npy entry
_LONGEST_AXIS = 1 << 31
_MOST_INFLATION = 1032  # what the deflate format can reach

# What zipfile and NumPy raise for a damaged archive.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class ArrayLayout(NamedTuple):
    """What the header of an .npy entry says."""

    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype


def check_sizes(
    archive: zipfile.ZipFile, largest_deflated: float = LARGEST_DEFLATED + _LONGEST_HEADER
) -> None:
    """Refuse, from its directory alone, an archive that claims more than it has or may inflate."""
    entries = archive.infolist()
    if sum(entry.compress_size for entry in entries) > archive.start_dir:
        raise ValueError("its entries claim more bytes than the file has")
    for entry in entries:
        if entry.compress_type == zipfile.ZIP_STORED:
            most: float = entry.compress_size
        elif entry.compress_type == zipfile.ZIP_DEFLATED:
            most = min(largest_deflated, _MOST_INFLATION * entry.compress_size)
        else:  # zipfile unpacks the other methods without bound
            raise ValueError(f"{entry.filename!r} is compressed by another method than deflate")
        if entry.file_size > most:
            sizes = f"{entry.file_size:,} bytes, and at most {most:,} are allowed"
            raise ValueError(f"{entry.filename!r} would unpack to {sizes}")


def read_bytes(archive: zipfile.ZipFile, name: str) -> bytes:
    """A whole entry. Unlike `ZipFile.read`, this inflates no more than the directory says."""
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size)


def read_layout(file: IO[bytes], size: int) -> ArrayLayout:
    """Read the header of an .npy entry, which with its values must make up `size` bytes."""
    if npy.read_magic(file) != (1, 0):  # NumPy writes later versions only for record types
        raise ValueError("an array is not in version 1.0 of the .npy format")
    layout = ArrayLayout(*npy.read_array_header_1_0(file, _LONGEST_HEADER))
    shape, _, dtype = layout
    if dtype.hasobject:
        raise ValueError("an array holds pickled objects, which are never loaded")
    # An array of no bytes could claim any length, and its reader would loop or allocate by it.
    possible = dtype.itemsize and all(0 <= length <= _LONGEST_AXIS for length in shape)
    if not possible or file.tell() + math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"an array of {size:,} bytes claims shape {shape} and type {dtype}")
    return layout


def read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """A whole .npy entry. Reading it to the end is what checks its CRC."""
    with archive.open(name) as file:
        read_layout(file, archive.getinfo(name).file_size)
        file.seek(0)
        return checked_text(npy.read_array(file, allow_pickle=False))


def checked_text(array: np.ndarray) -> np.ndarray:
    """`array`, unless it is text with a code that is no character, which NumPy cannot handle."""
    if array.dtype.kind == "U":
        codes = array.ravel().view(f"{array.dtype.byteorder}u4")
        if ((codes > sys.maxunicode) | (codes >> 11 == 0xD800 >> 11)).any():  # or a surrogate
            raise ValueError("an array of text holds something other than characters")
    return array
