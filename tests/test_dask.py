"""Scoring and minimising on a cluster of worker processes, which talk over loopback."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream
from sklearn.neighbors import KNeighborsClassifier

import voronet
from tests.oracle import brute_force
from tests.raw_tables import customers
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.dask import deployed, predict_parquet

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 4)), columns=list("abcd"))
y = np.array(["007", "NA", "é"])[np.arange(60) % 3]
ROWS = pd.DataFrame(RNG.normal(size=(1200, 4)), columns=list("dcba")).assign(id=range(1200))
EXPECTED = brute_force(X, y, ROWS[X.columns].to_numpy()).tolist()
PARTITIONS = 12


@pytest.fixture(scope="module")
def client():
    with (
        # The workers find this module's classes by name.
        pytest.MonkeyPatch.context() as patch,
        dask.config.set({"distributed.worker.profile.enabled": False}),
    ):
        patch.syspath_prepend(Path(__file__).parents[1])
        with (
            LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            ) as cluster,
            Client(cluster) as client,
        ):
            yield client


@pytest.fixture
def source(tmp_path):
    dd.from_pandas(ROWS, PARTITIONS).to_parquet(tmp_path / "rows")
    return tmp_path / "rows"


def die_once(folder):
    """Kill this process, unless one has been killed already."""
    with suppress(FileExistsError):
        (folder / "killed").touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)


class Watched(voronet.Model):
    """Notes each arrival in a process, and may kill its worker, once, in the midst of the work."""

    def __init__(self, folder, fatal_call=None):
        super().__init__(voronet.Codebook(X, y))
        self.folder, self.fatal_call, self.calls = folder, fatal_call, 0

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / "arrivals").open("a") as file:
            print(os.getpid(), file=file)

    def predict(self, rows, n_jobs=None):
        self.calls += 1
        if self.calls == self.fatal_call:
            die_once(self.folder)
        return super().predict(rows, n_jobs)


def labelled(folder):
    frame = dd.read_parquet(folder).compute()
    return frame["id"].tolist(), frame["label"].tolist()


def test_the_labels_are_the_local_ones_and_the_model_travels_once(client, source, tmp_path):
    predict_parquet(Watched(tmp_path), source, tmp_path / "out", keep=["id"])
    assert labelled(tmp_path / "out") == (ROWS["id"].tolist(), EXPECTED)
    assert len(list((tmp_path / "out").iterdir())) > 10  # so "part.10" would sort before "part.2"
    assert pd.read_parquet(tmp_path / "out")["id"].tolist() == ROWS["id"].tolist()
    arrivals = sorted(map(int, (tmp_path / "arrivals").read_text().split()))
    assert arrivals == sorted(client.run(os.getpid).values())
    held = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "voronet" in n])
    assert list(held.values()) == [[], []]


def test_a_model_without_names_takes_the_columns_that_are_not_kept(client, source, tmp_path):
    codes = np.arange(len(X)) % 3
    model = voronet.compile(X.to_numpy()[:, ::-1], codes)
    with pytest.raises(ValueError, match="5 columns, but the model takes 4"):
        predict_parquet(model, source, tmp_path / "out")
    predict_parquet(model, source, tmp_path / "out", keep=["id"], client=client)
    assert labelled(tmp_path / "out")[1] == brute_force(X, codes, ROWS[X.columns]).tolist()


def test_a_frame_with_empty_partitions(client, source):
    frame = dd.read_parquet(source)
    with deployed(voronet.compile(X, y)) as predict:
        labels = predict(frame[frame["id"] >= 450])
        assert labels.compute().to_dict() == dict(list(enumerate(EXPECTED))[450:])
    with pytest.raises(ValueError, match="compute inside"):
        labels.compute()


def test_folders_named_by_a_column(client, tmp_path):
    ROWS.assign(day=ROWS["id"] % 3).to_parquet(tmp_path / "rows", partition_cols=["day"])
    predict_parquet(voronet.compile(X, y), tmp_path / "rows", tmp_path / "out", keep=["id", "day"])
    assert sorted(zip(*labelled(tmp_path / "out"), strict=True)) == list(enumerate(EXPECTED))


def test_an_index_that_repeats_is_kept(client, tmp_path):
    ROWS.set_index(ROWS["id"].rename("day") % 3).to_parquet(tmp_path / "rows.parquet")
    predict_parquet(voronet.compile(X, y), tmp_path / "rows.parquet", tmp_path / "out")
    written = pd.read_parquet(tmp_path / "out")
    assert written.to_dict("list") == {"label": EXPECTED}
    assert written.index.tolist() == (ROWS["id"] % 3).tolist()


def test_kept_columns_keep_their_values_and_types(client, tmp_path):
    n = len(ROWS)
    kept = {
        "key": pa.array([None, *range(2**60 + 1, 2**60 + n)]),
        "shop": pa.array([f"shop {i % 300}" for i in range(n)]).dictionary_encode(),
        "blob": pa.array([bytes([255, i % 256]) for i in range(n)]),
        "uuid": pa.array([i.to_bytes(16) for i in range(n)], pa.uuid()),
        "tags": pa.array([[i] * (i % 3) for i in range(n)]),
        "a.b": pa.array([{"at": i} for i in range(n)]),
    }
    pq.write_table(pa.table(ROWS.to_dict("list") | kept), tmp_path / "rows.parquet")
    predict_parquet(voronet.compile(X, y), tmp_path / "rows.parquet", tmp_path / "out", keep=kept)
    written = pq.read_table(tmp_path / "out")
    assert written.select(kept).equals(pq.read_table(tmp_path / "rows.parquet").select(kept))
    assert written["key"][1].as_py() == 2**60 + 1
    assert written["label"].to_pylist() == EXPECTED


@pytest.mark.parametrize("stored", [None, True], ids=["as a range", "as a column"])
@pytest.mark.parametrize("name", ["row", "a", None])
def test_a_consecutive_index_is_kept_and_is_no_feature(client, tmp_path, monkeypatch, name, stored):
    frame = ROWS[X.columns].set_axis(pd.RangeIndex(5, 2405, 2, name=name))
    frame.to_parquet(tmp_path / "rows.parquet", index=stored, row_group_size=250)
    monkeypatch.setattr("voronet.dask.parquet._TASK_BYTES", 25_000)
    predict_parquet(voronet.compile(X.to_numpy(), y), tmp_path / "rows.parquet", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) > 1
    for written in (pd.read_parquet(tmp_path / "out"), dd.read_parquet(tmp_path / "out").compute()):
        assert written.to_dict("list") == {"label": EXPECTED}
        assert (written.index.name, written.index.tolist()) == (name, frame.index.tolist())


def test_columns_named_by_numbers_go_by_name(client, tmp_path):
    bands = dict(zip("abcd", (400, 410, 420, 430), strict=True))
    model, rows = voronet.compile(X.rename(columns=bands), y), ROWS[:90].rename(columns=bands)
    with deployed(model) as predict:
        assert predict(dd.from_pandas(rows, 2)).compute().tolist() == EXPECTED[:90]
    rows.drop(columns="id").to_parquet(tmp_path / "rows.parquet")
    predict_parquet(model, tmp_path / "*.parquet", tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out")["label"].tolist() == EXPECTED[:90]


def test_the_source_s_own_label_column_leaves_no_trace(client, tmp_path):
    rows = ROWS.assign(label=pd.array(ROWS["id"], "Int64"), id=pd.array(ROWS["id"], "UInt16"))
    rows.to_parquet(tmp_path / "rows.parquet")
    model = voronet.compile(X, y)
    predict_parquet(model, tmp_path / "rows.parquet", tmp_path / "out", keep="id")
    written = pd.read_parquet(tmp_path / "out")
    assert (written["id"].dtype, written["label"].tolist()) == ("UInt16", EXPECTED)
    with pytest.raises(ValueError, match="would replace"):
        predict_parquet(model, tmp_path / "rows.parquet", tmp_path / "other", keep="label")


def test_plain_arrow_files_with_an_empty_one_and_a_writer_s_leftovers(client, tmp_path):
    table = pa.table(ROWS[X.columns].to_dict("list"))
    (tmp_path / "rows" / "_temporary").mkdir(parents=True)
    parts = {"2": table[:700], "3": table[:0], "10": table[700:], "_temporary/1": table}
    for name, part in parts.items():
        pq.write_table(part, tmp_path / "rows" / f"{name}.parquet")
    predict_parquet(voronet.compile(X, y), tmp_path / "rows", tmp_path / "out")
    assert pq.read_table(tmp_path / "out").to_pydict() == {"label": EXPECTED}


def test_refusals(client, source, tmp_path):
    model, out = voronet.compile(X, y), tmp_path / "out"
    with pytest.raises(ValueError, match="rows is not empty"):
        predict_parquet(model, source, source)
    with pytest.raises(ValueError, match="columns are missing: 'key'"):
        predict_parquet(model, source, out, keep=["key"])
    with pytest.raises(ValueError, match="columns are missing: 'e'"):
        predict_parquet(voronet.compile(X.assign(e=1), y), source, out)
    with pytest.raises(ValueError, match=r"must be a voronet\.Model, not str"):
        predict_parquet("m.vnet", source, out)
    spoilt = ROWS.assign(c=ROWS["c"].mask(ROWS["id"] == 207))
    dd.from_pandas(spoilt, PARTITIONS).to_parquet(source)
    with pytest.raises(ValueError, match=r"part\.2\.parquet, row 7, column 'c': NaN"):
        predict_parquet(model, source, out)
    with deployed(model) as predict, pytest.raises(ValueError, match="index 207, column 'c': NaN"):
        predict(dd.from_pandas(spoilt, PARTITIONS)).compute()
    with pytest.raises(ValueError, match="holds no Parquet file"):
        predict_parquet(model, tmp_path / "nothing", tmp_path / "other")


def arrays(model):
    net = model.network
    return [a.tolist() for a in (net.weights, net.bias, net.links.toarray(), net.cell_class)]


@pytest.mark.parametrize(
    "search",
    [
        lambda model, y, **jobs: [model.minimize(X, y, keep="training", **jobs)],
        lambda model, y, **jobs: [point.model for point in model.frontier(X, y, **jobs)],
    ],
    ids=["minimize", "frontier"],
)
def test_restarts_on_the_cluster_give_the_local_result(client, search):
    quadrants = (X["a"] > 0) ^ (X["b"] > 0)
    model = voronet.compile(X, quadrants)
    local = search(model, quadrants, n_jobs=1)
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as tasks:
        remote = search(model, quadrants)
    assert list(map(arrays, remote)) == list(map(arrays, local))
    assert len(tasks.data) > 1


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_worker_loses_no_row(client, source, tmp_path):
    predict_parquet(Watched(tmp_path, fatal_call=3), source, tmp_path / "out", keep=["id"])
    assert (tmp_path / "killed").exists()
    assert labelled(tmp_path / "out") == (ROWS["id"].tolist(), EXPECTED)
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals))
    client.wait_for_workers(2)


class Fatal(WorkerPlugin):
    """Kills the first worker that starts on a second task."""

    def __init__(self, folder):
        self.folder, self.tasks = folder, 0

    def transition(self, key, start, finish, **_):
        self.tasks += finish == "executing"
        if self.tasks == 2:
            die_once(self.folder)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_worker_does_not_change_a_frontier(client, tmp_path):
    quadrants = (X["a"] > 0) ^ (X["b"] > 0)
    model = voronet.compile(X, quadrants)
    local = model.frontier(X, quadrants, n_jobs=1)
    client.register_plugin(Fatal(tmp_path), name="fatal")
    with joblib.parallel_config(backend="dask"):
        remote = model.frontier(X, quadrants)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("fatal")
    assert (tmp_path / "killed").exists()
    assert [arrays(point.model) for point in remote] == [arrays(point.model) for point in local]


@pytest.mark.parametrize(
    ("outlier", "written"),
    [(-1, [0, 1, 2, -1]), ("far", ["0", "1", "2", "far"]), (np.nan, [0, 1, 2, None])],
)
def test_votes_outliers_and_probabilities(client, tmp_path, outlier, written):
    codes, rows = np.arange(len(X), dtype=np.uint8) % 3, ROWS[X.columns][:80]
    model = voronet.compile(X, codes, n_neighbors=5, max_distance=1, outlier_label=outlier)
    peer = KNeighborsClassifier(5).fit(X, codes)
    inside = peer.kneighbors(rows)[0][:, 0] <= 1
    due = np.where(inside, peer.predict(rows), 3)
    shares = peer.predict_proba(rows) * inside[:, None]
    rows.to_parquet(tmp_path / "rows.parquet")
    predict_parquet(model, tmp_path / "rows.parquet", tmp_path / "out", probabilities=True)
    assert pq.read_table(tmp_path / "out")["label"].to_pylist() == [written[code] for code in due]
    with deployed(model) as predict:
        lazy = predict(dd.from_pandas(rows, 2), probabilities=True)
        frame = lazy.compute()
    assert frame.dtypes.equals(lazy.dtypes)
    assert list(map(str, frame["label"])) == [str([0, 1, 2, outlier][code]) for code in due]
    for scored in (frame, pd.read_parquet(tmp_path / "out")):
        assert np.allclose(scored[["p_0", "p_1", "p_2"]], shares)


def test_text_and_missing_cells_reach_a_model_of_raw_columns(client, tmp_path):
    def encoded(frame):
        cities = [frame["city"] == "007", frame["city"] == "Köln", frame["city"].isna()]
        return np.column_stack([frame["age"].fillna(40), *cities])

    (table, labels), (rows, _) = customers(60, 0), customers(90, 1, strangers=True)
    complete = table["age"].notna()
    points, labels = encoded(table[complete]), labels[complete]
    parts = [Numeric(0, fill=40), Categorical.one_hot(1, ["007", "Köln"], missing=True)]
    model = voronet.compile(points, labels).with_inputs(InputStage(parts, 2, ("age", "city")))
    due = brute_force(points, labels, encoded(rows)).tolist()
    rows.to_parquet(tmp_path / "rows.parquet")
    predict_parquet(model, tmp_path / "rows.parquet", tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out")["label"].tolist() == due
    with deployed(model) as predict:
        for frame in (rows, rows.astype({"city": "category"})):
            assert predict(dd.from_pandas(frame, 3)).compute().tolist() == due
