"""Damaged and oversized files are refused by name, under a 2 GB memory cap."""

import gzip
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import voronet
from voronet.io import lvq_pak

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")

X, y = np.random.default_rng(0).normal(size=(12, 2)).round(2), np.array(list("abc") * 4)
ROWS = [
    ["x", "y", "kind"],
    *([*row, kind] for row, kind in zip(X.tolist(), y.tolist(), strict=True)),
]
CSV = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def save_workbook(path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(path)


SAMPLES = {
    "points.vnet": lambda path: voronet.compile(X, y, scale=True).save(path),
    "network.vnet": lambda path: voronet.convert(
        voronet.Network(X[:3], [0, 1, 2], [[1, -1, 0], [0, 1, 1]], [0, 1], 2, classes=y[:3])
    ).save(path),
    "m.onnx": lambda path: voronet.compile(X, y).to_onnx(path),
    "m.cod": lambda path: lvq_pak.write_codebook(path, voronet.Codebook(X, y)),
    "t.dat": lambda path: lvq_pak.write_data(path, X, y),
    "t.csv": lambda path: path.write_text(CSV),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode(), mtime=0)),
    "t.npz": lambda path: np.savez_compressed(path, X=X, y=y),
    "t.parquet": lambda path: pq.write_table(pa.table([*X.T, y], ROWS[0]), path),
    "t.xlsx": save_workbook,
}


def fuzz(path, rounds):
    command = [sys.executable, "-m", "tests.io.fuzzing", str(path), str(rounds)]
    # Each thread of a library reserves address space, which the cap counts.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    SAMPLES[name](tmp_path / name)
    outcomes = fuzz(tmp_path / name, 150)
    assert outcomes["read"] >= 1
    assert outcomes["refused"] >= 30


def test_a_small_model_that_would_unpack_to_gigabytes(tmp_path):
    SAMPLES["points.vnet"](tmp_path / "good.vnet")
    with (
        zipfile.ZipFile(tmp_path / "good.vnet") as good,
        zipfile.ZipFile(tmp_path / "m.vnet", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bad,
    ):
        for name in set(good.namelist()) - {"points.npy"}:
            bad.writestr(name, good.read(name))
        with bad.open("points.npy", "w") as file:
            np.save(file, np.broadcast_to(np.uint8(0), (2**27, 2)))  # 2 GiB as float64
    assert fuzz(tmp_path / "m.vnet", 0) == {"read": 0, "refused": 1}


def test_a_small_table_that_is_one_endless_line(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1," * 2**20) * 2000)
    assert fuzz(tmp_path / "t.csv.gz", 0) == {"read": 0, "refused": 1}
