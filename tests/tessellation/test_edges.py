"""The edges are those of independent oracles, by every method."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial import Delaunay

from tests.builder.judge import lattice, noise
from tests.oracle import lattices
from tests.tables import SHAPES
from tests.tessellation.reference import linprog_edges, qhull_edges, rational_edges
from voronet import tessellate
from voronet.tessellation import neighbours
from voronet.tessellation.delaunay import qhull, triangulation

TURNS = np.linspace(0, 2 * np.pi, 17)[:-1]
PLANE = {name: shape(noise(24, 2)[0], np.random.default_rng(0)) for name, shape in SHAPES.items()}
PLANE |= {
    "cocircular": np.array([(a, b) for a, b in lattice(11, 2) - 5 if a * a + b * b == 25]),
    "nearly cocircular": np.c_[np.cos(TURNS), np.sin(TURNS)],
    "decimal lattice": lattice(5, 2) / 10 + 5,
    "nearly collinear": np.arange(15)[:, None] * [0.1, 0.3],
    "offset that Qhull fails": np.add([[5, 2], [4, 1], [5, 4], [3, 1]], 1e7),
    "outlier that Qhull fails": np.array([[2, 2], [5, 2], [3, 2], [1e6, 0]]),
    "subnormal": lattice(3, 2) * 5e-324,
    "all magnitudes": noise(12, 2)[0] * 10.0 ** np.linspace(-200, 100, 12)[:, None],
}


def edges(X, method="auto"):
    return [tuple(edge) for edge in tessellate(X, method=method).edges.tolist()]


@pytest.mark.parametrize("name", PLANE)
def test_in_the_plane_the_edges_are_exact(route, name):
    X = np.unique(PLANE[name], axis=0)
    assert edges(X) == rational_edges(X)


@pytest.mark.parametrize(("n", "d"), [(150, 2), (60, 3), (30, 4), (18, 5)])
def test_general_position_gives_qhulls_edges(route, n, d):
    X = noise(n, d)[0]
    assert edges(X) == qhull_edges(X)


@pytest.mark.parametrize(("n", "d"), [(40, 2), (30, 4), (24, 7)])
def test_lp_tests_give_qhulls_edges(n, d):
    X = noise(n, d)[0]
    assert edges(X, "lp") == edges(X * 2.0**-200, "lp") == qhull_edges(X)


@pytest.mark.parametrize(("side", "d"), [(5, 1), (5, 2), (3, 3), (2, 4), (2, 5)])
def test_a_lattice_has_no_diagonals(route, side, d):
    X = lattice(side, d)
    beside = np.argwhere(np.triu(abs(X[:, None] - X).sum(axis=2) == 1))
    assert edges(X + 1.7e9) == [tuple(edge) for edge in beside.tolist()]


@settings(max_examples=30)
@given(table=lattices(max_rows=11))
def test_both_methods_agree_with_linprog_on_degenerate_tables(table):
    X = np.unique(table[0], axis=0)
    assert edges(X, "delaunay") == edges(X, "lp") == linprog_edges(X)


def test_flat_data_in_many_features_is_triangulated(route):
    X = np.random.default_rng(0).integers(1000, size=(40, 2)).astype(float)
    wide = X @ np.kron([[1, 1], [1, -1]], np.ones(10)) + np.arange(20)
    assert tessellate(wide).method == "delaunay"
    assert edges(wide) == rational_edges(X)


def test_a_large_table_outgrows_its_first_room():
    X = noise(30_000, 2)[0]
    assert edges(X) == qhull_edges(X)


@pytest.mark.parametrize("fault", ["stretched", "point left out"])
def test_a_wrong_triangulation_is_not_certified(monkeypatch, fault):
    def wrong(points):
        found = Delaunay(points * [1, 3] if fault == "stretched" else points[:-1])
        return SimpleNamespace(simplices=found.simplices, neighbors=found.neighbors)

    X = noise(40, 2)[0]
    assert qhull.certified_qhull(X, 4) is not None
    monkeypatch.setattr(qhull, "Delaunay", wrong)
    assert qhull.certified_qhull(X, 4) is None
    assert edges(X) == qhull_edges(X)


@pytest.mark.parametrize("name", SHAPES)
def test_lp_tests_keep_every_clear_edge_of_a_hard_table(name):
    X = np.unique(SHAPES[name](noise(12, 3)[0], np.random.default_rng(0)), axis=0)
    squares = np.square(X[:, None] - X).sum(axis=2)
    # Nothing else lies in, or close to, the ball that has the pair as its diameter.
    crowd = (squares[:, None] + squares <= squares[..., None] * (1 + 1e-5)).sum(axis=2)
    assert {tuple(edge) for edge in np.argwhere(np.triu(crowd == 2)).tolist()} <= set(
        edges(X, "lp")
    )


@pytest.mark.parametrize(
    ("shape", "method", "message"),
    [
        ((5, 2), "qhull", "method must be one of"),
        ((9, 6), "delaunay", "up to 5 dimensions; use method='lp'"),
        ((2001, 6), "auto", "2,001 points have 2,001,000 pairs.*LVQ"),
        ((20_001, 5), "auto", "20,001 points in 5 dimensions is too big.*LVQ"),
    ],
)
def test_refusals(shape, method, message):
    with pytest.raises(ValueError, match=message):
        tessellate(noise(*shape)[0], method=method)


def test_too_many_lp_steps_are_refused_at_the_first_point(monkeypatch):
    asked, facets = [], neighbours.FacetTests.facets
    monkeypatch.setattr(neighbours, "TESSELLATION_LP_STEPS", 1e7)
    monkeypatch.setattr(
        neighbours.FacetTests, "facets", lambda *args: asked.append(args[1]) or facets(*args)
    )
    with pytest.raises(ValueError, match="too many steps"):
        tessellate(noise(100, 3)[0], method="lp")
    assert asked == [0]


def test_a_triangulation_that_grows_quadratically_is_refused(monkeypatch):
    monkeypatch.setattr(triangulation, "SPARE_SIMPLICES", 0)
    t = np.arange(1000)[:, None]
    with pytest.raises(ValueError, match="2,000 points in 3 dimensions is too big"):
        tessellate(np.r_[t * [1, 0, 0], t * [0, 1, 0] + [0, 0, 500]])
