import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.search.builders import GENERAL_INDEXES, INDEXES, force
from tests.tables import SHAPES, hard_table
from voronet import Codebook
from voronet.core.vote import Vote
from voronet.search import Labeller, Searcher, costs
from voronet.search.queries import nearest, nearest_rival


@pytest.fixture
def searcher_for(monkeypatch):
    """Makes searchers that use the named index from the first row on, or only NumPy."""

    def make(name, X, y, weights=None, k=1):
        monkeypatch.setattr(costs, "LOAD_KERNELS", np.inf if name == "NumPy" else 0)
        searcher = Searcher(X, y, weights=weights, vote=Vote(k))
        return searcher if name == "NumPy" else force(searcher, INDEXES[name][0])

    return make


def width(name):
    return 3 if name == "NumPy" else INDEXES[name][1]


def ranked_exactly(X, y, row, weights):
    """All the points' numbers, by rational distance, then by class, then by number."""
    pairs = [(Fraction(q), Fraction(w)) for q, w in zip(row, weights, strict=True)]
    squares = [
        sum(((Fraction(p) - q) * w) ** 2 for p, (q, w) in zip(point, pairs, strict=True))
        for point in X.tolist()
    ]
    return sorted(range(len(X)), key=lambda i: (squares[i], y[i], i))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["NumPy", *GENERAL_INDEXES])
def test_every_index_finds_the_k_nearest_and_the_nearest_rival(searcher_for, name, shape):
    X, y, Q = hard_table(shape, width(name), n=1100)
    Q = Q[::4]
    excluded = np.arange(len(Q)) % 3
    gaps = cdist(Q, X)
    rival_gaps = np.where(y == excluded[:, None], np.inf, gaps)
    for k, classes, expected in ((5, None, gaps), (40, None, gaps), (1, excluded, rival_gaps)):
        k = min(k, len(X))
        searcher = searcher_for(name, X, y, k=k)
        distances, indices = searcher.nearest(Q, k, classes)
        np.testing.assert_allclose(distances, np.sort(expected)[:, :k], rtol=1e-12)
        np.testing.assert_allclose(distances, np.take_along_axis(expected, indices, 1), rtol=1e-12)
        assert np.diff(np.sort(indices)).all()


@pytest.mark.parametrize("name", ["NumPy", *GENERAL_INDEXES])
def test_ties_go_by_class_and_then_by_number(searcher_for, name):
    rng = np.random.default_rng(0)
    X, Q = (rng.integers(2, size=(n, width(name))).astype(float) for n in (1100, 530))
    y = rng.integers(3, size=len(X))
    squares = cdist(Q, X, "sqeuclidean")
    expected = np.lexsort((np.broadcast_to(y, squares.shape), squares))[:, :7]
    assert np.array_equal(searcher_for(name, X, y, k=7).nearest(Q, 7)[1], expected)


def far_rows(rng, d):
    X = rng.normal(size=(300 if d <= 3 else 40, d))
    Q = rng.normal(size=(8, d))
    Q[:, 0] = [1e20, -1e20, 1e200, 1e17, 3e8, 1e9, -1e10, 1e11]
    X[:, 0] = X[:, 0].round() if d > 1 else X[:, 0]  # so that the other features must decide
    return X, Q, np.ones(d)


def fill_values(rng, d):
    X, Q = rng.normal(size=(40, d)), rng.normal(size=(8, d))
    X[:3, 0] = Q[:3, 0] = 1e20
    Q[3:6, 0] = 4e19, 6e19, -1e20
    return X, Q, np.ones(d)


def weighted_clusters(rng, d):
    X, Q = (rng.normal(size=(n, d)) + 1e14 * (np.arange(n) % 2)[:, None] for n in (40, 8))
    return X, Q, rng.uniform(0.3, 3, d)


def tiny_feature(rng, d):
    units = np.r_[1e-170, rng.uniform(0.1, 10, d - 1)]
    return rng.normal(size=(40, d)) * units, rng.normal(size=(8, d)) * units, 1 / units


@pytest.mark.parametrize("case", [far_rows, fill_values, weighted_clusters, tiny_feature])
@pytest.mark.parametrize("name", ["NumPy", *(name for name in INDEXES if width(name) < 100)])
def test_answers_are_those_of_rational_arithmetic(searcher_for, name, case):
    X, Q, weights = case(np.random.default_rng(0), width(name))
    y = np.arange(len(X))[::-1]
    expected = np.array([ranked_exactly(X, y, row, weights)[:4] for row in Q])
    searcher = searcher_for(name, X, y, weights)
    assert np.array_equal(searcher.classify(Q), y[expected[:, 0]])
    assert np.array_equal(searcher.nearest(Q, 4)[1], expected)


@pytest.mark.parametrize("d", [2, 5, 12])
def test_a_codebook_is_searched_under_its_weights(d):
    rng = np.random.default_rng(0)
    weights = 10 ** rng.uniform(-3, 3, d)
    X, Q = rng.normal(size=(2, 600, d)) / weights
    y = rng.integers(3, size=600)
    book = Codebook(X, y, matrix=-weights, shift=np.ones(d))
    labeller = Labeller.of(book, Searcher.of(book))
    labeller.prepare(Q.dtype)
    expected = cdist(Q * weights, X * weights).argmin(axis=1)
    assert np.array_equal(labeller.label(Q), y[expected])
    assert np.array_equal(book.encode(Q[:9]), expected[:9])


@pytest.mark.parametrize("d", [2, 30])
def test_a_large_query_builds_its_own_index(d):
    X, y, _ = hard_table("noise", d, n=2000)
    gaps = np.where(y[:, None] == y, np.inf, cdist(X, X))
    searcher = Searcher(X, y)
    assert np.array_equal(searcher.nearest(X, 1, y)[1][:, 0], gaps.argmin(axis=1))
    assert searcher._general is not None


@pytest.mark.parametrize("name", ["NumPy", "scan 3-d", "tree", "filtered"])
def test_missing_neighbours_are_marked(searcher_for, name):
    X = np.arange(4.0)[:, None] * np.ones(width(name))
    searcher = searcher_for(name, X, np.array([0, 0, 0, 1]))
    distances, indices = searcher.nearest(np.vstack([X[0], X[0] + np.nan]), 1, np.array([0, 0]))
    assert indices.tolist() == [[3], [-1]]
    alone = searcher_for(name, X, np.zeros(4, int))
    assert alone.nearest(X[:1], 1, np.array([0]))[1].tolist() == [[-1]]
    assert np.array_equal(np.isinf(distances), indices < 0)
    assert searcher.nearest(X[:0], 2)[1].shape == (0, 2)


def test_the_named_queries():
    X, y = np.array([[0], [1], [3], [7]]), np.array([1, 1, 0, 0])
    assert np.array_equal(nearest(X, np.array([[2]]), 3), [[[1, 1, 2]], [[1, 2, 0]]])
    assert np.array_equal(nearest(X, np.array([[2]]), codes=y, weights=[3]), [[[3]], [[2]]])
    assert np.array_equal(nearest_rival(X, y), [[3, 2, 2, 6], [2, 2, 1, 1]])
    assert np.array_equal(nearest_rival(X, 0 * y), [[np.inf] * 4, [-1] * 4])
    with pytest.raises(ValueError, match="k must be from 1 to the 4 points, not 5"):
        nearest(X, X, 5)


def test_a_small_query_loads_no_compiler():
    job = (
        "import sys, numpy; from voronet.search.queries import nearest; X = numpy.eye(300); "
        "nearest(X, X, 2); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", job]).returncode == 0
