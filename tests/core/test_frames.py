import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import voronet

X, Y = np.diag([1.0, 5, 9]), ["a", "b", "c"]
LEVELS = pd.MultiIndex.from_tuples([("left", "x"), ("left", "y"), ("right", "x")])


@pytest.mark.parametrize(
    "names", [[400, 410, 420], [0.5, 1.0, 2.5], ["area", 2020, 2021], [2, 0, 1], LEVELS]
)
def test_columns_go_by_name_whatever_the_names_are(names, tmp_path):
    frame = pd.DataFrame(X, columns=names)
    voronet.compile(frame, Y).save(tmp_path / "m.vnet")
    model = voronet.load(tmp_path / "m.vnet")
    for other in (frame.iloc[:, ::-1], frame.iloc[:, [1, 2, 0]], X):
        assert model.predict(other).tolist() == Y
    with pytest.raises(ValueError, match="columns are missing"):
        model.predict(frame.iloc[:, [0, 2]])


def test_columns_numbered_by_default_go_by_position_unless_shuffled():
    named = voronet.compile(pd.DataFrame(X, columns=list("uvw")), Y)
    assert named.predict(pd.DataFrame(X)).tolist() == Y
    model = voronet.compile(pd.DataFrame(X), Y)
    assert model.feature_names is None
    with pytest.raises(ValueError, match="numbered out of order"):
        model.predict(pd.DataFrame(X)[[2, 1, 0]])


@pytest.mark.parametrize("name", [None, "specimen"])
def test_a_stored_index_is_no_feature(name):
    frame = pd.DataFrame(X, columns=list("uvw"), index=pd.Index([70, 20, 90], name=name))
    model = voronet.compile(pa.Table.from_pandas(frame), Y)
    assert model.feature_names == ("u", "v", "w")
    assert voronet.compile(X, Y).predict(pa.Table.from_pandas(frame)).tolist() == Y


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "when", [datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1), datetime.timedelta(3)]
)
def test_dates_are_refused_in_every_kind_of_frame(make, when):
    with pytest.raises(ValueError, match="'when'"):
        voronet.compile(make({"x": [0.5, 1.5], "when": [when, when]}), [0, 1])


@pytest.mark.parametrize(
    "make",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda table: list(zip(*table.values(), strict=True))],
)
def test_large_integers_beside_fractions_do_not_merge(make):
    table = make({"t": [2**60, 2**60 + 1, 2**61], "x": [0.5, 0.5, 0.5]})
    with pytest.raises(ValueError, match="subtract an offset"):
        voronet.compile(table, [0, 1, 1])
    with pytest.raises(ValueError, match="subtract an offset"):
        voronet.Codebook(table, [0, 1, 1])
    assert voronet.compile(table, [0, 0, 1]).predict(table).tolist() == [0, 0, 1]


def test_two_levels_of_names_are_the_same_in_pandas_and_arrow():
    frame = pd.DataFrame(X, columns=LEVELS)
    table = pa.Table.from_pandas(frame.iloc[:, ::-1])
    assert voronet.compile(frame, Y).predict(table).tolist() == Y
    assert voronet.compile(table, Y).predict(frame).tolist() == Y
