from functools import partial

import numpy as np
import pytest

import voronet
from tests.oracle import brute_force
from tests.tables import SHAPES, assert_nearest, hard_table
from voronet.search import Searcher, layout, planner, stored
from voronet.search.grid import build_grid
from voronet.search.indexes import Grid, Plan, Scan, Sieve, Tree
from voronet.search.searcher import bind_index
from voronet.search.sieve import build_sieve
from voronet.search.tree import build_tree, with_havens


def grid(X, y):
    return build_grid(X, y, planner.grid_budget(*X.shape))


def sieve(X, y, axes, by_class):
    basis = layout.principal_axes(X, X[0])[:, :axes] if axes else None
    return build_sieve(X, y, basis=basis, by_class=by_class)


def tree_with_havens(X, y):
    return with_havens(build_tree(X, y, rotate=True, by_class=False), X, y)


INDEXES = {
    **{f"grid {d}-d": (grid, d) for d in (1, 2, 3, 5)},
    **{f"scan {d}-d": (planner.build_scan, d) for d in (3, 19)},
    "tree": (partial(build_tree, rotate=False, by_class=False), 2),
    "tree, rotated, by class": (partial(build_tree, rotate=True, by_class=True), 9),
    "tree with havens": (tree_with_havens, 3),
    "sieve": (partial(sieve, axes=0, by_class=False), 45),
    "sieve, rotated, by class": (partial(sieve, axes=27, by_class=True), 27),
    "sieve, leading axes": (partial(sieve, axes=48, by_class=True), 150),
}


def run(index, X, y, Q):
    answers = np.full(len(Q), 99)
    bind_index(index, X, y, Q.dtype)(np.ascontiguousarray(Q), answers)
    return answers


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", INDEXES)
def test_every_index_gives_the_nearest_class(name, shape):
    build, d = INDEXES[name]
    X, y, Q = hard_table(shape, d)
    index = build(X, y)
    for rows in (Q, Q.astype("float32")) if shape != "huge" else (Q,):
        answers = run(index, X, y, rows)
        answered = answers >= 0
        assert answered.all() or isinstance(index, Grid)
        assert_nearest(X, y, rows[answered], answers[answered])


@pytest.mark.parametrize("name", INDEXES)
def test_rows_that_are_not_finite_are_given_up_and_harm_no_other(name):
    build, d = INDEXES[name]
    X, y, _ = hard_table("noise", d, classes=300)
    Q = X[np.argsort(abs(X).max(axis=1))[:21]]
    expected = y[np.argsort(abs(X).max(axis=1))[:21]]
    for row, value in {0: np.nan, 5: np.inf, 9: -np.inf, 20: 1e200}.items():
        Q[row, row % d], expected[row] = value, -1
    answers = run(build(X, y), X, y, Q)
    skipped = (answers == -1) if build is grid and d > 3 else False
    assert ((answers == expected) | skipped).all()


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_grid_answers_nearly_all_rows_like_its_sites(d):
    X, y, _ = hard_table("noise", d, n=3000)
    Q = np.random.default_rng(1).normal(size=(2001, d))
    answers = run(grid(X, y), X, y, Q)
    assert np.mean(answers >= 0) > 0.97
    assert_nearest(X, y, Q[answers >= 0], answers[answers >= 0])


@pytest.mark.parametrize(
    ("n", "d", "kinds"),
    [(50, 20, [Scan]), (3000, 2, [Grid, Tree]), (5000, 100, [Sieve])],
)
def test_each_regime_gets_its_engine(n, d, kinds):
    X, y, Q = hard_table("noise", d, n)
    searcher = Searcher(X, y)
    searcher.prepare(Q.dtype)
    assert [type(index) for index in searcher.plan.indexes] == kinds
    Q = np.tile(Q, (3, 1))  # more than one tile
    assert_nearest(X, y, Q, searcher.classify(Q))


class Book:
    def __init__(self, X, y):
        self.sites, self.classes = X, np.unique(y)


