import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minisom import MiniSom
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import decomposition as dec
from sklearn import feature_selection as select
from sklearn import preprocessing as pre
from sklearn import random_projection as project
from sklearn.base import clone
from sklearn.cluster import BisectingKMeans, KMeans, MiniBatchKMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import DistanceMetric
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid, NeighborhoodComponentsAnalysis
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier

from tests.oracle import brute_force
from voronet import LVQ, SOM, Codebook, convert
from voronet.adapters import as_source
from voronet.core.vote import Calibration, Vote

rng = np.random.default_rng(0)
codes = rng.choice(4, 120, p=[0.5, 0.25, 0.15, 0.1])
MIX = rng.normal(size=(5, 5)) * [1, 5, 0.2, 2, 1]
X = (rng.normal(size=(120, 5)) + rng.normal(size=(4, 5))[codes]) @ MIX + [3, -8, 1, 0, 5]
y = np.array(list("dcba"))[codes]
Q = X[rng.integers(120, size=400)] + rng.normal(size=(400, 5)) * X.std(axis=0)
COVARIANCE = np.cov(X.T)
SKEW = np.triu(np.ones((5, 5))) - np.tril(np.ones((5, 5)))


def one(metric="minkowski", algorithm="auto", **parameters):
    return KNeighborsClassifier(1, metric=metric, algorithm=algorithm, metric_params=parameters)


def answers(book, rows):
    return book.labels[cdist(book.embedding.apply(rows), book.sites).argmin(axis=1)]


def assert_reproduced(source, rows=Q):
    assert np.array_equal(answers(as_source(source), rows), source.predict(rows))


STEPS = [
    *(pre.StandardScaler(with_mean=a, with_std=b) for a in (True, False) for b in (True, False)),
    pre.RobustScaler(),
    pre.RobustScaler(with_centering=False, unit_variance=True),
    pre.RobustScaler(with_scaling=False),
    pre.MinMaxScaler((-2, 7)),
    pre.MaxAbsScaler(),
    pre.FunctionTransformer(),
    dec.PCA(3),
    dec.PCA(3, whiten=True),
    dec.IncrementalPCA(3, whiten=True),
    dec.TruncatedSVD(3, random_state=0),
    dec.FastICA(3, random_state=0, tol=1),
    LDA(),
    LDA(solver="eigen", n_components=3, shrinkage=0.1),
    NeighborhoodComponentsAnalysis(3, max_iter=2),
    project.GaussianRandomProjection(3, random_state=0),
    project.SparseRandomProjection(3, density=0.9, random_state=0),
    select.VarianceThreshold(),
    select.SelectKBest(k=3),
    select.SelectPercentile(percentile=99),
    select.SelectFromModel(DecisionTreeClassifier(random_state=0), max_features=3, threshold=0),
]
MODELS = [
    one(),
    one("cosine"),
    KNeighborsClassifier(1, weights="distance"),
    NearestCentroid(),
    NearestCentroid(shrink_threshold=0.3, priors="empirical"),
    KMeans(6, random_state=0),
    MiniBatchKMeans(6, random_state=0),
]


@pytest.mark.parametrize("step", [*STEPS, LDA(n_components=2)], ids=repr)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])  # only cosine sees a wrong offset
def test_each_step(step, metric):
    assert_reproduced(make_pipeline(clone(step), one(metric)).fit(X, y))


@given(st.lists(st.sampled_from(STEPS[:13]), max_size=4), st.sampled_from(MODELS))
def test_chains_of_steps(steps, model):
    assert_reproduced(make_pipeline(*map(clone, steps), clone(model)).fit(X, y))


