import copy
import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import voronet
from tests.oracle import brute_force

RNG = np.random.default_rng(0)
X = np.unique(RNG.integers(100, size=(1500, 3)), axis=0)
Y = np.array(["low", "middle", "high"])[(X.sum(axis=1) + RNG.integers(30, size=len(X))) // 110]
Q = RNG.integers(-20, 120, size=(2000, 3))
EXPECTED = brute_force(X, Y, Q)


@pytest.fixture(scope="module")
def model():
    return voronet.compile(pd.DataFrame(X, columns=list("abc")), Y)


def read_only(rows):
    rows.flags.writeable = False
    return rows


FORMS = {
    "int64": lambda: Q,
    "int8": lambda: Q.astype("int8"),
    "float16": lambda: Q.astype("float16"),
    "float32": lambda: Q.astype("float32"),
    "big-endian": lambda: Q.astype(">f8"),
    "objects": lambda: Q.astype(object),
    "lists": Q.tolist,
    "fortran": lambda: np.asfortranarray(Q, float),
    "strided": lambda: np.repeat(Q.astype(float), 2, axis=1)[:, ::2],
    "read-only": lambda: read_only(Q.astype(float)),
    "pandas": lambda: pd.DataFrame({"c": Q[:, 2], "id": "x", "a": Q[:, 0], "b": Q[:, 1] * 1.0}),
    "polars": lambda: pl.DataFrame({"c": Q[:, 2], "id": "x", "a": Q[:, 0], "b": Q[:, 1] * 1.0}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_input_gives_the_same_labels(model, form):
    rows = FORMS[form]()
    assert np.array_equal(model.predict(rows), EXPECTED)
    assert [model.predict(rows[i : i + 1])[0] for i in range(40)] == list(EXPECTED[:40])


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1, -99])
def test_any_number_of_threads_gives_the_same_labels_and_the_first_fault(model, n_jobs):
    rows = np.tile(Q, (150, 1)).astype(float)
    assert np.array_equal(model.predict(rows, n_jobs), np.tile(EXPECTED, 150))
    rows[[170_001, 290_000], 1] = np.nan
    with pytest.raises(ValueError, match="row 170001, column 'b': NaN"):
        model.predict(rows, n_jobs)


@pytest.mark.parametrize("n_rows", [0, 1, 5, 2000])
@pytest.mark.parametrize("n_jobs", [0, 1.0, 1.5, "2"])
def test_a_bad_n_jobs_is_refused(model, n_jobs, n_rows):
    with pytest.raises(ValueError, match="n_jobs"):
        model.predict(Q[:n_rows].astype(float), n_jobs)


@pytest.mark.parametrize("options", [{}, {"scale": True}, {"metric": "cosine"}])
@pytest.mark.parametrize(("n", "d"), [(50, 2), (50, 20), (4200, 40)])
def test_a_prepared_model_takes_no_rows_and_can_be_copied(n, d, options):
    rows = np.random.default_rng(0).normal(size=(n, d))
    labels = np.arange(n) % 3 + 5
    model = voronet.compile(rows, labels, **options).prepare()
    for each in (model, copy.deepcopy(model).prepare()):
        assert each.predict(rows[:0]).shape == (0,)
        assert np.array_equal(each.predict(rows[:9]), labels[:9])


def test_one_row_is_checked_too(model):
    with pytest.raises(ValueError, match="row 0, column 'c': infinity"):
        model.predict(np.array([[1.0, 2.0, np.inf]]))


def test_a_fresh_copy_is_safe_from_several_threads(model):
    fresh = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(6) as pool:
        for answers in pool.map(fresh.predict, [np.tile(Q, (5, 1))] * 12):
            assert np.array_equal(answers, np.tile(EXPECTED, 5))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_predict_works_after_a_fork(model):
    rows, expected = np.tile(Q, (100, 1)), np.tile(EXPECTED, 100)
    model.predict(rows, 2)

    def child():
        assert np.array_equal(model.predict(rows, 2), expected)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_memory_beyond_input_and_output_is_bounded(model):
    rows = np.tile(Q.astype("int8"), (1500, 1))
    tracemalloc.start()
    answers = model.predict(rows, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - answers.nbytes < 16e6 < rows.size * 8


@pytest.mark.parametrize("matrix", [[[0.3, -1.1], [0.7, 0.9]], [0.3, 1.1]])
def test_a_map_does_not_blur_points_at_a_far_offset(matrix):
    rng, offset = np.random.default_rng(0), 1e13
    points = np.unique(rng.normal(size=(300, 2)) + offset, axis=0)
    labels, rows = np.arange(len(points)) % 3, rng.normal(size=(5000, 2)) + offset
    full = np.diag(matrix) if np.ndim(matrix) == 1 else np.array(matrix)
    gaps = cdist((rows - offset) @ full, (points - offset) @ full)
    answers = voronet.convert(voronet.Codebook(points, labels, matrix=matrix)).predict(rows)
    reached = np.where(labels == answers[:, None], gaps, np.inf).min(axis=1)
    assert (reached <= gaps.min(axis=1) * (1 + 1e-6)).all()


@pytest.mark.parametrize("n_rows", [1, 63, 64, 2500])
def test_whole_number_labels_come_back_from_the_kernels(n_rows):
    rng = np.random.default_rng(0)
    points, rows = rng.random((300, 2)), rng.uniform(-0.5, 1.5, (n_rows, 2))
    labels = rng.choice([-(2**62), -1, 0, 7], 300)
    expected = labels[cdist(rows, points).argmin(axis=1)]
    model = voronet.compile(points, labels).prepare()
    assert np.array_equal(model.predict(rows), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).prepare().predict(rows), expected)
