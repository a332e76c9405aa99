from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import voronet
from voronet import limits
from voronet.io import lvq_pak
from voronet.io.tables import columns, open_table, parquet
from voronet.io.tables.dataset import read_dataset


def test_ordinary_jobs_are_well_within_the_limits():
    for rows, features in [(1_000_000, 1536), (60_000, 784), (10_000_000, 3), (500, 500_000)]:
        assert rows <= limits.MOST_ROWS and features <= limits.MOST_FEATURES
        limits.check_table(rows, features)
    limits.check_classes(1_000_000)
    limits.check_network(125_000, 784, 500, 250_000)


@pytest.mark.parametrize(
    ("check", "most", "message"),
    [
        (lambda n: limits.check_table(n, 1), limits.MOST_ROWS, "rows .* use a sample"),
        (lambda n: limits.check_table(1, n), limits.MOST_FEATURES, "features .* PCA"),
        (lambda n: limits.check_table(np.int32(n), np.int32(2**11)), 2**20, "values .* sample"),
        (limits.check_classes, limits.MOST_CLASSES, "classes .* merge"),
        (lambda n: limits.check_network(n, 2, 1, 1), limits.MOST_WEIGHTS // 2, "weights .* LVQ"),
        (lambda n: limits.check_network(1, 1, n, 1), limits.MOST_CELLS, "cells .* LVQ"),
        (lambda n: limits.check_network(1, 1, 1, n), limits.MOST_LINKS, "links .* LVQ"),
    ],
)
def test_one_past_a_limit_is_refused_with_the_cure(check, most, message):
    check(most)
    with pytest.raises(ValueError, match=message.replace(" .* ", " .*")):
        check(most + 1)


def test_the_library_refuses_before_it_copies():
    with pytest.raises(ValueError, match="rows are over the limit"):
        voronet.compile(np.broadcast_to(0.0, (10**10, 2)), [])
    with pytest.raises(ValueError, match=r"values .* over the limit"):
        voronet.Codebook(np.ones((10**5, 1)), matrix=np.ones((1, 10**5)))
    with pytest.raises(ValueError, match="weights in the network are over the limit"):
        voronet.Network(np.broadcast_to(0.0, (10**8, 100)), [], [], [], 0)
    with pytest.raises(ValueError, match="classes are over the limit"):
        voronet.Network([[1]], [0], [[1]], [0], 10**12)


def read(path):
    with open_table(str(path)) as table:
        return read_dataset(table, *columns.for_training(table, None, ()))


@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_FEATURES", "MOST_VALUES", "MOST_CLASSES"])
def test_the_readers_heed_the_limits(tmp_path, monkeypatch, limit):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(limits, limit, 1)
    Path("t.csv").write_text("x,y,k\n1,2,a\n3,4,b\n")
    Path("t.dat").write_text("2\n1 2 a\n3 4 b\n")
    np.savez("t.npz", X=np.eye(2), y=["a", "b"])
    for load, name in [(read, "t.csv"), (read, "t.npz"), (lvq_pak.read_codebook, "t.dat")]:
        with pytest.raises(ValueError, match=rf"^{name}: .* over the limit of 1;"):
            load(name)


def test_a_file_that_states_its_size_is_refused_unread(tmp_path, monkeypatch):
    pq.write_table(pa.table({"x": [1, 2], "k": [1, 2]}), tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "MOST_ROWS", 1)
    monkeypatch.delattr(parquet.ParquetFile, "iter_batches")
    with pytest.raises(ValueError, match="2 rows are over the limit"):
        read(tmp_path / "t.parquet")
