"""The network is right for the whole table, however far its interior points or clusters lie."""

import numpy as np
import pytest

import voronet
from tests.builder.judge import noise, wrong_answers
from tests.oracle import run_network
from voronet.builder import build_network
from voronet.tessellation import relevant_points


def nearly_collinear(seed, jitter, d):
    """Strips that close only a long way out, and beyond them a fill value of the outer class."""
    rng = np.random.default_rng(seed)
    X = np.zeros((9, d))
    X[:, 0] = 0.3 + jitter * rng.normal(size=9)
    X[:, 1] = [*range(8), 3]
    X[[0, 7, 8], 0] = 0.3 + 4 * jitter, 0.3 + 4 * jitter, 1e20
    y = rng.integers(0, 3, 9)
    y[[0, 7, 8]] = 0
    return X, y


@pytest.mark.parametrize("d", [2, 3, 4])
@pytest.mark.parametrize("jitter", [1e-9, 1e-13, 1e-16])
def test_a_dropped_fill_value_keeps_its_label(jitter, d):
    for seed in range(10):
        X, y = nearly_collinear(seed, jitter, d)
        assert np.array_equal(run_network(voronet.compile(X, y).network, X), y)


def test_only_the_furthest_remote_point_is_kept():
    X = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [9, 9], [1e9, 0], [1e20, 0]])
    y = np.minimum(np.arange(8), 1)
    assert relevant_points(X, y).tolist() == [0, 1, 2, 3, 4, 7]
    assert relevant_points(X[:6], y[:6]).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("d", [1, 2, 3])
def test_skewed_features(d):
    X = np.exp(4 * noise(25, d)[0]).astype(np.float32).astype(float)
    y = np.digitize(X[:, 0], [0.1, 10])
    between = (X + X[::-1]) / 2
    assert wrong_answers(voronet.compile(X, y).network, X, y, np.r_[X, between]) == []


def clusters(d, gap):
    X, y = noise(40, d, 2)
    X[:12] += gap
    return X, y


@pytest.mark.parametrize("d", [2, 4])
@pytest.mark.parametrize("gap", [1e12, 1e14])
def test_a_scaler_does_not_blur_a_far_cluster(d, gap):
    X, y = clusters(d, gap)
    y[12:] = 2
    model = voronet.compile(X, y, scale=True)

    def about_the_cluster(rows):
        return (rows - gap) * model.codebook.matrix

    Q = np.r_[X, gap + noise(3000, d)[0]]
    assert wrong_answers(model.network, about_the_cluster(X), y, Q, about_the_cluster) == []


@pytest.mark.parametrize("d", [2, 4])
def test_borders_in_two_far_clusters_are_refused(d):
    with pytest.raises(ValueError, match="too close, beside the spread"):
        build_network(voronet.compile(*clusters(d, 1e14), scale=True))


def test_points_that_a_map_rounds_together_are_parted():
    X = np.array([[0.3, 0], [0.1 + 0.2, 0], [5, 0]])
    book = voronet.Codebook(X, [0, 1, 1], shift=[-100, 0], matrix=[3, 1])
    assert book.sites[0, 0] == book.sites[1, 0]
    assert run_network(build_network(book), X).tolist() == [0, 1, 1]
