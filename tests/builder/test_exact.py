"""The network gives the nearest class everywhere, and up to 3-d uses only boundary planes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builder.judge import hard_queries, lattice, noise, wrong_answers
from tests.oracle import lattices, nearest_classes, run_network
from tests.tables import SHAPES
from tests.tessellation.reference import qhull_edges
from voronet import Codebook
from voronet.builder import build_network, size_bound
from voronet.builder.bsp import partition

SHAPES = SHAPES | {
    "tight clusters": lambda X, rng: 1e-6 * X + np.sign(X[:, :1]),
    "decimal lattice": lambda X, rng: np.round(2 * X) / 10 + 5,
    "turned lattice": lambda X, rng: np.round(X) @ np.linalg.qr(X[: X.shape[1]])[0],
    "on a sphere": lambda X, rng: X / np.linalg.norm(X, axis=1, keepdims=True),
    "nearly flat": lambda X, rng: X - X.mean(axis=1, keepdims=True) * (X.shape[1] > 1),
}


def check(book):
    network, Q = (
        build_network(book),
        hard_queries(book.decode(np.arange(len(book.codes))), book.codes),
    )
    Q = Q[np.isfinite(book.embedding.apply(Q)).all(axis=1)]
    assert wrong_answers(network, book.sites, book.labels, Q, book.embedding.apply) == []
    bound = size_bound(np.bincount(book.codes), book.sites.shape[1])
    assert np.all(np.less_equal([network.n_planes, network.n_cells, network.n_links], bound))


@settings(max_examples=40)
@given(table=lattices(max_features=7, max_rows=16), switches=st.tuples(*[st.booleans()] * 4))
def test_degenerate_tables_under_any_switches(table, switches):
    X, y, Q = table
    names = "merge_planes", "prune_links", "merge_cells", "default_class"
    network = build_network(X, y, **dict(zip(names, switches, strict=True)))
    for query, answer in zip(Q, run_network(network, Q), strict=True):
        assert answer in nearest_classes(X, y, query)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(30, 1), (150, 2), (70, 3), (24, 4), (16, 8)])
def test_hard_tables(compiled, shape, n, d):
    X = np.unique(SHAPES[shape](noise(n, d)[0], np.random.default_rng(0)), axis=0)
    check(Codebook(X, noise(len(X), d)[1]))


@pytest.mark.parametrize(("n", "d"), [(40, 2), (15, 3), (40, 4), (25, 5)])
def test_no_hole_opens_at_a_voronoi_vertex(route, n, d):
    check(Codebook(*noise(n, d, classes=6)))


@pytest.mark.parametrize(("side", "d"), [(5, 2), (3, 3), (2, 4), (2, 5)])
def test_cospherical_points(route, side, d):
    X = lattice(side, d)
    check(Codebook(X / 10, X @ np.arange(1, d + 1) % 3))


@pytest.mark.parametrize("shape", ["sphere", "tilted circle", "cylinder"])
def test_planes_that_all_meet_do_not_shatter_space(compiled, monkeypatch, shape):
    monkeypatch.setattr(partition, "MOST_LINKS", 2**18)
    X, y = noise(300 if shape == "tilted circle" else 100, 3)
    X[:, 2] *= shape == "sphere"
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X[:, 2] += np.arange(len(X)) % 4 * (shape == "cylinder")
    X = X @ np.linalg.qr(noise(3, 3)[0])[0]
    network = build_network(X, y)
    assert network.n_cells < 4 * len(X)
    central = noise(200, 3)[0] * np.logspace(-17, -3, 200)[:, None]
    assert wrong_answers(network, X, y, np.r_[hard_queries(X, y), central]) == []


@pytest.mark.parametrize("d", [2, 3])
def test_a_curved_border_drops_interior_points(compiled, d):
    X = noise(400, d)[0]
    check(Codebook(X, np.digitize(np.linalg.norm(X, axis=1), [1, 2])))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("d", "k"), [(1, 3), (2, 2), (3, 1), (3, 3), (6, 2), (6, 3), (5, 4), (9, 7)]
)
@pytest.mark.parametrize("mapped", [False, True])
def test_affine_maps_are_folded_in(compiled, metric, d, k, mapped):
    (X, y), rng = noise(24, d), np.random.default_rng(0)
    shapes = {"matrix": (d, k), "shift": d, "offset": k}
    maps = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    book = Codebook(X, y, **maps)
    if k == 1 and metric == "cosine":
        y = (book.sites[:, 0] > 0).astype(int)
    check(Codebook(book.sites if mapped else X, y, metric=metric, mapped=mapped, **maps))


@pytest.mark.parametrize("d", [2, 3, 4, 7])
@pytest.mark.parametrize("offset", [0, 5, 1e4])
def test_cosine_in_a_wide_or_narrow_cone(route, d, offset):
    X, y = noise(20, d)
    check(Codebook(X + offset, y, metric="cosine"))


@pytest.mark.parametrize("d", [1, 2, 4])
def test_scaled_features(d):
    X, y = noise(25, d)
    X = X * 1e3 ** np.arange(d) + 1e6
    check(Codebook(X, y, shift=X.mean(axis=0), matrix=-1 / X.std(axis=0)))


@pytest.mark.parametrize("roundings", range(-60, 61, 12))
def test_a_plane_a_few_roundings_from_the_origin_keeps_its_link(roundings):
    X = np.array([[-7, -5, -3, -1, 1 + roundings * 2.0**-52, 3, 5, 7]]).T * [1, 0]
    book = Codebook(np.r_[X, [[0, 50], [0, -50], [0, 9]]], [0, 1, 0, 1, 2, 0, 2, 0, 0, 0, 0])
    assert not build_network(book).origin.any()
    check(book)


def test_one_feature_parts_neighbouring_floats():
    X = np.array([[-1e100], [0], [5e-324], [1], [1 + 2**-52], [1 + 2**-51], [1e100]])
    y = np.arange(7) % 2
    assert np.array_equal(run_network(build_network(X, y), X), y)


@pytest.mark.parametrize(("n", "d"), [(120, 2), (50, 3)])
@pytest.mark.parametrize("classes", [2, 5])
def test_up_to_three_dimensions_only_boundary_planes_are_used(compiled, n, d, classes):
    X, y = noise(n, d, classes)
    network = build_network(X, y)
    heights = (X - network.origin) @ network.weights.T + network.bias
    a, b = np.array([pair for pair in qhull_edges(X) if y[pair[0]] != y[pair[1]]]).T
    lengths = np.outer(np.linalg.norm(X[a] - X[b], axis=1), np.linalg.norm(network.weights, axis=1))
    mirrored = np.isclose(heights[a], -heights[b]) & np.isclose(2 * abs(heights[a]), lengths)
    assert mirrored.any(axis=0).all()
