"""The vote's rules and refusals. `test_chain.py` holds every back end to them."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import voronet

RNG = np.random.default_rng(0)
X, Q = RNG.normal(size=(2, 300, 4))
Y = RNG.integers(3, size=300)
LINE = np.arange(10.0)[:, None]
HALVES = ["a"] * 5 + ["b"] * 5


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("k", [1, 4, 300])
def test_everything_is_as_in_scikit_learn(k, weights, metric):
    model = voronet.compile(X, Y, n_neighbors=k, weights=weights, metric=metric).prepare()
    source = KNeighborsClassifier(k, weights=weights, metric=metric).fit(X, Y)
    assert np.array_equal(model.predict(Q), source.predict(Q))
    np.testing.assert_allclose(model.predict_proba(Q), source.predict_proba(Q), atol=1e-9)
    for ours, theirs in zip(model.kneighbors(Q, 7), source.kneighbors(Q, 7), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_each_copy_votes_and_a_tied_vote_goes_to_the_first_class():
    rows, labels = [[0], [0], [0], [1], [1]], list("cbcab")
    assert voronet.compile(rows, labels, n_neighbors=3).predict([[0]]) == ["c"]
    assert voronet.compile(rows, labels, n_neighbors=2).predict([[0], [1]]).tolist() == ["b", "a"]
    weighted = voronet.compile(rows, labels, n_neighbors=5, weights="distance")
    assert weighted.predict_proba([[0]])[0] == pytest.approx([0, 1 / 3, 2 / 3])


def test_neighbours_are_rows_of_the_table_after_merging_and_saving(tmp_path):
    rows, labels = [[5], [5], [5], [1], [1], [9]], list("abbccd")
    voronet.compile(rows, labels, condense=False).save(tmp_path / "m.vnet")
    distances, found = voronet.load(tmp_path / "m.vnet").kneighbors([[4]], 3)
    assert (distances.tolist(), found.tolist()) == ([[1, 3, 5]], [[1, 3, 5]])


def test_a_condensed_model_refuses_what_needs_its_interior():
    model = voronet.compile(LINE, HALVES)
    assert model.predict_proba([[1]]).tolist() == [[1, 0]]
    for ask in model.kneighbors, model.class_distances, lambda _: model.with_outliers(1):
        with pytest.raises(ValueError, match="condense=False"):
            ask([[1]])
    whole = voronet.compile(LINE, HALVES, condense=False)
    assert whole.class_distances([[1]]).tolist() == [[0, 4]]


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        (HALVES, None, "unknown"),
        (np.arange(10) // 5, None, -1),
        (np.arange(10, dtype=np.uint8) // 5, -7, -7),
        (np.arange(10) // 5, "far", "far"),
        (np.arange(10) > 4, None, "unknown"),
        (HALVES, "a", "a"),
    ],
)
def test_outliers_get_their_label_and_no_probability(labels, given, expected, tmp_path):
    voronet.compile(LINE, labels, max_distance=2, outlier_label=given).save(tmp_path / "m.vnet")
    model = voronet.load(tmp_path / "m.vnet")
    for each in model, voronet.load(tmp_path / "m.vnet").prepare():
        assert each.predict([[11], [11.001]]).tolist() == [labels[-1], expected]
        assert each.predict_proba([[11], [11.001]]).tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_the_reject_rate_holds_on_new_rows(metric):
    rows, known, new = RNG.normal(size=(3, 2000, 5))
    model = voronet.compile(rows, np.arange(2000) % 2, metric=metric)
    for each in (model.with_outliers(reject_rate=0.1, X=given) for given in (None, known)):
        assert np.mean(each.predict(new) == -1) == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_neighbors": 11}, "11, but there are only 10"),
        ({"n_neighbors": 2.0}, "whole number"),
        ({"weights": "rank"}, "'rank'"),
        ({"max_distance": -1}, "max_distance"),
        ({"max_distance": 1, "reject_rate": 0.2}, "not both"),
        ({"outlier_label": "x"}, "max_distance"),
        ({"reject_rate": 0.01}, "needs 99 rows"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        voronet.compile(LINE, HALVES, **options)


@pytest.mark.parametrize("ask", ["predict", "predict_proba", "class_distances", "kneighbors"])
def test_every_query_takes_no_rows_and_names_a_bad_one(ask):
    model = voronet.compile(X, Y, n_neighbors=3, metric="cosine")
    for _ in range(2):
        assert not np.size(getattr(model, ask)(X[:0]))
        for bad, cause in (np.nan, "row 1, column 0: NaN"), (0, "row 1: a zero vector"):
            with pytest.raises(ValueError, match=cause):
                getattr(model, ask)(np.array([[1.0] * 4, [bad] * 4]))
        model.prepare()


def test_a_network_says_that_it_has_no_probabilities():
    model = voronet.convert(voronet.compile(LINE, HALVES).network)
    with pytest.raises(ValueError, match="labels only"):
        model.predict_proba(LINE)


@pytest.mark.parametrize("options", [{"weights": "distance"}, {"metric": "manhattan"}])
def test_a_vote_is_a_source_for_the_minimiser(options):
    labels = X[:, 0] > 0
    model = voronet.compile(X, labels, n_neighbors=5, **options)
    small = model.minimize(X, labels, "accuracy", max_units=3, n_jobs=1)
    assert np.mean(small.predict(Q) == (Q[:, 0] > 0)) > 0.93
    with pytest.raises(ValueError, match="without max_distance"):
        model.with_outliers(1).minimize(X, labels)


@pytest.mark.parametrize("d", [2, 3, 9])
@pytest.mark.parametrize("options", [{}, {"weights": "distance"}, {"max_distance": 0.05}])
def test_a_large_table_s_shortcuts_keep_the_vote_and_the_neighbours(d, options):
    rng = np.random.default_rng(d)
    rows = rng.normal(size=(21_000, 2)) @ rng.normal(size=(2, d))
    rows += rng.normal(0, 0.01, rows.shape)
    points, queries = rows[:20_000], np.vstack([rows[20_000:], 3 * rows[:200]])
    labels = (points[:, 0] > 0) ^ (rng.random(len(points)) < 0.02)
    model = voronet.compile(points, labels.astype(int), n_neighbors=5, **options).prepare()
    source = KNeighborsClassifier(5, weights=options.get("weights"), algorithm="kd_tree")
    distances, neighbours = source.fit(points, labels.astype(int)).kneighbors(queries)
    is_known = distances[:, 0] <= options.get("max_distance", np.inf)
    assert np.array_equal(model.predict(queries), np.where(is_known, source.predict(queries), -1))
    shares = source.predict_proba(queries) * is_known[:, None]
    np.testing.assert_allclose(model.predict_proba(queries), shares, atol=1e-9)
    assert np.array_equal(model.kneighbors(queries)[1], neighbours)
