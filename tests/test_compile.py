import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import voronet

X = np.array([[0.0, 0], [4, 0], [0, 4]])


@pytest.mark.parametrize(
    "y",
    [
        ["é", "007", "NA"],
        [True, False, True],
        [0.5, 1.5, -2.0],
        [2**70, 1, 2],
        np.array([b"a", b"b", b"c"]),
        pd.Series(["b", "a", "c"], dtype="category"),
        pd.DataFrame({"label": [3, 1, 2]}),
        [datetime.date(2020, 1, day) for day in (3, 2, 1)],
    ],
)
def test_labels_come_back_as_given(y):
    model, given = voronet.compile(X, y), np.asarray(y, dtype=object).ravel().tolist()
    assert model.predict(X + 0.5).tolist() == given
    assert model.classes.tolist() == sorted(set(given))


@pytest.mark.parametrize(
    ("rows", "y", "cause"),
    [
        ([[0, 0], [1, np.nan]], "ab", "row 1, column 1: NaN"),
        (pd.DataFrame({"w": [0, 1], "h": [np.inf, 1]}), "ab", "row 0, column 'h': infinity"),
        (pd.DataFrame({"w": [0, "tall"]}), "ab", "row 1, column 'w': 'tall' is not a number"),
        (pd.DataFrame([[0, 1]], columns=["w", "w"]), "a", "more than one column is named 'w'"),
        (np.ma.masked_equal([[0], [9]], 9), "ab", "row 1, column 0: NaN"),
        ([[0, 0], [1]], "ab", "differ in length"),
        ([0, 1], "ab", r"shape \(2,\)"),
        (np.empty((0, 2)), "", "a row and a feature"),
        (sparse.eye_array(2), "ab", "sparse"),
        ([[1j], [2]], "ab", "real numbers"),
        (X, "ab", "2 labels for 3 rows"),
        (X, ["a", None, "b"], "row 1: the label is missing"),
        (X, [1.0, 2.0, np.nan], "row 2: the label is missing"),
        (X, ["a", pd.NA, "b"], "row 1: the label is missing"),
        (X, ["a", 1, "b"], "int and str"),
        ([[0], [1e200]], "ab", "row 1: values beyond"),
        ([[0], [1e-200]], "ab", "scale the features up"),
        ([[2**60], [2**60 + 1]], "ab", "subtract an offset"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(rows, y, cause):
    with pytest.raises(ValueError, match=cause):
        voronet.compile(rows, list(y))


def test_predict_names_a_wrong_width_and_missing_columns():
    model = voronet.compile(pd.DataFrame(X, columns=["u", "v"]), [0, 1, 2])
    with pytest.raises(ValueError, match="3 features, but the model takes 2"):
        model.predict(np.ones((1, 3)))
    with pytest.raises(ValueError, match="missing: 'v'"):
        model.predict(pd.DataFrame({"u": [1], "V": [2]}))


def test_repeated_points_vote_and_are_reported():
    model = voronet.compile([[1]] * 3 + [[5]] * 2 + [[-0.0], [0.0]], list("abbdcee"))
    assert model.predict([[1], [5], [0]]).tolist() == ["b", "c", "e"]
    assert model.classes.tolist() == list("abcde")
    assert model.summary().conflicts == 2
    assert "2 points repeated" in str(model)


def test_the_summary_bounds_the_network_until_it_is_built():
    model = voronet.compile(np.arange(10.0)[:, None], [0] * 5 + [1] * 5)
    before, network, after = model.summary(), model.network, model.summary()
    assert (before.rows, before.relevant_points, before.network_built) == (10, 2, False)
    assert (after.planes, after.cells, after.depth, after.network_built) == (1, 1, 0, True)
    assert before.planes >= network.n_planes
    assert "planes" not in str(before)
    assert "1 planes" in str(after)


def test_changing_the_table_later_leaves_the_model_alone():
    rows, y = np.eye(4), np.arange(4)
    model = voronet.compile(rows, y)
    rows[:], y[:] = 0, 0
    assert model.predict(np.eye(4)).tolist() == [0, 1, 2, 3]


def test_scale_and_cosine_change_the_distance():
    rows = [[0, 0, 7], [1, 1000, 7]]
    assert voronet.compile(rows, ["a", "b"]).predict([[1, 400, 7]]) == ["a"]
    assert voronet.compile(rows, ["a", "b"], scale=True).predict([[1, 400, 7]]) == ["b"]
    model = voronet.compile([[1, 0], [90, 90]], ["flat", "steep"], metric="cosine")
    assert model.predict([[1e-200, 1e-200], [1e200, 1e199]]).tolist() == ["steep", "flat"]
    with pytest.raises(ValueError, match="row 1: a zero vector"):
        model.predict([[1, 1], [0, 0]])


def test_small_jobs_load_no_heavy_library(tmp_path):
    script = """if True:
        import sys, numpy, voronet
        rows = numpy.random.default_rng(0).normal(size=(150, 4))
        voronet.compile(rows, rows[:, 0] > 0).save("m.vnet")
        voronet.load("m.vnet").predict(rows)
        print([name for name in ("numba", "onnx", "scipy", "sklearn") if name in sys.modules])
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr


def test_scaling_beside_a_far_outlier_does_not_blur_the_other_rows():
    X = np.array([[0.0], [1e-3], [2e-3], [3e-3], [1e15]])
    model = voronet.compile(X, [0, 1, 0, 1, 0], scale=True)
    assert model.predict([[0.4e-3], [0.6e-3], [1.6e-3], [2.6e-3]]).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "name",
    [
        "progress.shown",
        "limits.MOST_ROWS",
        "builder.build_network",
        "plot.regions",
        "dask.deployed",
    ],
)
def test_documented_modules_are_reachable_after_a_bare_import(name):
    subprocess.run([sys.executable, "-c", f"import voronet; voronet.{name}"], check=True)
