import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import voronet
from voronet.core.validation import RowError
from voronet.fitting.reading import read_column
from voronet.fitting.repeats import without_copies
from voronet.fitting.table import ColumnOptions, RawTable, labelled_rows

N = 200


def read(X, **options):
    return RawTable.read(X, np.arange(len(X)), ColumnOptions(**options))


def uses(table):
    return {plan.name: plan.use for plan in table.plans}


def messy():
    rng = np.random.default_rng(0)
    return {
        "customer_id": rng.permutation(10**6)[:N].tolist(),
        "height": [["1.5", "NA", " 2.5", "?", None, "", "NaN", "4.5"][k % 8] for k in range(N)],
        "colour": ["teal", *(["red", "blue", "007"][k % 3] for k in range(N - 1))],
        "country": ["NO"] * N,
        "comment": [f"a remark, number {k}" for k in range(N)],
        "member": [k % 3 == 0 for k in range(N)],
        "empty": [None] * N,
    }


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_column_gets_its_treatment(library):
    X = library(messy())
    table = read(X)
    assert table.stage.names == ("height", "colour", "member")
    assert table.stage.encoded_names == (
        *("height", "height=missing", "colour=007", "colour=blue", "colour=red", "member"),
    )
    expected = [[1.5, 0, 0, 0, 0, 1], [2.5, 1, 0, 0, 1, 0], [2.5, 0, 0, 1, 0, 0]]
    assert table.features(np.arange(3)).tolist() == expected
    assert np.array_equal(table.stage.transform(X), table.features(np.arange(N)))
    assert np.array_equal(table.features_of(X), table.features(np.arange(N)))


def test_options_overrule_the_guesses():
    X = pd.DataFrame(messy() | {"rooms": np.arange(N) % 4})
    found = uses(read(X, include="customer_id", ignore=["height", 2], categorical=["rooms"]))
    assert found["customer_id"] == "number"
    assert found["height"] == found["colour"] == "left out"
    assert found["rooms"] == "category"
    with pytest.raises(ValueError, match="ignore names 'hight', which is no column"):
        read(X, ignore="hight")
    with pytest.raises(ValueError, match="'rooms' is both ignored and asked for"):
        read(X, ignore="rooms", include="rooms")


def test_a_table_without_names_keeps_its_width():
    X = np.c_[np.arange(N), np.random.default_rng(0).normal(size=N), np.ones(N)]
    table = read(X)
    assert list(uses(table).values()) == ["left out", "number", "left out"]
    assert np.array_equal(table.stage.transform(X), X[:, 1:2])
    assert not table.is_plain
    assert read(X[:, 1:]).is_plain


@pytest.mark.parametrize(
    "cells",
    [
        [f"{k / 7:.2f}" for k in range(N)],
        [str(k % 2) for k in range(N)],
        [k / 7 for k in range(N)],
        [f"{k / 7:.2f}" if k < 150 else "oops" for k in range(N)],
    ],
)
def test_a_stray_word_among_numbers_is_an_error(cells):
    cells[17] = "oops"
    with pytest.raises(RowError, match="row 17, column 'size': 'oops' is not a number"):
        read(pd.DataFrame({"size": pd.Series(cells, dtype=object)}))


@pytest.mark.parametrize("words", [["0", "1", "2", "3+"], ["0150", "5020", "7010"]])
def test_codes_that_look_like_numbers_are_categories(words):
    assert uses(read(pd.DataFrame({"code": words * 50}))) == {"code": "category"}


def test_decimal_commas_and_infinity():
    assert read_column(pa.array(["1,5", "NA", "2"]), "x", ",").values[::2].tolist() == [1.5, 2]
    with pytest.raises(RowError, match="row 1, column 'x': inf is beyond"):
        read_column(np.array([1, np.inf]), "x", ".")


def test_a_column_of_very_many_categories_is_pooled_or_left_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "skewed": [f"s{k}" for k in rng.zipf(1.2, 30_000) % 10_000],
            "even": [f"e{k}" for k in rng.integers(10_000, size=30_000)],
        }
    )
    table = read(X)
    assert uses(table) == {"skewed": "category", "even": "left out"}
    assert table.stage.width <= 200
    with pytest.raises(ValueError, match=r"no column is of use .*too many categories.* include"):
        read(X[["even"]])


def test_columns_of_categories_share_the_features_that_numbers_leave(monkeypatch):
    monkeypatch.setattr("voronet.fitting.table._MOST_VALUES", 30 * N)
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 10))).add_prefix("x")
    words = [f"w{k % 20}" for k in range(N)]
    assert read(numbers.assign(a=words)).stage.width == 30
    assert read(numbers.assign(a=words, b=words)).stage.width == 30


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (["NA", None, "?", ""], ["NA", "?"]),
        (np.array([1.0, np.nan, 2.0, np.nan]), [1.0, 2.0]),
        (pa.array([1, None, 2**60 + 1, None]), [1, 2**60 + 1]),
        (pd.Series([1, None, 2, None], dtype="Int64"), [1, 2]),
        (pl.Series([1, None, 2, None]), [1, 2]),
    ],
)
def test_only_empty_labels_are_missing(y, labels):
    rows, found = labelled_rows(y, 4)
    assert rows.tolist() == [0, 2]
    assert repr(found.tolist()) == repr(labels)


def test_copies_go_but_rows_that_repeat_by_chance_stay():
    rng = np.random.default_rng(0)

    def kept(X, codes):
        return without_copies([read_column(column, 0, ".") for column in X.T], codes)

    measured = np.c_[rng.normal(size=N), rng.integers(2, size=N)]
    codes = rng.integers(2, size=N)
    assert kept(np.tile(measured, (10, 1)), np.tile(codes, 10)).tolist() == list(range(N))
    coarse = rng.integers(3, size=(N, 2))
    assert len(kept(coarse, coarse.sum(axis=1))) == N


def test_text_ids_and_dates_are_left_out_even_if_some_repeat():
    X = pd.DataFrame(
        {
            "Individual ID": [f"N{k % 120}" for k in range(N)],
            "laid": [f"2007-11-{1 + k % 20:02}" for k in range(N)],
            "site id": ["a", "b"] * (N // 2),
        }
    )
    assert uses(read(X)) == {"Individual ID": "left out", "laid": "left out", "site id": "category"}
    assert set(uses(read(X, include=["Individual ID", "laid"])).values()) == {"category"}


@pytest.mark.parametrize("kind", [int, str])
def test_integers_that_float64_would_merge_are_refused(kind):
    times = [kind(2**60 + 4096 * (k // 2 % 3) + k % 2) for k in range(12)]
    with pytest.raises(ValueError, match="subtract an offset"):
        voronet.fit(pd.DataFrame({"t": times, "colour": ["red"] * 6 + ["blue"] * 6}), [0, 1] * 6)