@pytest.mark.parametrize("algorithm", ["brute", "ball_tree"])
@pytest.mark.parametrize("steps", [[], [pre.MinMaxScaler()]])
@pytest.mark.parametrize(
    ("metric", "parameters"),
    [
        ("l2", {}),
        ("minkowski", {"w": np.array([1, 0, 30, 0.1, 2])}),
        ("seuclidean", {"V": X.var(axis=0)}),
        ("mahalanobis", {"VI": np.linalg.inv(COVARIANCE) + SKEW}),
        ("mahalanobis", {"VI": MIX[:, :2] @ MIX[:, :2].T}),
    ],
)
def test_metrics(metric, parameters, steps, algorithm):
    assert_reproduced(make_pipeline(*steps, one(metric, algorithm, **parameters)).fit(X, y))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("steps", [[], [pre.StandardScaler(), dec.PCA(4)]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"p": 1},
        {"metric": "l1"},
        {"metric": "cityblock"},
        {"metric": "cosine"},
        {"p": 1, "metric_params": {"w": np.array([1, 0, 30, 2])}},
        {"p": 2, "metric_params": {"w": np.array([1, 0, 30, 2])}},
        {"metric": "seuclidean", "metric_params": {"V": np.array([1, 9, 3, 2])}},
    ],
    ids=repr,
)
def test_votes(options, steps, weights):
    last = KNeighborsClassifier(6, weights=weights, **options)
    source = clone(make_pipeline(*steps, last)).fit(X[:, :4], y)
    model = convert(source)
    rows = Q[:, :4]
    assert np.array_equal(model.predict(rows), source.predict(rows))
    assert model.predict_proba(rows) == pytest.approx(source.predict_proba(rows))
    distances, numbers = source[-1].kneighbors(source[:-1].transform(rows) if steps else rows)
    assert model.kneighbors(rows)[0] == pytest.approx(distances)
    assert np.array_equal(model.kneighbors(rows)[1], numbers)


@pytest.mark.parametrize("p", [1, 2])
def test_ties_are_no_reason_to_refuse_a_vote(p):
    grid = np.random.default_rng(3).integers(3, size=(120, 3))
    assert as_source(KNeighborsClassifier(4, p=p).fit(grid, y)).vote.n_neighbors == 4


@pytest.mark.parametrize("p", [1, 2])
def test_rounding_that_decides_a_vote_is_refused(p):
    source = make_pipeline(pre.MinMaxScaler(), KNeighborsClassifier(p=p))
    with pytest.raises(ValueError, match="rounding error"):
        as_source(source.fit((X + 3e6).astype("float32"), y))


def test_a_calibration_lasts_until_the_labels_change():
    book = Codebook(X, y, vote=Vote(calibration=Calibration(1, 1, 1)))
    assert as_source(Pipeline([("a", dec.PCA().fit(X)), ("b", book)])).vote == book.vote
    assert as_source(book, Q, Q[:, 0] > 3).vote == Vote()


def test_mahalanobis_from_a_covariance():
    assert_reproduced(one("mahalanobis", "ball_tree", V=COVARIANCE).fit(X, y))


def test_mahalanobis_with_features_in_very_different_units():
    units, inverse = 10.0 ** np.array([-7, 0, 7, 3, -3]), np.linalg.inv(COVARIANCE)
    source = one("mahalanobis", VI=inverse / np.outer(units, units)).fit(X * units, y)
    expected = y[cdist(Q, X, "mahalanobis", VI=inverse).argmin(axis=1)]
    assert np.array_equal(answers(as_source(source), Q * units), expected)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("priors", [[0.7, 0, 0.2, 0.1], [1, 1, 1, 1], [5, 1, 1, 1]])
def test_priors_beside_a_constant_feature(priors):
    source = NearestCentroid(priors=priors).fit(X * [1, 1, 0, 1, 1], y)
    assert_reproduced(source)
    assert as_source(source).classes.tolist() == list("abcd")


@pytest.mark.parametrize("first", ["passthrough", select.VarianceThreshold()])
def test_a_far_offset_costs_no_digits(first):
    far = X + 1e13
    source = make_pipeline(first, pre.StandardScaler(), one()).fit(far, y)
    assert as_source(source).embedding.apply(far) == pytest.approx(
        source[:-1].transform(far), abs=1e-12
    )


def test_a_float32_fit_keeps_its_type_and_its_rounded_mean():
    far = (X + 1e5).astype("float32")
    source = make_pipeline(pre.StandardScaler(), one()).fit(far, y)
    book = as_source(source)
    assert book.dtype == "float32"
    assert book.embedding.apply(far) == pytest.approx(source[0].transform(far), abs=1e-6)


def test_sparse_fits():
    rows = sparse.csr_array(X * (abs(X) > 2))
    assert_reproduced(make_pipeline(pre.StandardScaler(with_mean=False), one()).fit(rows, y))
    with pytest.raises(ValueError, match="too large to make dense"):
        as_source(one().fit(sparse.eye_array(120, 10**7, format="csr"), y))


def test_wrappers_and_column_names():
    frame = pd.DataFrame(X, columns=list("vwxyz"))
    frozen = FrozenEstimator(pre.StandardScaler().set_output(transform="pandas").fit(frame))
    inner = make_pipeline(dec.PCA(3).set_output(transform="pandas"), "passthrough", one())
    chain = Pipeline([("none", None), ("scale", frozen), ("rest", inner)])
    search = GridSearchCV(chain, {"rest__pca__whiten": [False, True]}, cv=2).fit(frame, y)
    book = as_source(search)
    assert book.feature_names == tuple("vwxyz")
    assert np.array_equal(answers(book, Q), search.predict(pd.DataFrame(Q, columns=frame.columns)))


