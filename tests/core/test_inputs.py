import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import voronet
from tests.raw_tables import every_part, model_of
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.core.inputs import stage as stage_module

STAGE = InputStage(
    [
        Numeric(0, fill=9),
        Categorical.one_hot(1, ["007", "b"], missing=True),
        Categorical.ordinal(2, [5, 1], missing=-1, unknown=-2),
        Categorical.ordinal(3, [False, True], missing=-1, unknown=np.nan),
    ],
    4,
    ("n", "t", "k", "b"),
    marks=["NA"],
)
COLUMNS = {
    "extra": ["w", "x", "y", "z"],
    "b": [True, False, None, True],
    "k": [1, None, 5, 2],
    "t": ["007", None, "new", ""],
    "n": [1.5, None, 3, 4],
}
ROWS = list(zip(*(COLUMNS[name] for name in STAGE.names), strict=True))
AS_TYPED = {
    "n": ["1.5", "NA", "3", "4e0"],
    "t": ["007", "NA", "7", ""],
    "k": ["1", "", "5.0", "2"],
    "b": ["True", "FALSE", None, "1"],
}
FEATURES = [[1.5, 1, 0, 0, 1, 1], [9, 0, 0, 1, -1, 0], [3, 0, 0, 0, 0, -1], [4, 0, 0, 1, -2, 1]]


@pytest.mark.parametrize("piece", [12, 1000])
@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS, index=[3, 3, 0, 1]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(COLUMNS).astype("category"),
        pl.DataFrame(COLUMNS, strict=False),
        pl.DataFrame(COLUMNS, strict=False).cast({"t": pl.Categorical}),
        pa.table(COLUMNS),
        pa.table({name: pa.array(cells).dictionary_encode() for name, cells in COLUMNS.items()}),
        pa.table(AS_TYPED),
        ROWS,
        np.array(ROWS, dtype=object),
        pd.DataFrame(ROWS),
    ],
    ids=range(12),
)
def test_every_kind_of_table_gives_the_same_features(table, piece, monkeypatch):
    monkeypatch.setattr(stage_module, "_PIECE_VALUES", piece)
    assert STAGE.transform(table).tolist() == FEATURES
    assert STAGE.transform(table[:0] if table is not ROWS else np.empty((0, 4))).shape == (0, 6)


def test_features_have_names_and_decode():
    assert STAGE.encoded_names == ("n", "t=007", "t=b", "t=missing", "k", "b")
    assert STAGE.decode(np.array(FEATURES[:2])).tolist() == [[1.5, "007", 1, 1], [9, None, None, 0]]


def test_text_that_a_parser_took_for_a_number():
    stage = InputStage([Categorical.ordinal(0, ["007", "true", "2", "02"], -1, -2)], 1)
    assert stage.transform(np.array([[7], [8], [np.nan]])).tolist() == [[0], [-2], [-1]]
    assert stage.transform([[True]]).tolist() == [[1]]
    with pytest.raises(ValueError, match=r"row 1, column 0: 2 may be .* '2' or '02'"):
        stage.transform([["2"], [2]])


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (1, None, r"'income \(€\)': the cell is missing, and the model has no imputer"),
        (0, -np.inf, "'label': infinity"),
        (0, "many", "'label': 'many' is not a number"),
        (3, 2, "'1': 2 is not a category"),
        (4, [1], r"'city': \[1\] is neither"),
    ],
)
def test_a_refused_cell_is_named(column, cell, message, monkeypatch):
    monkeypatch.setattr(stage_module, "_PIECE_VALUES", 100)
    stage, rows = every_part()
    rows[31, column] = cell
    with pytest.raises(ValueError, match=f"row 31, column {message}"):
        stage.transform(rows)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (lambda: [Numeric(1)], "from 0 to 0"),
        (lambda: [Numeric(0, np.nan)], "finite"),
        (lambda: [Numeric(0), Categorical.one_hot(0, ["a"])], "as text and as numbers"),
        (lambda: [Categorical.one_hot(0, ["a", 1])], "all text or all numbers"),
        (lambda: [Categorical.one_hot(0, [1, True])], "distinct"),
        (lambda: [Categorical(0, (), [0, 0], [0, 0], 10**9)], "over the limit"),
    ],
)
def test_a_stage_that_makes_no_sense_is_refused(parts, message):
    with pytest.raises(ValueError, match=message):
        InputStage(parts(), 1)


@pytest.mark.parametrize("norm", [None, "l1"])
def test_a_model_answers_for_raw_rows_as_its_inner_one_for_features(norm, tmp_path, monkeypatch):
    monkeypatch.setattr(stage_module, "_PIECE_VALUES", 1000)
    stage, rows = every_part(norm=norm)
    rows = rows[:-3]
    features = stage.transform(rows)
    model = model_of(stage, rows, n_neighbors=3).with_outliers(reject_rate=0.2, X=rows[60:])
    model.save(tmp_path / "m.vnet")
    assert "unknown" in model.predict(rows)
    for copy in model, voronet.load(tmp_path / "m.vnet"), pickle.loads(pickle.dumps(model)):
        assert (copy.feature_names, copy.summary().features) == (stage.names, 5)
        for method in "predict", "predict_proba", "class_distances", "kneighbors":
            expected = getattr(model.inner, method)(features)
            np.testing.assert_array_equal(getattr(copy, method)(rows), expected)


def test_a_minimised_model_keeps_its_inputs(tmp_path):
    rows = ROWS * 2
    labels = list("abab") * 2
    model = voronet.compile(STAGE.transform(rows), labels).with_inputs(STAGE)
    model.minimize(rows, labels, n_jobs=1).save(tmp_path / "m.vnet")
    small = voronet.load(tmp_path / "m.vnet")
    assert small.predict(pa.table(AS_TYPED)).tolist() == labels[:4]
    assert small.network.feature_names == STAGE.encoded_names
    with pytest.raises(ValueError, match="has an input stage already"):
        small.with_inputs(STAGE)


def test_a_frontier_takes_raw_validation_rows():
    rows = ROWS * 5
    labels = list("abab") * 5
    model = voronet.compile(STAGE.transform(rows), labels).with_inputs(STAGE)
    best = model.frontier(rows, labels, validation=(ROWS, labels[:4]), n_jobs=1)[-1]
    assert best.model.predict(ROWS).tolist() == labels[:4]


def test_a_mixture_of_categories_decodes_to_its_largest_share():
    stage = InputStage([Categorical.one_hot(0, ["a", "b", "c"])], 1)
    shares = np.array([[0.3, 0.4, 0.3], [0.1, 0.2, 0.1], [0, 0, 1]])
    assert stage.decode(shares).tolist() == [["b"], [None], ["c"]]
