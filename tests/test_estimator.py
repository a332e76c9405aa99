import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator, check_fit2d_1sample

import voronet
from tests.oracle import brute_force, probes
from voronet import VoronoiClassifier

X, y = load_wine(return_X_y=True)
Q = probes(X, 40)[80:]


def standardised(rows):
    return (rows - X.mean(axis=0)) / X.std(axis=0)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    results = check_estimator(VoronoiClassifier(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("options", "space"),
    [({}, np.asarray), ({"scale": True}, standardised), ({"metric": "cosine"}, unit)],
)
def test_without_prototypes_it_is_the_nearest_neighbour(options, space):
    answers = VoronoiClassifier(**options).fit(X, y).predict(Q)
    assert np.array_equal(answers, brute_force(space(X), y, space(Q)))


@pytest.mark.parametrize(("n", "method"), [(6, "lvq1"), (6, "gmlvq"), ("auto", "soft")])
def test_scaled_prototypes_are_in_the_users_units(n, method):
    ours = VoronoiClassifier(n, method=method, scale=True).fit(X, y)
    book = ours.codebook_
    assert not book.mapped and abs(standardised(book.points)).max() < 6
    space = (lambda rows: rows @ book.matrix) if method == "gmlvq" else standardised
    assert np.array_equal(ours.predict(Q), brute_force(space(book.points), book.labels, space(Q)))
    assert ours.score(X, y) > 0.95


@pytest.mark.parametrize("n", [None, 2])
@pytest.mark.parametrize(("unit", "offset"), [(1e-170, 0), (1, 1e14)])
def test_scaling_sees_tiny_and_far_features_and_no_rounding_noise(n, unit, offset):
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    signal = 8 * labels + rng.normal(size=200)
    rows = np.c_[signal * unit + offset, rng.choice([0.3, 0.1 + 0.2], 200), rng.normal(size=200)]
    ours = VoronoiClassifier(n, method="lvq1", scale=True).fit(rows[:100], labels[:100])
    assert ours.codebook_.matrix[:2] == pytest.approx([1 / signal[:100].std() / unit, 1], rel=0.01)
    assert ours.score(rows[100:], labels[100:]) > 0.97


def test_scaled_prototypes_need_no_double_in_float32_c():
    model = VoronoiClassifier(6, method="lvq1", scale=True).fit(X, y).model_
    before_distances = model.to_c(dtype="float32").text.split("/* Small distances are exact")[0]
    assert "model_predict_proba(" in before_distances and "double" not in before_distances


@pytest.mark.parametrize("options", [{}, {"n_prototypes": 3}, {"n_prototypes": 3, "scale": True}])
def test_the_model_keeps_column_names_and_type(options):
    frame = pd.DataFrame(X[:, :3], columns=list("abc"), dtype="float32")
    fitted = VoronoiClassifier(**options).fit(frame, y)
    assert (fitted.model_.feature_names, fitted.model_.dtype) == (tuple("abc"), "float32")
    assert np.array_equal(fitted.model_.predict(frame[list("cab")]), fitted.predict(frame))


def test_a_searched_pipeline_converts_as_a_whole():
    chain = make_pipeline(PCA(5), VoronoiClassifier())
    search = GridSearchCV(chain, {"voronoiclassifier__scale": [False, True]}, cv=3).fit(X, y)
    assert search.best_params_ == {"voronoiclassifier__scale": True}
    assert np.array_equal(voronet.convert(search).predict(Q), search.predict(Q))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "chebyshev"}, "metric"),
        ({"scale": "no"}, "scale"),
        ({"n_prototypes": 0}, "n_prototypes"),
        ({"n_prototypes": "many"}, "n_prototypes"),
        ({"n_prototypes": 3, "init": X[:3]}, "init"),
        ({"n_prototypes": 3, "n_neighbors": 3}, "one neighbour"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"max_units": 9}, "max_units needs"),
        ({"minimize": "training", "tolerance": 0.1}, "tolerance needs"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        VoronoiClassifier(**options).fit(X, y)


def test_a_minimised_classifier_is_not_converted_to_its_base_points():
    fitted = VoronoiClassifier(scale=True, minimize="training", n_jobs=1).fit(X[::6], y[::6])
    assert fitted.model_.codebook is None
    assert fitted.score(X[::6], y[::6]) == 1
    with pytest.raises(ValueError, match="use its model_"):
        voronet.convert(make_pipeline(fitted))


def test_an_unmet_request_leaves_no_unminimised_model():
    classifier = VoronoiClassifier(minimize="training", max_units=0, n_jobs=1)
    with pytest.raises(ValueError, match="max_units=0"):
        classifier.fit([[0.0], [1.0]], [0, 1])
    with pytest.raises(NotFittedError):
        classifier.predict([[0.0]])


def test_one_row_is_refused_in_the_words_of_scikit_learn():
    check_fit2d_1sample("VoronoiClassifier", VoronoiClassifier(minimize="accuracy"))


def test_a_budget_drops_classes_only_if_asked_to():
    labels = np.arange(200) % 5
    rows = labels[:, None] + np.random.default_rng(0).normal(scale=0.05, size=(200, 1))
    classifier = VoronoiClassifier(minimize="accuracy", max_units=2, n_jobs=1)
    with pytest.raises(ValueError, match="keep_classes=False"):
        classifier.fit(rows, labels)
    with pytest.warns(UserWarning, match="class"):
        classifier.set_params(keep_classes=False).fit(rows, labels)
    assert len(set(classifier.predict(rows))) == 2


def test_convert_keeps_the_input_stage_that_it_chose():
    frame = pd.DataFrame({"size": np.arange(60.0) % 7, "load": np.arange(60.0) % 2 * 9})
    frame.loc[::9, "size"] = np.nan
    labels = np.where(frame["load"] > 0, "stop", "go")
    auto = VoronoiClassifier(auto=True, n_jobs=1)
    search = GridSearchCV(make_pipeline(auto), {}, cv=[(np.arange(30), np.arange(30, 40))])
    search.fit(frame[:40], labels[:40])
    for source in search, search.best_estimator_, search.best_estimator_[-1]:
        assert (voronet.convert(source).predict(frame[40:]) == labels[40:]).all()
    with pytest.raises(ValueError, match="imputes columns itself"):
        voronet.convert(make_pipeline(StandardScaler(), auto).fit(frame[:40], labels[:40]))
    filled = make_pipeline(SimpleImputer(), StandardScaler(), auto).fit(frame[:40], labels[:40])
    assert (voronet.convert(filled).predict(frame[40:]) == labels[40:]).all()


def test_it_can_choose_for_a_raw_table():
    frame = pd.DataFrame({"size": np.arange(60.0) % 7, "colour": ["red", "green"] * 30})
    frame.loc[::9, "size"] = np.nan
    labels = np.where(frame["colour"] == "red", "stop", "go")
    fitted = VoronoiClassifier(auto=True, n_jobs=1).fit(frame[:40], labels[:40])
    assert fitted.score(frame[40:], labels[40:]) == 1
    assert fitted.predict_proba(frame[40:]).shape == (20, 2)
    assert fitted.feature_names_in_.tolist() == ["size", "colour"]
    with pytest.raises(ValueError, match="leave scale out"):
        VoronoiClassifier(auto=True, scale=True).fit(frame, labels)
