import io
import tracemalloc
import zipfile

import numpy as np
import pytest

from voronet.io import archive


def packed(content, method=zipfile.ZIP_DEFLATED, **claims):
    """An archive of one entry, "a", whose directory makes these claims."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as writer:
        writer.writestr("a", content)
        for name, value in claims.items():
            setattr(writer.getinfo("a"), name, value)
    return zipfile.ZipFile(file)


def npy(array=None, **header):
    file = io.BytesIO()
    if array is None:
        np.lib.format.write_array_header_1_0(file, {"fortran_order": False, **header})
    else:
        np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize(
    "array",
    [np.eye(3)[:2].T, np.empty((0, 4)), np.array(["", "猫"]), np.array(["é"], ">U1"), np.int8(3)],
)
def test_an_honest_array_comes_back(array, method):
    entries = packed(npy(array), method)
    archive.check_sizes(entries)
    assert np.array_equal(archive.read_array(entries, "a"), array)


def test_the_largest_array_that_a_model_compresses_is_allowed_and_no_larger():
    archive.check_sizes(packed(npy(np.zeros(archive.LARGEST_DEFLATED, np.uint8))))
    with pytest.raises(ValueError, match="would unpack to"):
        archive.check_sizes(packed(bytes(archive.LARGEST_DEFLATED + 5000)))


@pytest.mark.parametrize(
    ("method", "claims", "message"),
    [
        (zipfile.ZIP_STORED, {"file_size": 2**40}, "would unpack to"),
        (zipfile.ZIP_DEFLATED, {"file_size": 2**24}, "would unpack to"),
        (zipfile.ZIP_STORED, {"file_size": 2**40, "compress_size": 2**40}, "more bytes than"),
        (zipfile.ZIP_BZIP2, {}, "another method"),
    ],
)
def test_a_directory_that_cannot_be_trusted(method, claims, message):
    with pytest.raises(ValueError, match=message):
        archive.check_sizes(packed(b"small", method, **claims))


def test_an_entry_larger_than_it_says_is_not_inflated():
    entries = packed(bytes(10_000_000), file_size=100)
    tracemalloc.start()
    with pytest.raises(zipfile.BadZipFile):
        archive.read_bytes(entries, "a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(descr="<f8", shape=(10**5, 10**5)), "claims shape"),
        (npy(descr="<f8", shape=(10**12, 0)), "claims shape"),
        (npy(descr="<U0", shape=(10**9,)), "claims shape"),
        (npy(np.eye(2)) + b"more", "claims shape"),
        (npy(np.array([{}])), "pickled"),
        (npy(descr="<U1", shape=(1,)) + b"\xff" * 4, "other than characters"),
    ],
    ids=range(6),
)
def test_an_array_that_cannot_be_trusted(content, message):
    with pytest.raises(ValueError, match=message):
        archive.read_array(packed(content), "a")
