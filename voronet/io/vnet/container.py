"""Puts a header and arrays into the archive and takes them out, whatever they mean."""

import json
import zipfile
from pathlib import Path

import numpy as np

from voronet.core.precision import narrowed
from voronet.io import atomic
from voronet.io.archive import DAMAGE, LARGEST_DEFLATED, check_sizes, read_array, read_bytes
from voronet.io.vnet import migrations, schema

_HEADER = "model.json"


class _NewerVersion(Exception):
    pass


def write(path: atomic.FilePath, saved: schema.Saved) -> None:
    """Save a model in the newest version of the format."""
    header, arrays = schema.encode(saved)
    with atomic.writing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, array in arrays.items():
            array = array if name == "classes" else narrowed(array)
            entry = zipfile.ZipInfo(f"{name}.npy")
            if array.nbytes <= LARGEST_DEFLATED:
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=array.nbytes > 1 << 30) as file:
                np.save(file, array, allow_pickle=False)


def read(path: atomic.FilePath) -> schema.Saved:
    """Load a model. Whatever is wrong with the file's content is a `ValueError` that names it."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except _NewerVersion as error:
            raise ValueError(
                f"{path}: saved in format version {error}, and this voronet reads up to version "
                f"{schema.VERSION}; upgrade voronet"
            ) from None
        except MemoryError:
            raise ValueError(f"{path}: there is not enough memory for this model") from None
        except (*DAMAGE, ArithmeticError, AttributeError, LookupError) as error:
            raise ValueError(f"{path}: damaged, or not a voronet model ({error})") from error


def _read(archive: zipfile.ZipFile) -> schema.Saved:
    check_sizes(archive)
    header = json.loads(read_bytes(archive, _HEADER))
    if header["format"] != schema.FORMAT or header["version"] < 1:
        raise ValueError("its header is of another format")
    if header["version"] > schema.VERSION:
        raise _NewerVersion(header["version"])

    def read_entry(name: str) -> np.ndarray:
        return read_array(archive, f"{name}.npy")

    for version in range(header["version"], schema.VERSION):
        header = migrations.FROM_VERSION[version](header, read_entry)
    return schema.decode(header, read_entry)