class Halved(KNeighborsClassifier):
    def fit(self, X, y):
        return super().fit(X[::2], y[::2])


class Reversed(KNeighborsClassifier):
    def kneighbors(self, X, **options):
        return super().kneighbors(-X, **options)


class Squashed(pre.StandardScaler):
    def transform(self, X):
        return np.tanh(super().transform(X))


def test_a_subclass_may_change_only_the_fit():
    assert_reproduced(make_pipeline(type("Own", (dec.PCA,), {})(3), Halved(1)).fit(X, y))
    patched = one().fit(X, y)
    patched.predict = len
    with pytest.raises(ValueError, match=r"overrides KNeighborsClassifier\.predict"):
        as_source(patched)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (KNeighborsClassifier(121), "n_neighbors is 121"),
        (KNeighborsClassifier(3, weights="distance", metric="sqeuclidean"), "squared distance"),
        (KNeighborsClassifier(1, p=3), "p=3"),
        (KNeighborsClassifier(1, p=3, metric_params={"p": 2}), "p=3"),
        (KNeighborsClassifier(1, weights=np.negative), "weights"),
        (one(p=4), "p=4"),
        (one("chebyshev"), "chebyshev"),
        (one(lambda a, b: abs(a - b).sum()), "metric=<function"),
        (one(DistanceMetric.get_metric("manhattan"), "brute"), "Manhattan"),
        (one("euclidean", "brute", w=np.ones(5)), "'w'"),
        (one("mahalanobis", "brute"), "needs V or VI"),
        (one("mahalanobis", "brute", VI=np.diag([1, 1, 1, 1, -1e-20])), "semi-definite"),
        (one("seuclidean", "brute", V=np.zeros(5)), "positive"),
        (NearestCentroid("manhattan"), "manhattan"),
        (BisectingKMeans(3), "BisectingKMeans"),
        (DecisionTreeClassifier(), "DecisionTreeClassifier"),
        (Reversed(1), "kneighbors"),
        (make_pipeline(Squashed(), one()), "overrides StandardScaler.transform"),
        (make_pipeline(pre.MinMaxScaler(clip=True), one()), "clip"),
        (make_pipeline(pre.FunctionTransformer(np.tanh), one()), "FunctionTransformer"),
        (make_pipeline(KMeans(3), one()), "KMeans.*affine"),
        (make_pipeline(pre.StandardScaler(), "passthrough"), "StandardScaler"),
        (make_pipeline("passthrough"), "no model"),
        (GridSearchCV(one(), {"leaf_size": [9]}, refit=False), "refit=False"),
    ],
)
def test_refusals_name_the_cause(source, cause):
    source.fit(X, y)
    with pytest.raises(ValueError, match=cause):
        as_source(source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (one(), "not fitted"),
        (make_pipeline(dec.PCA(), one().fit(X, y)), "PCA instance is not fitted"),
        (make_pipeline(dec.PCA(2).fit(X), one().fit(X, y)), "gives 2 features"),
        (make_pipeline(select.SelectKBest(k=2).fit(X, y), one().fit(X, y)), "gives 2 features"),
        (make_pipeline(select.SelectKBest(), one().fit(X, y)), "not fitted"),
        (one().fit(X, np.c_[y, y]), "multi-output"),
        (one().fit(X, y).set_params(metric="manhattan"), "after fit"),
        (KMeans, "is a class"),
        (X, "use Codebook"),
        (None, "NoneType"),
    ],
)
def test_what_is_no_fitted_model(source, cause):
    with pytest.raises(ValueError, match=cause):
        as_source(source)


def trained_map(rows=X, **options):
    som = MiniSom(3, 4, 5, random_seed=0, **options)
    som.random_weights_init(rows)
    som.train(rows, 200)
    return som


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_minisom_winners(distance):
    som = trained_map(activation_distance=distance, topology="hexagonal")
    winners = [np.ravel_multi_index(som.winner(row), (3, 4)) for row in Q]
    assert answers(as_source(som), Q).tolist() == winners


def test_minisom_distances_that_are_refused():
    with pytest.raises(ValueError, match="manhattan"):
        as_source(trained_map(activation_distance="manhattan"))
    with pytest.raises(ValueError, match="larger values"):
        as_source(trained_map(X * 1e-5, activation_distance="cosine"))


