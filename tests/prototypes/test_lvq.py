import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import voronet
from tests.oracle import brute_force, probes, run_network
from tests.prototypes.samples import blobs, rings
from voronet import LVQ, SOM, Codebook
from voronet.prototypes.lvq.options import RULES
from voronet.support.choices import LVQ_INITS, LVQ_METHODS

X, y = blobs(600)
RNG = np.random.default_rng(1)
# Each has the least accuracy that every method must reach on the half that it has not seen.
AWKWARD = {
    "heavy tails": (RNG.standard_cauchy(X.shape) + 8 * np.eye(3, 4)[y], y, 0.8),
    "wild values": (np.where(RNG.random(X.shape) < 0.005, 1e30, X), y, 0.93),
    "huge": (X * 1e110, y, 0.96),
    "tiny": (X * 1e-110, y, 0.96),
    "far offset": (X + 1e12, y, 0.96),
    "large float32": ((X * 1e30).astype("float32"), y, 0.96),
    "repeated rows": ((X > 2) * 1.0, y, 0.93),
    "wrong labels": (X, np.where(RNG.random(600) < 0.2, RNG.integers(3, size=600), y), 0.75),
    "mostly zeros": (X * (RNG.random(X.shape) < 0.1), y, 0.25),
    "constant": (np.ones_like(X), y, 0.25),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["soft", "olvq1", "gmlvq"])
