"""The network of a vote, against the vote in rational arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import voronet
from tests.builder.judge import lattice, noise
from tests.oracle import lattices, probes, run_network
from tests.tables import SHAPES
from voronet import Codebook
from voronet.builder import build_network, has_exact_network, size_bound, votes
from voronet.core.vote import Vote

SWITCHES = "merge_planes", "prune_links", "merge_cells", "default_class"


def majority(labels):
    counts = Counter(labels)
    return min(counts, key=lambda label: (-counts[label], label))


def exact_votes(X, y, Q, k):
    rational = np.vectorize(Fraction, otypes=[object])
    squares = ((rational(Q)[:, None] - rational(X)) ** 2).sum(axis=2)
    ranked = (sorted(zip(row, y.tolist(), strict=True))[:k] for row in squares)
    return [majority(label for _, label in nearest) for nearest in ranked]


def wrong_votes(network, book, Q):
    """The rows whose answer no trade of places within 1 + 1e-6 of the k-th distance explains."""
    k, y = book.vote.n_neighbors, book.labels
    Q = Q[np.isfinite(book.embedding.apply(Q)).all(axis=1)]
    distances = cdist(book.embedding.apply(Q), book.sites)
    wrong = []
    for query, row, answer in zip(Q, distances, run_network(network, Q), strict=True):
        kth = np.sort(row)[k - 1]
        sure = row < kth / (1 + 1e-6)
        doubtful = y[~sure & (row <= kth * (1 + 1e-6))]
        ballots = y[sure].tolist()
        left = Counter(doubtful.tolist())
        while len(ballots) < k:  # the choice most in the answer's favour
            choice = min(+left, key=lambda c: (c != answer, ballots.count(c), -c))
            ballots.append(choice)
            left[choice] -= 1
        if majority(ballots) != answer:
            wrong.append(query.tolist())
    return wrong


def circumcentres(X):
    """Of near triples, and so many vertices of the diagram: rounding would open holes there."""
    near = np.argsort(cdist(X, X), axis=1)[:25, :5]
    corners = X[[triple for rows in near for triple in combinations(rows, 3)]]
    steps = corners[:, 1:] - corners[:, :1]
    squares = (steps**2).sum(axis=2, keepdims=True)
    return corners[:, 0] + (np.linalg.pinv(steps) @ squares)[..., 0] / 2


def check(X, y, k, **options):
    book = Codebook(X, y, vote=Vote(k), **options)
    network = build_network(book)
    assert wrong_votes(network, book, np.r_[X, probes(X, 60), circumcentres(X)]) == []
    bound = size_bound(np.bincount(book.codes), book.sites.shape[1], k)
    assert np.all(np.less_equal([network.n_planes, network.n_cells, network.n_links], bound))
    return network


@settings(max_examples=60)
@given(
    table=lattices(max_features=2, max_rows=16),
    k=st.integers(2, 16),
    switches=st.tuples(*[st.booleans()] * 4),
)
def test_ties_and_repeats_under_any_switches(table, k, switches):
    X, y, Q = table
    X, y = np.r_[X, X[:1]], np.r_[y, 1]
    k = 2 + (k - 2) % (len(X) - 1)
    book = Codebook(X, y, vote=Vote(k))
    network = build_network(book, **dict(zip(SWITCHES, switches, strict=True)))
    assert run_network(network, Q).tolist() == exact_votes(X, y, Q, k)


RING = [(x, y) for x in range(-8, 9) for y in range(-8, 9) if x * x + y * y == 65]


@pytest.mark.parametrize("k", [2, 5, 15])
@pytest.mark.parametrize("step", [1, 31])
@pytest.mark.parametrize("points", [lattice(5, 2), RING, [*RING, (0, 0)], RING * 2])
def test_cocircular_points(compiled, points, step, k):
    X = np.array(points, float) * step + [[1, 0]]
    y = noise(len(X), 2, classes=4)[1]
    Q = (lattice(9, 2) / 2 - 1) * step + [[1, 0]]
    assert run_network(check(X, y, k), Q).tolist() == exact_votes(X, y, Q, k)


@pytest.mark.parametrize("seed", range(12))
def test_cells_that_only_ties_make_have_no_width_on_a_decimal_grid(compiled, seed):
    rng = np.random.default_rng(seed)
    check(rng.integers(3, size=(60, 2)) / 10 + 0.3, rng.integers(8, size=60), 4 + seed)


HARD = SHAPES | {
    "tight clusters": lambda X, rng: 1e-6 * X + np.sign(X[:, :1]),
    "decimal lattice": lambda X, rng: np.round(2 * X) / 10 + 5,
    "on a circle": lambda X, rng: X / np.linalg.norm(X, axis=1, keepdims=True),
    "nearly a line": lambda X, rng: X[:, :1] * [0.3, 0.7][: X.shape[1]],
}


@pytest.mark.parametrize("shape", HARD)
@pytest.mark.parametrize(("d", "k"), [(1, 4), (2, 3), (2, 8)])
def test_hard_tables(compiled, shape, d, k):
    X, y = noise(50, d)
    check(HARD[shape](X, np.random.default_rng(0)), y, k)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("shape", [(1,), (2,), (1, 2), (2, 1), (5, 2)])
def test_maps_are_folded_in(compiled, metric, shape):
    X, y = noise(30, shape[0])
    rng = np.random.default_rng(0)
    maps = {"matrix": rng.normal(size=shape), "offset": rng.normal(size=shape[-1])}
    check(X, y, 3, metric=metric, **maps)


def test_only_planes_between_different_winners_are_units():
    X, y = noise(12, 2)
    network = check(X, y, 3)
    bordering = 0
    for weights, bias in zip(network.weights, network.bias, strict=True):
        normal = weights / (weights @ weights)
        along = np.tan(np.linspace(-1.5707, 1.5707, 20_000))[:, None] * [-normal[1], normal[0]]
        line = network.origin - bias * normal + along
        near = (y[np.argsort(cdist(line + side * normal, X))[:, :3]] for side in (-1e-8, 1e-8))
        below, above = (np.eye(3)[labels].sum(axis=1).argmax(axis=1) for labels in near)
        bordering += (below != above).any()
    assert bordering == network.n_planes > 0


def test_a_model_and_its_network_agree_on_whole_numbers(compiled):
    rng = np.random.default_rng(0)
    X, y = rng.integers(16, size=(300, 2)), rng.integers(3, size=300)
    model = voronet.compile(X, y, n_neighbors=5)
    Q = lattice(36, 2) / 2 - 1
    assert np.array_equal(run_network(model.network, Q), model.predict(Q))


def test_a_scaler_that_rounds_two_classes_together_is_undone():
    X = np.array([[0.3, 0], [0.1 + 0.2, 0]]).repeat(2, axis=0)
    book = Codebook(X, [0, 0, 1, 1], shift=[-100, 0], matrix=[3, 1], vote=Vote(2))
    assert run_network(build_network(book), X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("d", "options", "reason"),
    [
        (3, {"n_neighbors": 3}, "up to 2 features"),
        (2, {"n_neighbors": 3, "weights": "distance"}, "weights='distance'"),
        (2, {"metric": "manhattan"}, "manhattan"),
        (2, {"max_distance": 1.0}, "max_distance"),
    ],
)
def test_other_models_say_why_they_have_none(d, options, reason):
    book = voronet.compile(*noise(10, d), **options).codebook
    assert not has_exact_network(book)
    with pytest.raises(ValueError, match=f"{reason}.*minimize"):
        build_network(book)


@pytest.mark.parametrize(("n", "k", "most"), [(50_001, 5, "50,000"), (801, 100, "800")])
def test_a_large_vote_is_refused(n, k, most):
    with pytest.raises(ValueError, match=f"up to {most} distinct rows.*minimize"):
        build_network(Codebook(*noise(n, 2), vote=Vote(k)))


def test_a_point_with_very_many_neighbours_is_refused(monkeypatch):
    monkeypatch.setattr(votes, "MOST_CROWDING", 1000)
    X = np.r_[lattice(30, 1) * [1, 0], [[0, 1]]]
    with pytest.raises(ValueError, match="up to 30 Voronoi neighbours"):
        build_network(Codebook(X, np.arange(31) % 2, vote=Vote(3)))