def test_a_vote_labels_the_units_that_win_rows():
    som = trained_map()
    votes = som.labels_map(X, y)
    units = np.array([som.get_weights()[place] for place in votes])
    labels = [max(sorted(counts), key=counts.get) for counts in votes.values()]
    assert np.array_equal(answers(as_source(som, X, y), Q), brute_force(units, labels, Q))


def test_a_vote_takes_rows_as_the_pipeline_does():
    source = make_pipeline(dec.PCA(2), KMeans(5, random_state=0)).fit(X)
    majority = np.array([pd.Series(y[source.predict(X) == k]).mode()[0] for k in range(5)])
    assert np.array_equal(answers(as_source(source, X, y), Q), majority[source.predict(Q)])


def test_rows_that_would_go_unused_are_refused():
    with pytest.raises(ValueError, match="both X and y"):
        as_source(trained_map(), X)
    with pytest.raises(ValueError, match="labels of its own"):
        as_source(one().fit(X, y), X, y)


@pytest.mark.parametrize("model", [LVQ(8, "gmlvq", steps=500), SOM((3, 3), passes=2)], ids=repr)
def test_our_own_models(model):
    with pytest.raises(ValueError, match="not fitted"):
        as_source(model)
    assert_reproduced(make_pipeline(pre.MinMaxScaler(), clone(model)).fit(X, y))


def test_a_new_vote_reaches_the_units_that_a_map_dropped():
    som = SOM((8, 8), passes=2).fit(X[:20], y[:20])
    assert len(som.dropped_units_) >= 44
    book = as_source(som, som.prototypes_, np.arange(64))
    assert np.array_equal(book.points, som.prototypes_)


DEPENDENT = np.c_[X, X.sum(axis=1)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "source",
    [
        make_pipeline(dec.PCA(whiten=True, svd_solver="full"), one()),
        make_pipeline(dec.PCA(whiten=True, svd_solver="full"), one("cosine")),
        make_pipeline(dec.PCA(svd_solver="full"), pre.StandardScaler(), KMeans(random_state=0)),
        make_pipeline(dec.TruncatedSVD(6, random_state=0), pre.StandardScaler(), one()),
        make_pipeline(dec.FastICA(max_iter=3, random_state=0), one()),
        make_pipeline(dec.PCA(svd_solver="full"), NearestCentroid(priors="empirical")),
    ],
)
def test_magnified_rounding_is_refused(source, dtype):
    with pytest.raises(ValueError, match="rounding error"):
        as_source(clone(source).fit(DEPENDENT.astype(dtype), y))


@pytest.mark.parametrize("step", [dec.PCA(), dec.PCA(5, whiten=True)], ids=repr)
def test_dependent_features_convert_if_no_rounding_is_magnified(step):
    source = make_pipeline(step, one()).fit(DEPENDENT, y)
    assert_reproduced(source, np.c_[Q, Q.sum(axis=1)])


def test_priors_beside_a_constant_whose_mean_is_rounded():
    source = NearestCentroid(priors="empirical").fit(np.c_[X, np.full(120, 0.1)], y)
    with pytest.raises(ValueError, match="feature 5 is constant"):
        as_source(source)


@pytest.mark.parametrize("width", [2, 4, 2000])
def test_priors_need_no_square_matrix_for_wide_rows(width):
    rows = np.random.default_rng(1).normal(size=(300, width))
    source = NearestCentroid(priors="empirical").fit(rows[:120], y)
    assert_reproduced(source, rows)
    assert as_source(source).matrix.shape == (width, min(width, 4) + 1)


def test_column_names_seen_only_by_a_step_that_changes_nothing():
    source = make_pipeline(pre.FunctionTransformer(validate=True), one())
    book = as_source(source.fit(pd.DataFrame(X, columns=list("vwxyz")), y))
    assert book.feature_names == tuple("vwxyz")


@pytest.mark.parametrize("kept", [5, 290])
@pytest.mark.parametrize("model", [MODELS[0], MODELS[1], MODELS[4]], ids=repr)
@pytest.mark.parametrize("between", [None, pre.MinMaxScaler((1, 2)), dec.PCA(5, random_state=0)])
def test_selectors_of_wide_rows_take_no_more_room_than_the_table(kept, model, between):
    rows = np.random.default_rng(2).normal(3, size=(200, 300))
    steps = select.SelectKBest(k=295), pre.RobustScaler(), select.SelectKBest(k=kept), between
    source = clone(make_pipeline(*steps, model)).fit(rows[:40], y[:40])
    assert np.array_equal(convert(source).predict(rows), source.predict(rows))
    assert as_source(source).matrix.size <= rows[:40].size
