import numpy as np
import pytest

import voronet


@pytest.mark.parametrize("d", [1, 2, 5])
def test_a_quantiser_with_a_repeated_point_decodes_its_own_labels(d):
    points = np.outer([0, 9, 0, 4, 9, 20], np.ones(d))
    model = voronet.convert(voronet.Codebook(points))
    assert model.predict(points + 1).tolist() == [0, 1, 0, 3, 1, 5]
    assert np.array_equal(model.codebook.decode(model.predict(points + 1)), points)


def test_no_point_is_dropped_on_the_word_of_a_map_that_blurs_them():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = X[:, 0] > 0
    assert voronet.compile(X, y, scale=True).summary().relevant_points < 100
    X[100:] += 1e14
    assert voronet.compile(X, y, scale=True).summary().relevant_points == len(np.unique(X, axis=0))


@pytest.mark.parametrize("n", range(293, 301))
def test_repeats_vote_behind_a_full_matrix(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 32))
    rows, y = np.r_[X[:1], X, X[:1]], np.r_[1, np.ones(n, int), 0]
    model = voronet.convert(voronet.Codebook(rows, y, matrix=rng.normal(size=(32, 30))))
    assert (model.summary().conflicts, model.predict(X[:1]).item()) == (1, 1)


@pytest.mark.parametrize("matrix", [np.array([0.3, 1.7, 0]), np.tri(3) + 0.1])
def test_a_map_that_would_blur_a_far_cluster_is_refused(matrix):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100, 3))
    points[50:, 0] += 1e14
    y = rng.integers(2, size=100)
    with pytest.raises(ValueError, match="rounds away the gaps"):
        voronet.convert(voronet.Codebook(points, y, matrix=matrix))
    one_far_point = voronet.convert(voronet.Codebook(points[:51], y[:51], matrix=matrix))
    assert np.array_equal(one_far_point.predict(points[:51]), y[:51])
