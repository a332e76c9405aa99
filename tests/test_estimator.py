import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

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
def test_scaling_is_folded_into_the_prototypes(n, method):
    ours = VoronoiClassifier(n, method=method, scale=True).fit(X, y)
    chain = make_pipeline(StandardScaler(), voronet.LVQ(None if n == "auto" else n, method))
    assert np.array_equal(ours.model_.predict(Q), chain.fit(X, y).predict(Q))
    assert ours.score(X, y) > 0.95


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
        ({"metric": "manhattan"}, "metric"),
        ({"scale": "no"}, "scale"),
        ({"n_prototypes": 0}, "n_prototypes"),
        ({"n_prototypes": "many"}, "n_prototypes"),
        ({"n_prototypes": 3, "init": X[:3]}, "init"),
        ({"n_prototypes": 3, "metric": "cosine"}, "unit length"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        VoronoiClassifier(**options).fit(X, y)
