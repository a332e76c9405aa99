import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings

import voronet
from tests.minimize.problems import islands, polygon
from tests.oracle import lattices, nearest_classes, run_network
from tests.tables import SHAPES, hard_table
from voronet.minimize import api
from voronet.minimize.model_teachers import codebook_teacher
from voronet.minimize.options import MinimizeOptions
from voronet.minimize.settings import LocalSearchSettings, SearchSettings
from voronet.search import Searcher

FEW_ROUNDS = SearchSettings(local_search=LocalSearchSettings(most_rounds=2, epochs=2))


def minimised(X, y, **options):
    return voronet.compile(X, y).minimize(X, y, keep="training", **options)


def briefly_minimised(X, y):
    model = voronet.compile(X, y)
    book = model.codebook
    teacher = codebook_teacher(book, Searcher.of(book), len(X), None, lambda: model.network)
    result = api.minimize(teacher, X, y, MinimizeOptions(settings=FEW_ROUNDS, n_jobs=1))
    assert not result.report.cut_short
    return result.network


@pytest.mark.parametrize("objective", ["units", "planes", "links"])
def test_every_row_keeps_its_label_in_every_form(objective, tmp_path):
    X, y = islands(120, d=2, noise=0.05)
    small, exact = minimised(X, y, objective=objective), voronet.compile(X, y).network
    assert getattr(small.network, f"n_{objective}") < getattr(exact, f"n_{objective}") * 0.7
    small.save(tmp_path / "m.vnet")
    loaded = voronet.load(tmp_path / "m.vnet")
    assert loaded.summary() == small.summary()
    assert loaded.summary().keeps == "every training row"
    session = onnxruntime.InferenceSession(loaded.to_onnx(dtype="float32").SerializeToString())
    labels = session.run(["label"], {"X": X.astype("float32")})[0]
    for answers in (run_network(small.network, X), loaded.predict(X), labels):
        assert np.array_equal(answers, y)


@pytest.mark.parametrize("shape", SHAPES)
def test_hard_tables(shape):
    X, y, _ = hard_table(shape, 3, n=80)
    assert np.array_equal(run_network(briefly_minimised(X, y), X), y)


@pytest.mark.filterwarnings("ignore:the minimised network misses")
@settings(max_examples=25)
@given(lattices())
def test_lattices_keep_each_points_majority(case):
    X, y, _ = case
    answers = run_network(briefly_minimised(X, y), X)
    assert answers.tolist() == [nearest_classes(X, y, row)[0] for row in X]


def test_separable_classes_need_no_hidden_layer_and_the_plane_is_midway():
    X = np.array([[0, 0], [0, 3], [-2, 1], [4, 1], [4, 2], [9, 0]]) + 1e6
    small = minimised(X, [0, 0, 0, 1, 1, 1])
    assert (small.network.depth, small.network.n_planes, small.report.optimal) == (0, 1, True)
    assert small.predict(np.array([[1.98, 1.5], [2.02, 1.5]]) + 1e6).tolist() == [0, 1]


@pytest.mark.parametrize("sides", [3, 5])
def test_a_convex_class_is_one_cell(sides):
    network = minimised(*polygon(sides)).network
    assert (network.depth, network.n_cells, network.n_planes) == (1, 1, sides)


def test_rows_that_differ_only_in_what_a_projection_drops():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(400, 2)) @ rng.normal(size=(2, 140)), np.zeros(400)]
    X[:, :-1] += 0.01 * rng.normal(size=(400, 140))
    y = (np.sin(3 * X[:, 0]) > 0) + 2 * (X[:, 1] > 0)
    twin = X[:1] + 1e-3 * (np.arange(141) == 140)
    X, y = np.vstack([X, twin]), np.append(y, y[0] ^ 1)
    assert np.array_equal(minimised(X, y, time_limit=0).predict(X), y)


def test_the_result_is_never_larger_than_the_network_given():
    X, y = islands(150, noise=0.1)
    first = minimised(X, y)
    again = first.minimize(X, y, random_state=1, time_limit=0)
    assert again.network.n_units <= first.network.n_units
    assert again.report.cut_short and not first.report.cut_short


def test_the_number_of_workers_changes_nothing():
    X, y = islands(150, noise=0.05)
    a, b = (minimised(X, y, n_jobs=n).network for n in (1, 2))
    assert np.array_equal(a.weights, b.weights) and not (a.links != b.links).nnz


def test_ctrl_c_in_a_worker_gives_the_best_so_far(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("voronet.minimize.strategies.local_search.advance", interrupt)
    X, y = islands(150, noise=0.1)
    small = minimised(X, y)
    assert small.report.cut_short and np.array_equal(small.predict(X), y)


def test_float32_export_is_refused_where_it_would_lose_rows():
    X = 1 + np.arange(4)[:, None] * 1e-9
    with pytest.raises(ValueError, match="float32"):
        minimised(X, [0, 0, 1, 1]).to_onnx(dtype="float32")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep": "all"}, "keep"),
        ({"objective": "bytes"}, "objective"),
        ({"tolerance": 0.1}, "tolerance"),
        ({"keep": "accuracy", "tolerance": 2}, "tolerance"),
        ({"keep": "accuracy", "max_units": 2.5}, "max_units"),
        ({"keep": "accuracy", "validation": 3}, "validation"),
        ({"max_units": 3}, "max_units=3"),
        ({"passes": ["tidy"]}, "tidy"),
        ({"time_limit": -1}, "time_limit"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": "a"}, "random_state"),
        ({"passes": 3}, "passes"),
        ({"keep_classes": "no"}, "keep_classes"),
    ],
)
def test_refusals_name_the_cause(options, cause):
    X, y = polygon(3, 60)
    with pytest.raises(ValueError, match=cause):
        voronet.compile(X, y).minimize(X, y, **options)


def test_a_label_that_the_model_lacks_is_named():
    X, y = polygon(3, 60)
    with pytest.raises(ValueError, match="'IN'"):
        voronet.compile(X, y).minimize(X, np.char.upper(y))
