import numpy as np
import pytest

import voronet
from voronet.core.embedding import Embedding

RNG = np.random.default_rng(0)


def random_map(d, k):
    matrix = RNG.normal(size=d if k is None else (d, k))
    return Embedding(RNG.normal(size=d), matrix, RNG.normal(size=k or d))


@pytest.mark.parametrize(("first", "second"), [(None, None), (None, 2), (3, None), (3, 2)])
def test_a_composed_map_is_one_after_the_other(first, second):
    a, b, rows = random_map(4, first), random_map(first or 4, second), RNG.normal(size=(9, 4))
    assert a.then(b).apply(rows) == pytest.approx(b.apply(a.apply(rows)))


@pytest.mark.parametrize("k", [None, 2, 4, 6])
def test_the_inverse_is_the_least_squares_one(k):
    embedding = random_map(4, k)
    matrix = np.diag(embedding.matrix) if k is None else embedding.matrix
    points = embedding.apply(RNG.normal(size=(5, 4)))
    expected = np.linalg.lstsq(matrix.T, (points - embedding.offset).T)[0].T + embedding.shift
    assert embedding.invert(points) == pytest.approx(expected)


def test_a_feature_that_a_projection_all_but_ignores_decodes_to_its_shift():
    matrix = np.array([[1, 0], [0, 1], [1e-20, 1e-21]])
    book = voronet.Codebook([[3, 4]], matrix=matrix, shift=[0, 0, 7], mapped=True)
    assert book.decode([0])[0] == pytest.approx([3, 4, 7])
