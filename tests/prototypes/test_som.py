import math
from collections import Counter

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tests.prototypes.samples import blobs, by_distance, square
from voronet import SOM
from voronet.prototypes.som import training
from voronet.prototypes.som.lattice import TOPOLOGIES, Lattice

X, y = blobs(120)
each_topology = pytest.mark.parametrize("topology", TOPOLOGIES)
each_method = pytest.mark.parametrize("method", ["batch", "online"])


def places(height, width, topology):
    pitch, shift = (math.sqrt(3) / 2, 0.5) if topology == "hexagonal" else (1, 0)
    return [(i * pitch, j + shift * (i % 2)) for i in range(height) for j in range(width)]


def neighbourhood(a, b, sigma):
    near = max(abs(a[0] - b[0]), abs(a[1] - b[1])) < 4 * sigma
    return math.exp(-square(a, b) / (2 * sigma**2)) * near


@each_topology
@pytest.mark.parametrize("sigma", [0.6, 1.7])
def test_a_batch_pass_takes_weighted_means(topology, sigma):
    units, grid = blobs(35, 1)[0], places(5, 7, topology)
    winners = [by_distance(units, row)[0] for row in X]
    weights = [[neighbourhood(place, grid[k], sigma) for k in winners] for place in grid]
    expected = [np.average(X, axis=0, weights=own) for own in weights]
    result = training.batch_pass(X, units, Lattice(5, 7, topology == "hexagonal"), sigma)
    np.testing.assert_allclose(result, expected, atol=1e-12)


@each_topology
def test_an_online_pass_is_kohonens_rule(topology):
    units, grid = blobs(35, 1)[0], places(5, 7, topology)
    result = training.online_pass(X, units, Lattice(5, 7, topology == "hexagonal"), 0.8, [0.4, 0.1])
    for t, row in enumerate(X):
        winner, rate = by_distance(units, row)[0], 0.4 - 0.3 * t / len(X)
        for k, place in enumerate(grid):
            units[k] += rate * neighbourhood(place, grid[winner], 0.8) * (row - units[k])
    np.testing.assert_allclose(result, units, atol=1e-12)


@each_topology
@pytest.mark.parametrize("shape", [(4, 5), (1, 6), (6, 1), (5, 2)])
def test_errors_and_the_u_matrix(topology, shape):
    som = SOM(shape, topology=topology, init="sample", passes=0).fit(X)
    units, grid = som.prototypes_, places(*shape, topology)
    around = [[k for k, b in enumerate(grid) if 0 < math.dist(a, b) < 1.5] for a in grid]
    pairs = [by_distance(units, row)[:2] for row in X + 0.1]
    gaps = [math.dist(row, units[first]) for row, (first, _) in zip(X + 0.1, pairs, strict=True)]
    assert som.winners(X + 0.1).tolist() == som.predict(X + 0.1).tolist() == [a for a, _ in pairs]
    assert som.quantization_error(X + 0.1) == pytest.approx(np.mean(gaps))
    assert som.topographic_error(X + 0.1) == np.mean([b not in around[a] for a, b in pairs])
    heights = [
        np.mean([math.dist(units[a], units[b]) for b in own]) for a, own in enumerate(around)
    ]
    np.testing.assert_allclose(som.u_matrix(), np.reshape(heights, shape))


def test_pca_lays_the_longer_side_along_the_first_component():
    rows = np.random.default_rng(0).normal(size=(2000, 3)) * [2, 0.1, 5] + 100
    units = SOM((3, 6), passes=0).fit(rows).prototypes_.reshape(3, 6, 3)
    for axis, feature in [(1, 2), (0, 0)]:
        steps = np.diff(units, axis=axis).reshape(-1, 3)
        assert (abs(steps[:, feature]) > 0.99 * np.linalg.norm(steps, axis=1)).all()
    np.testing.assert_allclose(units.mean(axis=(0, 1)), rows.mean(axis=0), atol=0.1)


