"""Each pass makes the network smaller and keeps its answers, and the depth is the least needed."""

import numpy as np
import pytest
from scipy.optimize import linprog

from tests.builder.judge import hard_queries, lattice, noise, wrong_answers
from voronet.builder import build_network


def stripes(d, side=3):
    X = lattice(side, d)
    return X, (X[:, 0] + (X[:, 1] > 0)).astype(int) % 2


def island(d):
    """Two cells that make a box, surrounded by the other class."""
    X = np.r_[np.eye(d), -np.eye(d)] * 2
    right = np.c_[1 + X[:, 0], X[:, 1:]][X[:, 0] >= 0]
    X = np.r_[np.eye(d)[:1], -np.eye(d)[:1], right, right * np.r_[-1, np.ones(d - 1)]]
    return X, (np.arange(len(X)) > 1).astype(int)


CASES = [
    ("merge_planes", "n_planes", stripes(4)),
    ("merge_planes", "n_planes", stripes(6, 2)),
    ("merge_planes", "n_planes", (lattice(6, 2), noise(36, 2)[1])),
    ("merge_planes", "n_planes", (lattice(3, 3), noise(27, 3)[1])),
    *(("prune_links", "n_links", noise(n, d)) for n, d in [(50, 2), (30, 3), (40, 4), (40, 6)]),
    *(("merge_cells", "n_cells", table) for table in [noise(150, 2, 2), island(4), island(6)]),
    *(("default_class", "n_cells", noise(20, d)) for d in [1, 2, 3, 4, 9]),
]


@pytest.mark.parametrize(("switch", "size", "table"), CASES)
def test_a_pass_shrinks_the_network_and_keeps_its_answers(compiled, switch, size, table):
    on, off = (build_network(*table, **{switch: value}) for value in (True, False))
    assert getattr(on, size) < getattr(off, size)
    Q = hard_queries(*table)
    assert wrong_answers(on, *table, Q) == wrong_answers(off, *table, Q) == []


@pytest.mark.parametrize(("n", "d"), [(25, 2), (10, 3), (14, 4)])
def test_every_link_that_is_left_bounds_its_cell(route, n, d):
    network = build_network(*noise(n, d))
    for links in network.links.toarray():
        planes = (np.c_[network.weights, network.bias] * links[:, None])[links != 0]
        for at, plane in enumerate(planes):
            rest = np.delete(planes, at, axis=0)
            lowest = linprog(plane[:-1], -rest[:, :-1], rest[:, -1], bounds=(-1e6, 1e6))
            assert lowest.fun + plane[-1] < -1e-9


@pytest.mark.parametrize("d", [1, 2, 7])
def test_without_a_default_class_every_class_has_cells(d):
    X, y = noise(15, d)
    assert len(set(build_network(X, y).cell_class)) == 2
    assert len(set(build_network(X, y, default_class=False).cell_class)) == 3


@pytest.mark.parametrize("d", [1, 2, 3, 4, 8])
def test_one_class_needs_no_unit(d):
    network = build_network(noise(5, d)[0], ["only"] * 5)
    assert (network.n_units, network.depth, network.default_class) == (0, 0, 0)


@pytest.mark.parametrize(("n", "d"), [(6, 1), (6, 2), (6, 3), (6, 4), (34, 4), (6, 9)])
def test_a_half_space_is_one_plane_and_no_hidden_layer(n, d):
    X = np.c_[1 + abs(noise(n, 1)[0]), noise(n, d)[0][:, 1:]]
    network = build_network(np.r_[X, X * np.r_[-1, np.ones(d - 1)]], np.repeat([0, 1], n))
    assert (network.n_planes, network.n_cells, network.n_links, network.depth) == (1, 1, 1, 0)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("inner", [0, 1])
def test_a_convex_region_is_one_hidden_layer(d, inner):
    X, y = island(d)
    network = build_network(X, y ^ inner)
    assert (network.n_planes, network.n_cells, network.depth) == (2 * d, 1, 1)
    assert wrong_answers(network, X, y ^ inner, hard_queries(X, y)) == []


@pytest.mark.parametrize("d", [2, 4, 8])
def test_one_point_a_class_takes_one_at_the_most(d):
    X, y = noise(3, d)
    network = build_network(X, y)
    assert (network.n_planes, network.n_cells, network.depth) == (3, 2, 1)


def test_a_class_that_is_nearly_convex_is_not_taken_for_it():
    X, y = island(4)
    X[-1, 0] += 1e-3
    network = build_network(X, y)
    Q = np.r_[hard_queries(X, y), lattice(9, 4) / 4 - 1.0001]
    assert network.depth == 2 and wrong_answers(network, X, y, Q) == []


@pytest.mark.parametrize("d", [1, 2, 3, 4, 8])
def test_other_regions_take_two(d):
    assert build_network(*noise(20, d, 2)).depth == 2