def test_scikit_learn_checks(method):
    results = check_estimator(LVQ(method=method, steps=300), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_in_a_searched_pipeline():
    X, y = load_wine(return_X_y=True)
    chain = make_pipeline(StandardScaler(), LVQ(3, steps=2000))
    grid = {"standardscaler": ["passthrough", StandardScaler()], "lvq__method": ["lvq1", "glvq"]}
    search = GridSearchCV(chain, grid, cv=3, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.93
    assert np.array_equal(voronet.convert(search).predict(X), search.predict(X))


def test_the_default_matches_all_rows_with_a_fiftieth():
    X, y = load_digits(return_X_y=True)
    lvq = LVQ(18, steps=30_000).fit(X[::2], y[::2])
    answers = lvq.predict(X[1::2])
    assert np.array_equal(answers, brute_force(lvq.prototypes_, lvq.prototype_labels_, X[1::2]))
    reference = np.mean(brute_force(X[::2], y[::2], X[1::2]) == y[1::2])
    assert np.mean(answers == y[1::2]) > reference - 0.025


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", LVQ_METHODS)
@pytest.mark.parametrize("table", AWKWARD)
def test_awkward_tables(table, method):
    rows, labels, least = AWKWARD[table]
    seen = rows[:300], labels[:300]
    lvq = LVQ(6, method, steps=2000).fit(*seen)
    assert set(lvq.prototype_labels_) == {0, 1, 2}
    assert abs(lvq.prototypes_ - rows[0]).max() <= 2.01 * np.ptp(rows)
    assert lvq.score(rows[300:], labels[300:]) >= least


@pytest.mark.parametrize("method", LVQ_METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_never_worse_than_the_start(method, seed):
    # Every row is a prototype at first, and on noise any smoothing loses some of them.
    rows, labels = blobs(60, seed, apart=0)
    for n in (6, 60):
        start = rows[:n], np.r_[0, 1, 2, labels[3:n]]
        lvq = LVQ(method=method, init=start, learning_rate=0.1, steps=1000).fit(rows, labels)
        assert lvq.score(rows, labels) >= np.mean(brute_force(*start, rows) == labels)


@pytest.mark.parametrize("method", LVQ_METHODS)
def test_training_improves_a_poor_start(method):
    rows, labels = rings(600)
    start, end = (LVQ(10, method, "sample", steps=n).fit(rows, labels) for n in (0, 10_000))
    assert end.score(*rings(1000, 1)) > start.score(*rings(1000, 1)) + 0.01


@pytest.mark.parametrize("method", LVQ_METHODS)
@pytest.mark.parametrize("init", LVQ_INITS)
def test_rare_classes_get_prototypes_that_win(method, init):
    rows, labels = X.copy(), y.copy()
    rows[:3], labels[:3] = [[0, 0, 0, 6], [0, 0, 0.3, 6], [-5, -5, 0, 0]], [3, 3, 4]
    lvq = LVQ(8, method, init, steps=2000).fit(rows, labels)
    assert len(lvq.prototypes_) <= 8
    assert lvq.predict(rows[:3]).tolist() == [3, 3, 4]


@pytest.mark.parametrize("init", ["kmeans", "sample"])
def test_prototypes_go_to_the_classes_that_need_them(init):
    rows, labels = rings(400)
    rows, labels = np.vstack([rows, rings(1000)[0] + 20]), np.r_[labels, [2] * 1000]
    counts = np.bincount(LVQ(24, init=init, steps=0).fit(rows, labels).prototype_labels_)
    assert counts.sum() == 24 and counts[2] < 8


def test_the_default_size_follows_the_boundary():
    assert len(LVQ(steps=5000).fit(*blobs(400, apart=8)).prototypes_) == 3
    lvq = LVQ(steps=5000).fit(*rings(400))
    assert 4 < len(lvq.prototypes_) <= 50 and lvq.score(*rings(1000, 1)) > 0.93


@pytest.mark.parametrize("method", LVQ_METHODS)
def test_the_same_seed_gives_the_same_model(method):
    a, b, c = (LVQ(6, method, random_state=s, steps=500).fit(X, y).prototypes_ for s in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)


def test_gmlvq_learns_a_matrix_that_folds_into_the_planes():
    rows = X * [1e4, 1, 1e-4, 1e6]
    lvq = LVQ(3, "gmlvq", steps=5000).fit(rows, y)
    assert lvq.score(rows, y) > 0.97 > 0.5 > LVQ(3, "glvq", steps=5000).fit(rows, y).score(rows, y)
    model, Q = voronet.convert(lvq), np.vstack([rows, probes(X, 50)[100:] * [1e4, 1, 1e-4, 1e6]])
    session = onnxruntime.InferenceSession(model.to_onnx(form="layers").SerializeToString())
    assert np.array_equal(run_network(model.network, Q), lvq.predict(Q))
    assert np.array_equal(session.run(["label"], {"X": Q})[0], lvq.predict(Q))


def test_each_kind_of_given_start():
    points, names = 4 * np.eye(3, 4), np.array(["a", "b", "c"])
    for init in (points, (points, names), Codebook(points, names), Codebook(points)):
        lvq = LVQ(init=init, steps=0).fit(X, names[y])
        np.testing.assert_allclose(lvq.prototypes_, points, atol=1e-6)
        assert lvq.prototype_labels_.tolist() == ["a", "b", "c"]
    som = SOM((3, 3)).fit(X, y)
    assert LVQ(method="lvq1", init=som.codebook_, steps=500).fit(X, y).score(X, y) >= som.score(
        X, y
    )


def test_a_point_that_wins_no_row_makes_way_for_a_class_that_has_none():
    lvq = LVQ(init=[[4, 0, 0, 0], [0, 3, 0, 0], [99, 99, 99, 99]], steps=0).fit(X, y)
    assert sorted(lvq.prototype_labels_) == [0, 1, 2] and lvq.score(X, y) > 0.9


def test_frames_keep_their_names_and_type_and_stay_unchanged():
    frame = pd.DataFrame(X, columns=list("abcd"), dtype="float32")
    model = voronet.convert(LVQ(3, steps=500).fit(frame, y))
    assert (model.feature_names, model.dtype) == (tuple("abcd"), "float32")
    assert np.array_equal(frame, X.astype("float32"))


@pytest.mark.parametrize("init", ["kmeans", "som", X[:6]])
def test_a_stream_leaves_room_for_late_classes(init):
    lvq = LVQ(6, "olvq1", init)
    for rows in np.array_split(np.argsort(y, kind="stable"), 6):
        lvq = pickle.loads(pickle.dumps(lvq.partial_fit(X[rows], y[rows], classes=[0, 1, 2])))
    assert len(lvq.prototypes_) == 6 and lvq.score(X, y) > 0.9


@pytest.mark.parametrize("method", RULES)
def test_a_stream_of_noise_does_not_diverge(method):
    rows, labels = blobs(20_000, classes=8, apart=0)
    lvq = LVQ(8, method, learning_rate=0.1).partial_fit(rows, labels)
    assert abs(lvq.prototypes_).max() <= 2 * np.ptp(rows)


def test_a_refused_batch_loses_nothing():
    lvq = LVQ(3, "lvq1", steps=500).fit(X, y)
    before = lvq.prototypes_.copy()
    for batch, cause in [
        ((X[:2], [0, 7]), "label 7"),
        ((X[:2], ["a", "1"]), "label 'a'"),
        ((X[:2], [0, 1], [0, 1]), "classes must stay"),
        ((X[:2] * np.nan, [0, 1]), "row 0, column 0"),
        ((X[:2, :3], [0, 1]), "3 features"),
    ]:
        with pytest.raises(ValueError, match=cause):
            lvq.partial_fit(*batch)
    assert np.array_equal(lvq.prototypes_, before)
    assert not np.array_equal(lvq.partial_fit(X, y).prototypes_, before)
    assert not hasattr(LVQ(), "partial_fit")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_prototypes": 2}, "at least 3, one a class"),
        ({"n_prototypes": 4.5}, "n_prototypes"),
        ({"method": "lvq4"}, "method"),
        ({"learning_rate": 0.11}, "at most 0.1"),
        ({"steps": -1}, "steps"),
        ({"init": "pca"}, "init"),
        ({"init": X[:3, :2]}, "init .* 2 features"),
        ({"init": X[:3], "n_prototypes": 4}, "init has 3 points"),
        ({"init": (X[:3], [0, 1, 9])}, "label 9"),
        ({"init": (X[:3], [0, 1, 1])}, "no point of class 2"),
        ({"init": Codebook(X[:3], shift=X[0])}, "an affine map"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        LVQ(**options).fit(X, y)


@pytest.mark.parametrize("model", [LVQ(3), SOM()])
@pytest.mark.parametrize(("scale", "cause"), [(1e-200, "scale the features up"), (1e200, "large")])
def test_values_whose_squares_leave_float64_are_refused(model, scale, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X * scale, y)
