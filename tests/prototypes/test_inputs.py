"""What LVQ, SOM and VoronoiClassifier all do with frames, huge integers and seeds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import voronet
from tests.prototypes.samples import blobs
from voronet import LVQ, SOM, VoronoiClassifier

X, y = blobs(60, d=3, apart=8)
ESTIMATORS = [
    LVQ(3, "lvq1", steps=100),
    SOM((3, 3), passes=8),
    VoronoiClassifier(),
    VoronoiClassifier(3, method="lvq1", scale=True),
]
pytestmark = pytest.mark.parametrize("estimator", ESTIMATORS, ids=["lvq", "som", "all", "scaled"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        [400, 410, 420],
        [0.5, 1.5, 2.5],
        ["a", 7, "c"],
        [2, 1, 0],
        pd.MultiIndex.from_tuples([("a", "x"), ("a", "y"), ("b", "x")]),
    ],
    ids=["whole", "fractions", "mixed", "backwards", "two levels"],
)
def test_columns_go_by_name_when_the_names_are_not_text(estimator, names):
    frame = pd.DataFrame(X, columns=names)
    fitted = clone(estimator).fit(frame, y)
    for model in (fitted, voronet.convert(fitted)):
        assert np.array_equal(model.predict(frame), y)
        assert np.array_equal(model.predict(frame.iloc[:, ::-1]), y)
    with pytest.raises(ValueError, match="missing"):
        fitted.predict(frame.set_axis([5, 6, 8], axis=1))


@pytest.mark.parametrize("names", [None, list("abc")])
def test_other_reordered_frames_are_refused(estimator, names):
    frame = pd.DataFrame(X, columns=names)
    fitted = clone(estimator).fit(frame, y)
    assert np.array_equal(fitted.predict(frame), y)
    with pytest.raises(ValueError, match="order"):
        fitted.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("wrap", [list, lambda rows: pd.DataFrame(rows, columns=["id", "x"])])
def test_integers_that_float64_would_merge_are_refused(estimator, wrap):
    rows = [[2**60 + step, 0.5] for step in range(3)]
    with pytest.raises(ValueError, match="cannot tell"):
        clone(estimator).fit(wrap(rows), [0, 1, 2])


def test_dates_are_refused(estimator):
    with pytest.raises(ValueError, match="real numbers"):
        clone(estimator).fit(pd.DataFrame({"day": pd.date_range("2020", periods=60)}), y)


def test_a_generator_is_a_seed(estimator):
    seeded = (clone(estimator).set_params(random_state=np.random.default_rng(1)) for _ in "ab")
    first, second = (each.fit(X, y).codebook_.points for each in seeded)
    assert np.array_equal(first, second)
