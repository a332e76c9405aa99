"""A source's own rounding is reproduced or refused, and its points decode."""

import numpy as np
import pytest
from sklearn import decomposition as dec
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection

from voronet import LVQ, convert

ONE = KNeighborsClassifier(1)
STEPS = [
    "passthrough",
    pre.StandardScaler(),
    pre.StandardScaler(with_mean=False),
    pre.RobustScaler(),
    pre.MinMaxScaler(),
    pre.MaxAbsScaler(),
    dec.PCA(whiten=True, svd_solver="full"),
    dec.TruncatedSVD(2, random_state=0),
    LDA(),
    GaussianRandomProjection(2, random_state=0),
    make_pipeline(pre.StandardScaler(), dec.IncrementalPCA(batch_size=50)),
    make_pipeline(pre.StandardScaler(), NeighborhoodComponentsAnalysis(max_iter=1)),
]
MODELS = [
    ONE,
    NearestCentroid(),
    NearestCentroid(priors=[0.5, 0.3, 0.2]),
    NearestCentroid(shrink_threshold=0.1),
    KMeans(8, n_init=1, random_state=0),
]


def readings(dtype, start=1.7e9):
    """150 rows to fit and 2,000 to try: a time within an hour, and two measurements."""
    rng = np.random.default_rng(0)
    unit = rng.random((2150, 3))
    rows = (unit * [3600, 2000, 500] + [start, 0, 0]).astype(dtype)
    y = np.digitize(unit[:, 0] + 0.3 * unit[:, 1] + rng.normal(0, 0.1, 2150), [0.45, 0.85])
    return rows[:150], y[:150], rows[150:]


def differing(source, rows):
    return np.sum(convert(source).predict(rows) != source.predict(rows))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_rows_near_zero_convert_and_timestamps_convert_or_are_refused(step, dtype):
    for model in MODELS:
        source = clone(make_pipeline(step, model))
        X, y, rows = readings(dtype, start=0)
        assert differing(source.fit(X, y), rows) == 0
        X, y, rows = readings(dtype)
        try:
            assert differing(source.fit(X, y), rows) <= 2, model
        except ValueError as error:
            assert "subtract an offset" in str(error)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("scaler", [pre.StandardScaler(), pre.RobustScaler()], ids=repr)
@pytest.mark.parametrize("model", [*MODELS[:3], MODELS[4]], ids=repr)
def test_a_scaler_that_centres_first_is_reproduced_on_timestamps(scaler, model, dtype):
    X, y, rows = readings(dtype)
    assert differing(clone(make_pipeline(scaler, model)).fit(X, y), rows) == 0


@pytest.mark.parametrize(
    ("source", "dtype", "cause"),
    [
        (make_pipeline(pre.MinMaxScaler(), ONE), "float32", "in float32.*StandardScaler first"),
        (MODELS[4], "float32", "in float32"),
        (make_pipeline(pre.StandardScaler(), MODELS[3]), "float32", "whether that was float32"),
    ],
)
def test_refusals_name_the_cure(source, dtype, cause):
    with pytest.raises(ValueError, match=cause):
        convert(clone(source).fit(*readings(dtype)[:2]))


def test_min_max_on_float64_timestamps_converts():
    X, y, rows = readings("float64")
    assert differing(clone(make_pipeline(pre.MinMaxScaler(), ONE)).fit(X, y), rows) == 0


def test_a_subclass_of_our_own_may_not_predict_otherwise():
    class Negated(LVQ):
        def predict(self, X):
            return super().predict(-X)

    with pytest.raises(ValueError, match=r"overrides LVQ\.predict"):
        convert(Negated(3, steps=50).fit(*readings("float64", start=0)[:2]))


@pytest.mark.parametrize("whiten", [False, True])
def test_behind_a_scaler_and_a_projection_the_shortest_preimage_is_decoded(whiten):
    X, y = wide(10.0 ** np.array([-4, 4, 0, 2, -2, 0, 1]))
    source = make_pipeline(pre.StandardScaler(), dec.PCA(3, whiten=whiten), clone(ONE)).fit(X, y)
    book = convert(source).codebook
    decoded = book.decode(np.arange(len(book.points)))
    assert source[:-1].transform(decoded) == pytest.approx(book.points, abs=1e-6)
    other = source[:-1].inverse_transform(book.points)
    ours, theirs = (np.linalg.norm(rows - X.mean(axis=0), axis=1) for rows in (decoded, other))
    assert (ours <= theirs).all()


def wide(units):
    """Rows with a constant feature, and one that is the sum of two others."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(80, 5)) @ rng.normal(size=(5, 5)) + 3
    return np.c_[X, np.zeros(80), X[:, 0] + X[:, 1]] * units, 1 * (X[:, 0] > 3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("units", [1, 10.0 ** np.array([-4, 4, 0, 2, -2, 0, 1])])
@pytest.mark.parametrize(
    "steps",
    [
        [dec.PCA(4)],
        [dec.PCA(3, whiten=True)],
        [dec.PCA(svd_solver="full")],
        [dec.PCA(3), pre.MinMaxScaler()],
        [pre.StandardScaler(), dec.PCA(svd_solver="full")],
        [SelectKBest(k=4), dec.PCA(2)],
        [dec.PCA(4), SelectKBest(k=2)],
    ],
    ids=repr,
)
def test_points_decode_as_the_steps_invert_them(steps, units, metric):
    X, y = wide(units)
    source = clone(make_pipeline(*steps, KNeighborsClassifier(1, metric=metric))).fit(X, y)
    model = convert(source)
    book = model.codebook
    expected = source[:-1].inverse_transform(book.points)
    decoded = book.decode(np.arange(len(book.points)))
    assert (abs(decoded - expected) <= 1e-6 * (X.std(axis=0) + 1e-3 * X.std())).all()
    assert book.distortion(X) <= 4 * np.square(X).sum(axis=1).mean()
    point = model.explain(X[0]).base_point
    assert list(point.values.values()) == pytest.approx(decoded[point.index], abs=1e-9)