@pytest.mark.parametrize("name", INDEXES)
def test_a_stored_index_comes_back_whole_and_a_misfit_is_refused(name):
    build, d = INDEXES[name]
    X, y, Q = hard_table("noise", d)
    index = build(X, y)
    header, arrays = stored.pack(Plan((index,), 1.0))
    (again,) = stored.unpack(header, arrays.get, Book(X, y)).indexes
    assert np.array_equal(run(again, X, y, Q), run(index, X, y, Q))
    assert stored.unpack({**header, "layout": -1}, arrays.get, Book(X, y)) is None
    with pytest.raises(ValueError, match="does not fit"):
        stored.unpack(header, arrays.get, Book(X[:600], y))
    kind = type(index).__name__
    no_scale = {kind: {**header["indexes"][kind], "scale": np.nan}}
    for change in ({"cycles": np.inf}, {"indexes": no_scale}):
        with pytest.raises(ValueError, match="does not fit"):
            stored.unpack({**header, **change}, arrays.get, Book(X, y))
    for key, array in arrays.items():
        if array.dtype == np.int32:
            with pytest.raises(ValueError, match="does not fit"):
                stored.unpack(header, {**arrays, key: array + 10**6}.get, Book(X, y))


def test_a_haven_reaches_half_the_way_to_the_nearest_rival():
    X, y, _ = hard_table("noise", 3)
    tree = tree_with_havens(X, y)
    gaps = np.linalg.norm(X[:, None] - X, axis=2) + np.where(y[:, None] == y, np.inf, 0)
    halves = gaps.min(axis=1)[tree.members[: len(tree.leaves)]] * tree.scale / 2
    assert np.all((0.99 * halves < np.sqrt(tree.havens)) & (np.sqrt(tree.havens) < halves))


@pytest.mark.parametrize("name", INDEXES)
def test_every_index_takes_no_rows(name):
    build, d = INDEXES[name]
    X, y, Q = hard_table("noise", d)
    assert run(build(X, y), X, y, Q[:0]).shape == (0,)


@pytest.mark.parametrize("d", [8, 40])
def test_an_outlier_among_the_planners_trial_rows(monkeypatch, d):
    X, y, Q = hard_table("noise", d)
    monkeypatch.setattr(planner, "_TRIAL_ROWS", len(X) - 50)
    for row in range(3):
        far = X.copy()
        far[row] = 1e20
        model, rows = voronet.compile(far, y).prepare(), np.vstack([far[:3], Q])
        assert_nearest(far, y, rows, model.predict(rows))


def test_a_grid_is_fitted_to_the_tables_rows_not_only_to_those_kept():
    rng = np.random.default_rng(0)
    X, Q = rng.uniform(-1, 1, (2, 3000, 2))
    y = (np.hypot(*X.T) < 0.15).astype(np.int64)
    model = voronet.compile(X, y)
    sites, codes = model.codebook.sites, model.codebook.codes
    answers = run(model._engine.plan.indexes[0], sites, codes, Q)
    assert (
        np.mean(run(grid(sites, codes), sites, codes, Q) >= 0) < 0.5 < 0.99 < np.mean(answers >= 0)
    )
    assert np.array_equal(answers[answers >= 0], brute_force(X, y, Q)[answers >= 0])


def test_havens_are_saved_with_their_tree(tmp_path):
    rng = np.random.default_rng(0)
    flat, lift = rng.normal(size=(5000, 2)), rng.normal(size=(2, 8))
    X, y = flat @ lift, (np.sin(3 * flat).sum(axis=1) > 0).astype(np.int64)
    model = voronet.compile(X, y)
    model.save(tmp_path / "a.vnet")
    loaded = voronet.load(tmp_path / "a.vnet")
    (built,), (read,) = model._engine.plan.indexes, loaded._engine.plan.indexes
    assert built.havens.any() and np.array_equal(read.havens, built.havens)
    Q = X[:1000] + 0.05 * rng.normal(size=(1000, 8))
    assert np.array_equal(loaded.prepare().predict(Q), brute_force(X, y, Q))
