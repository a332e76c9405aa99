import json

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import voronet
from tests.raw_tables import customers


def blobs(n, seed):
    """Two classes that a plane parts, with a best possible accuracy of 0.933."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return np.c_[rng.normal(3 * y), rng.normal(0, 1000, n)], y


@pytest.fixture(scope="module")
def fitted():
    X, y = customers(400, 0)
    y = y.astype(object)
    y[:7] = None
    return voronet.fit(X, y, n_jobs=1)


def test_a_messy_table_gives_an_accurate_model_of_raw_columns(fitted, tmp_path):
    Q, truth = customers(1000, 1, strangers=True)
    assert fitted.feature_names == ("age", "income", "plan", "city", "rooms", "member")
    accuracy = np.mean(fitted.predict(Q) == truth)
    assert accuracy > 0.9
    assert abs(fitted.summary().accuracy - accuracy) < 0.06
    fitted.save(tmp_path / "m.vnet")
    loaded = voronet.load(tmp_path / "m.vnet")
    assert np.array_equal(loaded.predict(Q), fitted.predict(Q))
    assert loaded.summary().accuracy == fitted.summary().accuracy


def test_a_cell_may_be_missing_where_none_was_in_training(fitted):
    Q = customers(20, 1)[0]
    filled = Q.assign(income=fitted.inputs.parts[2].fill)
    assert np.array_equal(fitted.predict(Q.assign(income="?")), fitted.predict(filled))


def test_the_report_tells_what_was_done(fitted):
    stated = json.loads(json.dumps(fitted.report.as_dict(), allow_nan=False))
    assert (stated["rows"], stated["unlabelled_rows"], stated["score"]["rows"]) == (400, 7, 393)
    assert stated["columns"][-1]["use"] == "left out"
    assert [c["model"] for c in stated["candidates"] if c["chosen"]] == [stated["chosen"]]
    assert stated["accuracy"] <= stated["score"]["accuracy"]
    for text in ("note", "free text", "7 without a label", "majority", "upgrades"):
        assert text in str(fitted.report)


def test_simple_classes_get_a_few_calibrated_prototypes():
    model = voronet.fit(*blobs(600, 0), n_jobs=1)
    Q, truth = blobs(4000, 1)
    assert model.inputs is None
    assert len(model.codebook.points) <= 6
    assert np.mean(model.predict(Q) == truth) > 0.92
    ideal = 1 / (1 + np.exp(4.5 - 3 * Q[:, 0]))
    assert abs(model.predict_proba(Q)[:, 1] - ideal).mean() < 0.04
    assert voronet.verify(model, Q, truth).ok
    assert not voronet.verify(model, Q, 1 - truth).ok


def test_neither_copies_nor_choosing_flatter_the_accuracy():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 4)), rng.integers(2, size=150)
    report = voronet.fit(np.repeat(X, 4, axis=0), np.repeat(y, 4), n_jobs=1).report
    assert report.repeated_rows == 450
    assert report.accuracy < min(0.58, report.score.accuracy - 0.02)


def test_the_result_does_not_depend_on_the_threads():
    X, y = blobs(100, 0)
    one, two = (voronet.fit(X.astype("float32"), y, n_jobs=n) for n in (1, 2))
    assert one.report.as_dict() == two.report.as_dict()
    assert np.array_equal(one.codebook.points, two.codebook.points)
    assert one.dtype == "float32"


def test_validation_rows_give_the_accuracy_and_a_time_limit_ends_the_search():
    (X, y), (Q, truth) = blobs(100, 0), blobs(300, 1)
    model = voronet.fit(X, y, validation=(Q, truth), time_limit=1e-9, n_jobs=1)
    assert model.report.cut_short
    assert len(model.report.candidates) == 1
    assert model.report.score.accuracy == np.mean(model.predict(Q) == truth)
    assert model.summary().judged_on == "300 validation rows"


def test_a_teacher_of_raw_columns_is_followed_and_asked_about_valid_rows():
    X, y = customers(300, 0)
    encoder = make_column_transformer(
        (SimpleImputer(), ["age", "income"]), (OneHotEncoder(), ["plan", "city", "rooms"])
    )
    teacher = make_pipeline(encoder, DecisionTreeClassifier(max_depth=2)).fit(X, y)
    model = voronet.fit(X, teacher=teacher, categorical="rooms", n_jobs=1)
    Q = customers(1000, 1)[0]
    agreement = np.mean(model.predict(Q) == teacher.predict(Q))
    assert agreement > 0.95 > teacher.score(X, y)
    assert abs(model.report.agreement - agreement) < 0.04
    assert model.summary().accuracy is None


@pytest.mark.parametrize("library", [pa.table, pl.DataFrame])
def test_a_function_is_not_swapped_for_the_labels(library):
    X, y = blobs(36, 0)
    table = library({"a": X[:, 0], "b": X[:, 1].astype(int)})
    asked = []

    def contrary(rows):
        asked.append(type(rows))
        return (np.asarray(rows["a"]) < 1.5).astype(int)

    report = voronet.fit(table, y, teacher=contrary, n_jobs=1).report
    assert set(asked) == {type(table)}
    assert report.agreement > 0.85
    assert report.accuracy < 0.2


def test_a_budget_counts_the_input_stage():
    X, y = customers(300, 0)
    with pytest.raises(ValueError, match=r"max_bytes=100 is too small.* takes \d+ bytes") as error:
        voronet.fit(X, y, max_bytes=100)
    least = int(str(error.value).split("takes ")[1].split()[0])
    model = voronet.fit(X, y, max_bytes=least + 100, time_limit=0.5)
    assert model.to_c().flash_bytes == model.report.flash_bytes <= least + 100


def test_a_budget_refuses_categories_that_its_header_could_not_tell():
    X = np.c_[np.arange(40) % 7, [0.1, 0.2] * 20]
    with pytest.raises(ValueError, match="float32, which cannot hold this table's categories"):
        voronet.fit(X, [0, 1] * 20, max_bytes=4000, categorical=[1])


def test_a_class_that_the_model_loses_is_named():
    X = np.repeat([[0], [100]], 60, axis=0)
    y = np.repeat(["low", "rare", "high"], [57, 3, 60])
    model = voronet.fit(np.r_[X, X + 1], np.r_[y, y], max_bytes=400)
    assert model.predict([[0], [1], [100]]).tolist() == ["low", "low", "high"]
    assert model.summary().lost_classes == ["rare"]


def test_whole_numbers_within_a_budget_give_an_int16_model():
    X, y = blobs(300, 0)
    counts = np.c_[np.rint(100 * X[:, 0]), np.zeros(300)].astype("int16")
    model = voronet.fit(counts, y, max_bytes=400, time_limit=0.5)
    assert model.source.rounding is None
    assert model.to_c(dtype="int16").flash_bytes <= 400
    assert model.report.score.rows == model.summary().judged_rows


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "give the labels y, or a teacher"),
        ([0] * 10, {}, "every row has the label 0"),
        (list("abcdefghij"), {}, "10 of 10 rows have a label of their own"),
        ([0, 1] * 4, {}, "8 labels for 10 rows"),
        ([None] * 10, {}, "no row has a label"),
        ([0, 1] * 5, {"teacher": "forest"}, "teacher must be a fitted classifier or a function"),
        ([0, 1] * 5, {"validation": 0.2}, "validation must be a pair"),
        ([0, 1] * 5, {"max_bytes": "1k"}, "max_bytes must be a whole number"),
    ],
)
def test_bad_requests_are_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        voronet.fit(blobs(10, 0)[0], y, **options)


def test_the_report_counts_many_constant_columns():
    rows = np.random.default_rng(0).normal(size=(40, 2))
    padded = np.hstack([rows, np.zeros((40, 30))])
    lines = str(voronet.fit(padded, rows[:, 0] > 0).report).splitlines()
    assert [line.strip() for line in lines if "constant" in line] == [
        "30 columns  left out (constant)"
    ]
