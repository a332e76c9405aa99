"""Every form keeps epsilon against the whole table, of which it holds only the boundary."""

from fractions import Fraction

import numpy as np
import pytest

import voronet
from tests.export.c_build import answers, needs_gcc
from tests.export.onnx_run import run
from tests.oracle import probes
from tests.tables import assert_nearest

EPSILON = {"float32": 1e-3, "float64": 1e-6}


def far_tables():
    """Tables and labels with interior rows that lie far from every row on the boundary."""
    rng = np.random.default_rng(0)
    yield np.float32([[5], [99.99], [100.01], [1e6]]), np.array([0, 0, 1, 1])
    yield np.float32([[-3e38], [-1e20], [0.25], [0.75], [1e25], [3e38]]), np.arange(6) // 3
    for dtype, sigma in [("float32", 5), ("float64", 40)]:
        X = rng.lognormal(0, sigma, (200, 1)).astype(dtype)
        X[:20] *= -1
        yield X, np.digitize(X[:, 0], [0.5, 1, 1e3]) % 2
    for dtype, fill in [("float64", 1e20), ("float32", 1e10), ("float32", -3.4e38)]:
        for d, step in [(2, 1 / 8), (3, 1e-4)]:
            X = np.unique(np.round(rng.normal(size=(300, d)) / step) * step, axis=0)
            X[:: len(X) // 5, 0] = fill
            X[1 :: len(X) // 5, -1] = -fill / 2
            X = np.unique(X.astype(dtype), axis=0)
            yield X, 1 * (np.square(X, dtype=float).sum(axis=1) > 1)
    # A row that is inside the grid, and beside a list of two rivals that it cannot tell apart.
    X = np.array([[-1e18], [-1e17], [0], [1e-3], [1e17], [1e18], [3e18], [4e18]])
    yield X, np.array([0, 0, 0, 1, 1, 1, 1, 0])


@pytest.fixture(scope="module")
def cases():
    found = []
    for X, y in far_tables():
        model = voronet.compile(X, y, prepare=False)
        assert len(model.codebook.points) < len(X)
        Q = np.vstack([X, X * X.dtype.type(0.99), X[::-1] / 2 + X / 2])
        found.append((X, y, Q, model))
    return found


@pytest.mark.parametrize("form", ["scores", "grid"])
def test_onnx_labels_rows_far_from_the_boundary(cases, form):
    for X, y, Q, model in cases:
        assert_nearest(X.astype(float), y, Q, run(model.to_onnx(form=form), Q)[1], 1e-6)


@needs_gcc
def test_c_labels_rows_far_from_the_boundary(cases, tmp_path):
    found = answers(tmp_path, [(model, Q) for *_, Q, model in cases])
    for (X, y, Q, _), codes in zip(cases, found, strict=True):
        assert_nearest(X.astype(float), y, Q, codes, EPSILON[X.dtype.name])


@needs_gcc
def test_rounding_points_to_float_does_not_open_a_narrow_cell(tmp_path):
    # Unrounded, the middle point's cell ends at y = 200. Rounded, it would never end.
    X = np.array([[-0.002, 1], [0, 1 - 1e-8], [0.002, 1], [0, 900], [0, -1]])
    model = voronet.compile(X, [0, 1, 0, 0, 1])
    assert 900 not in model.codebook.points
    assert "needs a 64-bit double" not in model.to_c(dtype="float32").text
    Q = np.float32([[0, 900], [0, 50]])
    assert answers(tmp_path, [(model, Q)])[0].tolist() == [0, 1]


@needs_gcc
@pytest.mark.parametrize("d", [2, 5])
def test_weighed_clusters_far_apart(tmp_path, d):
    rng = np.random.default_rng(d)
    X = rng.normal(size=(60, d))
    X[20:, 0] += 1e14
    y = rng.integers(3, size=60)
    weights = rng.uniform(0.3, 3, d)
    model = voronet.convert(voronet.Codebook(X, y, matrix=weights, shift=X[:, ::-1].mean(axis=0)))
    Q = np.vstack([probes(X[:20], 40)[:160], probes(X[20:], 20)[:80]])
    forms = ["scores", "grid"] if d <= 3 else ["scores"]
    found = [run(model.to_onnx(form=form), Q)[1] for form in forms]
    exact = np.vectorize(Fraction, otypes=[object])
    squares = (((exact(Q)[:, None] - exact(X)) * exact(weights)) ** 2).sum(axis=2).astype(float)
    for codes in [*found, *answers(tmp_path, [(model, Q)])]:
        given = np.where(y == codes[:, None], squares, np.inf).min(axis=1)
        assert (given <= squares.min(axis=1) * (1 + 1e-6) ** 2).all()


@needs_gcc
def test_mapped_points_under_a_diagonal_need_no_double(tmp_path):
    rng = np.random.default_rng(0)
    points, y = rng.normal(size=(12, 4)), np.arange(12) % 3
    shift, weights = np.array([1e4, 0, -3, 0.1]), np.array([0.01, -7, 1, 300])
    book = voronet.Codebook(points, y, matrix=weights, shift=shift, mapped=True)
    model = voronet.convert(book)
    assert "needs a 64-bit double" not in model.to_c(dtype="float32").text
    Q = (probes(points, 60) / weights + shift).astype("float32")
    assert_nearest(points, y, (Q - shift) * weights, answers(tmp_path, [(model, Q)])[0], 1e-3)


@needs_gcc
def test_ties_between_far_rivals_go_to_the_first_class(tmp_path):
    rng, cases = np.random.default_rng(0), []
    for point in rng.integers(3000, 9000, size=(8, 3)).astype("float32"):
        X = np.array([np.roll(point, i) for i in range(3)])
        book = voronet.Codebook(X, rng.permutation(3), condensed=True)
        cases.append((voronet.Model(book), 0 * X[:1]))
    assert "_nearer" in cases[0][0].to_c().text
    assert np.concatenate(answers(tmp_path, cases)).tolist() == [0] * 8
    assert [run(model.to_onnx(), Q)[1][0] for model, Q in cases] == [0] * 8
