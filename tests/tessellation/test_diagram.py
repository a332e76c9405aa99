"""What `tessellate` tells a researcher."""

import networkx
import numpy as np
import pytest

from tests.builder.judge import hard_queries, lattice, noise
from tests.oracle import brute_force
from voronet import tessellate
from voronet.tessellation import relevant_points


def test_a_line_with_repeats():
    found = tessellate([[2], [-5], [0], [2], [1], [2], [3]], list("abaabbb"))
    assert found.rows.tolist() == [0, 1, 2, 4, 6] and found.conflicts == 1
    assert found.classes[found.codes].tolist() == list("ababb")
    assert found.edges.tolist() == found.boundary.tolist() == [[0, 4], [0, 6], [1, 2], [2, 4]]
    assert repr(found) == "<Tessellation: 5 cells, 4 edges, 4 on a boundary>"


@pytest.mark.parametrize("X", [[[3, 4]], [[3, 4], [3, 4]], [[0, 0], [1, 1], [2, 0]]])
@pytest.mark.parametrize("method", ["auto", "lp"])
def test_one_class_has_no_boundary(X, method):
    found = tessellate(X, ["a"] * len(X), method=method)
    assert found.boundary.shape == found.weights.shape == (0, 2) and found.relevant.tolist() == [0]
    assert len(found.regions["a"]) == 1 and networkx.is_connected(found.graph)


@pytest.mark.parametrize("d", [1, 2, 4, 9])
@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_each_plane_bisects_its_pair(d, offset):
    X, y = noise(20, d)
    found = tessellate(X := X + offset, y)
    assert found.method == ("delaunay" if d <= 5 else "lp")
    first, second = X[found.boundary.T] - found.origin
    near, far = ((found.weights * rows).sum(axis=1) + found.bias for rows in (first, second))
    assert (near > 0).all() and np.allclose(near, -far)
    along = (first - second) / abs(first - second).max(axis=1, keepdims=True)
    assert np.allclose(found.weights, along)


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_relevant_points_give_the_same_answers(d):
    X = noise(200, d)[0]
    y = (X[:, 0] > 0.5).astype(int)
    rows, Q = tessellate(X, y).relevant, hard_queries(X, y)
    assert len(rows) < len(X) and np.array_equal(rows, relevant_points(X, y))
    Q += 1e-9 * noise(*Q.shape)[0]  # off the ties
    assert np.array_equal(brute_force(X[rows], y[rows], Q), brute_force(X, y, Q))


def test_regions_do_not_join_at_corners():
    X = lattice(4, 2)
    found = tessellate(X, np.where((X // 2).sum(axis=1) % 2, "black", "white"))
    regions = {label: [rows.tolist() for rows in parts] for label, parts in found.regions.items()}
    assert regions == {
        "black": [[2, 3, 6, 7], [8, 9, 12, 13]],
        "white": [[0, 1, 4, 5], [10, 11, 14, 15]],
    }


def test_the_graph_has_the_edges_labels_and_regions():
    X, y = noise(60, 2)
    graph = (found := tessellate(X, y)).graph
    assert sorted(map(sorted, graph.edges)) == found.edges.tolist()
    assert all(crossing == (y[a] != y[b]) for a, b, crossing in graph.edges(data="boundary"))
    assert (graph.nodes[7]["label"], graph.nodes[7]["pos"]) == (y[7], tuple(X[7]))
    for label, parts in found.regions.items():
        components = networkx.connected_components(graph.subgraph(np.flatnonzero(y == label)))
        assert sorted(map(sorted, components)) == sorted(rows.tolist() for rows in parts)
        assert all(len({graph.nodes[row]["region"] for row in rows}) == 1 for rows in parts)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [([[0, np.nan]], [0], "row 0"), ([[0], [1]], [0], "label"), (np.zeros((0, 2)), [], "a row")],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        tessellate(X, y)