@each_topology
@each_method
@pytest.mark.parametrize("init", ["pca", "sample"])
def test_the_map_unfolds_over_a_square(topology, method, init):
    rows = np.random.default_rng(0).random((500, 2))
    som = SOM((6, 6), topology=topology, method=method, init=init).fit(rows)
    assert som.topographic_error(rows) < 0.1 and som.quantization_error(rows) < 0.1


def test_units_are_labelled_by_vote_and_idle_ones_reported():
    rows, labels = blobs(90, apart=3)[0], np.array(list("cab"))[y[:90]]
    som = SOM((8, 8)).fit(rows, labels)
    winners = np.array([by_distance(som.prototypes_, row)[0] for row in rows])
    votes = {k: Counter(labels[winners == k]) for k in sorted(set(winners))}
    assert som.dropped_units_.tolist() == sorted(set(range(64)) - set(votes)) != []
    assert np.array_equal(som.codebook_.points, som.prototypes_[list(votes)])
    assert som.codebook_.labels.tolist() == [
        max(sorted(own), key=own.get) for own in votes.values()
    ]
    assert np.array_equal(som.prototypes_, SOM((8, 8)).fit(rows).prototypes_)


@each_method
def test_outliers_do_not_drag_the_map(method):
    rows = blobs(600)[0]
    wild = np.vstack([rows, 1e9 * np.eye(4)])
    clean, dirty = (SOM((5, 5), method=method).fit(table) for table in (rows, wild))
    assert dirty.quantization_error(rows) < 1.05 * clean.quantization_error(rows)


@each_method
@pytest.mark.parametrize("far", [1e3, 1e9])
def test_a_small_far_cluster_is_no_outlier(method, far):
    rows = blobs(600)[0]
    rows[:30] += far
    som = SOM(method=method).fit(rows)
    assert som.quantization_error(rows[:30]) < far / 100
    assert som.quantization_error(rows[30:]) < 1.5


@each_method
@pytest.mark.parametrize("far", [1e2, 1e4, 1e9])
def test_the_map_spreads_over_each_of_two_far_clusters(method, far):
    rows = blobs(600)[0]
    rows[:300] += far
    assert SOM((12, 12), method=method).fit(rows).quantization_error(rows) < 1.7


@each_method
def test_the_same_seed_gives_the_same_map(method):
    a, b, c = (SOM(method=method, init="sample", random_state=s).fit(X) for s in (1, 1, 2))
    assert np.array_equal(a.prototypes_, b.prototypes_)
    assert not np.array_equal(a.prototypes_, c.prototypes_)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    results = check_estimator(SOM(passes=8), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("labels", [y, None])
def test_in_a_searched_pipeline(labels):
    chain, grid = make_pipeline(StandardScaler(), SOM()), {"som__shape": [(1, 1), (4, 4)]}
    search = GridSearchCV(chain, grid, cv=3, error_score="raise").fit(X, labels)
    assert search.best_params_ == {"som__shape": (4, 4)}


@pytest.mark.parametrize(
    "options",
    [
        {"shape": 5},
        {"shape": (0, 3)},
        {"shape": (3, 2001)},
        {"topology": "torus"},
        {"method": "lvq1"},
        {"init": "kmeans"},
        {"sigma": 0},
        {"passes": 1.5},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        SOM(**options).fit(X)


def test_a_map_past_the_limits_is_refused_before_training():
    with pytest.raises(ValueError, match="over the limit"):
        SOM((2000, 2000)).fit(np.eye(2, 100_000))


@pytest.mark.parametrize("shape", [np.array(3), "ab", {2, 3}, [[2, 3], [4, 5]], (2, [3])], ids=repr)
def test_a_shape_that_is_no_pair_of_numbers(shape):
    with pytest.raises(ValueError, match="shape"):
        SOM(shape).fit(np.eye(2))
