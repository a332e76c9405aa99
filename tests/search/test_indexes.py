import numpy as np
import pytest

import voronet
from tests.oracle import brute_force
from tests.search.builders import GENERAL_INDEXES, INDEXES, grid, tree_with_safe_radii
from tests.tables import SHAPES, assert_nearest, hard_table
from voronet.core.vote import Vote
from voronet.search import Plan, Searcher, brute, costs, stored
from voronet.search.base_points import BasePoints, VoteQuery
from voronet.search.dispatch import bind_labels
from voronet.search.filtered.index import FilteredScan
from voronet.search.grid.index import Grid
from voronet.search.scan.index import Scan
from voronet.search.tree.index import Tree


def run(index, X, y, Q):
    answers = np.full(len(Q), 99)
    query = VoteQuery(1, 1, 0, np.inf, int(y.max()) + 1)
    bind_labels(index, BasePoints.of(X, y), query, Q.dtype)(np.ascontiguousarray(Q), answers)
    return answers


def least_grid_share(shape, d):
    """Clusters 1e-7 wide are finer than a grid's cells, and so are wholly left to the tree."""
    if shape == "tight clusters":
        return 0
    return 0.9 if d <= 3 else 0.25


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", INDEXES)
def test_every_index_gives_the_nearest_class(name, shape):
    build, d = INDEXES[name]
    X, y, Q = hard_table(shape, d)
    index = build(BasePoints.of(X, y))
    for rows in (Q, Q.astype("float32")) if shape != "huge" else (Q,):
        answers = run(index, X, y, rows)
        answered = answers >= 0
        assert answered.all() or isinstance(index, Grid)
        if isinstance(index, Grid) and rows is Q:
            assert answered[:60].mean() >= least_grid_share(shape, d)  # these are rows of X
        assert_nearest(X, y, rows[answered], answers[answered])


@pytest.mark.parametrize("name", INDEXES)
def test_rows_that_are_not_finite_are_given_up_and_harm_no_other(name):
    build, d = INDEXES[name]
    X, y, _ = hard_table("noise", d, classes=300)
    Q = X[np.argsort(abs(X).max(axis=1))[:21]]
    expected = y[np.argsort(abs(X).max(axis=1))[:21]]
    for row, value in {0: np.nan, 5: np.inf, 9: -np.inf, 20: 1e200}.items():
        Q[row, row % d], expected[row] = value, -1
    answers = run(build(BasePoints.of(X, y)), X, y, Q)
    skipped = (answers == -1) if build is grid and d > 3 else False
    assert ((answers == expected) | skipped).all()
    assert np.sum(answers >= 0) > 8


@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_the_grid_answers_nearly_all_rows_like_its_points(d):
    X, y, _ = hard_table("noise", d, n=3000)
    Q = np.random.default_rng(1).normal(size=(2001, d))
    answers = run(grid(BasePoints.of(X, y)), X, y, Q)
    assert np.mean(answers >= 0) > 0.97
    assert_nearest(X, y, Q[answers >= 0], answers[answers >= 0])


@pytest.mark.parametrize(
    ("n", "d", "kinds"),
    [(50, 20, [Scan]), (3000, 2, [Grid, Tree]), (5000, 100, [FilteredScan])],
)
def test_each_regime_gets_its_engine(n, d, kinds):
    X, y, Q = hard_table("noise", d, n)
    searcher = Searcher(X, y)
    searcher.prepare(Q.dtype)
    assert [type(index) for index in searcher.plan.indexes] == kinds
    Q = np.tile(Q, (3, 1))  # more than one tile
    assert_nearest(X, y, Q, searcher.classify(Q))


@pytest.mark.parametrize("name", INDEXES)
def test_a_stored_index_comes_back_whole_and_a_misfit_is_refused(name):
    build, d = INDEXES[name]
    X, y, Q = hard_table("noise", d)
    index = build(BasePoints.of(X, y))
    header, arrays = stored.pack(Plan((index,), 1.0))
    (again,) = stored.unpack(header, arrays.get, voronet.Codebook(X, y)).indexes
    assert np.array_equal(run(again, X, y, Q), run(index, X, y, Q))
    assert stored.unpack({**header, "layout": -1}, arrays.get, voronet.Codebook(X, y)) is None
    with pytest.raises(ValueError, match="does not fit"):
        stored.unpack(header, arrays.get, voronet.Codebook(X[:600], y[:600]))
    (kind,) = header["indexes"]
    no_scale = {kind: {**header["indexes"][kind], "scale": np.nan}}
    for change in ({"cycles": np.inf}, {"indexes": no_scale}):
        with pytest.raises(ValueError, match="does not fit"):
            stored.unpack({**header, **change}, arrays.get, voronet.Codebook(X, y))
    for key, array in arrays.items():
        if array.dtype == np.int32:
            with pytest.raises(ValueError, match="does not fit"):
                stored.unpack(header, {**arrays, key: array + 10**6}.get, voronet.Codebook(X, y))


def test_a_safe_radius_reaches_half_the_way_to_the_nearest_rival():
    X, y, _ = hard_table("noise", 3)
    tree = tree_with_safe_radii(BasePoints.of(X, y))
    gaps = np.linalg.norm(X[:, None] - X, axis=2) + np.where(y[:, None] == y, np.inf, 0)
    halves = gaps.min(axis=1)[tree.members[: len(tree.leaves)]] * tree.scale / 2
    assert np.all(
        (0.99 * halves < np.sqrt(tree.safe_squares)) & (np.sqrt(tree.safe_squares) < halves)
    )


@pytest.mark.parametrize("name", INDEXES)
def test_every_index_takes_no_rows(name):
    build, d = INDEXES[name]
    X, y, Q = hard_table("noise", d)
    assert run(build(BasePoints.of(X, y)), X, y, Q[:0]).shape == (0,)


@pytest.mark.parametrize("d", [8, 40])
def test_an_outlier_among_the_planners_trial_rows(monkeypatch, d):
    X, y, Q = hard_table("noise", d)
    monkeypatch.setattr(costs, "TRIAL_ROWS", len(X) - 50)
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
    points, codes = model.codebook.sites, model.codebook.codes
    answers = run(model._rule.engine.plan.indexes[0], points, codes, Q)
    assert (
        np.mean(run(grid(BasePoints.of(points, codes)), points, codes, Q) >= 0)
        < 0.5
        < 0.99
        < np.mean(answers >= 0)
    )
    assert np.array_equal(answers[answers >= 0], brute_force(X, y, Q)[answers >= 0])


def test_safe_radii_are_saved_with_their_tree(tmp_path):
    rng = np.random.default_rng(0)
    flat, lift = rng.normal(size=(5000, 2)), rng.normal(size=(2, 8))
    X, y = flat @ lift, (np.sin(3 * flat).sum(axis=1) > 0).astype(np.int64)
    model = voronet.compile(X, y)
    model.save(tmp_path / "a.vnet")
    loaded = voronet.load(tmp_path / "a.vnet")
    (built,), (read,) = model._rule.engine.plan.indexes, loaded._rule.engine.plan.indexes
    assert built.safe_squares.any() and np.array_equal(read.safe_squares, built.safe_squares)
    Q = X[:1000] + 0.05 * rng.normal(size=(1000, 8))
    assert np.array_equal(loaded.prepare().predict(Q), brute_force(X, y, Q))


def test_an_index_of_mapped_points_is_not_taken_for_one_of_weighted_points():
    X, y, _ = hard_table("noise", 3)
    header, arrays = stored.pack(Plan((INDEXES["tree"][0](BasePoints.of(X, y)),), 1.0))
    old = {**header, "layout": 1}
    assert stored.unpack(old, arrays.get, voronet.Codebook(X, y)) is not None
    assert stored.unpack(old, arrays.get, voronet.Codebook(X, y, matrix=[1, 2, 3])) is None
    assert stored.unpack(old, arrays.get, voronet.Codebook(X, y, shift=[1, 2, 3])) is None


@pytest.mark.parametrize("cells", [1, 40, 700])
@pytest.mark.parametrize("value", [-3.4e38, 1e20, 9.97e36])
@pytest.mark.parametrize("name", INDEXES)
def test_no_data_cells_cost_the_other_rows_little(name, value, cells):
    build, d = INDEXES[name]
    X, y, _ = hard_table("noise", d, n=2000)
    Q = X[cells : cells + 400] + 0.1
    spoilt = X.copy()
    spoilt[:cells, 0] = value
    costs_and_shares = []
    for points in (X, spoilt):
        base = BasePoints.of(points, y)
        header, arrays = stored.pack(Plan((build(base),), 1.0))
        (index,) = stored.unpack(header, arrays.get, voronet.Codebook(points, y)).indexes
        answers = np.empty(len(Q), np.int64)
        costs_and_shares.append(
            (
                bind_labels(index, base, VoteQuery(1, 1, 0, np.inf, int(y.max()) + 1), Q.dtype)(
                    Q, answers
                ),
                np.mean(answers >= 0),
            )
        )
    (clean_cycles, clean_share), (cycles, share) = costs_and_shares
    assert share > 0.8 * clean_share > 0
    assert cycles < 1.5 * clean_cycles or name not in GENERAL_INDEXES
    assert_nearest(spoilt, y, Q[answers >= 0], answers[answers >= 0])


def test_a_row_with_a_no_data_cell_meets_only_the_points_with_one(monkeypatch):
    X, y, _ = hard_table("noise", 8)
    X[::100, 0] = -3.4e38
    searcher = Searcher(X, y)
    searcher.prepare(X.dtype)
    pairs, nearest = [], brute.nearest

    def counted(base, rows, *others):
        pairs.append(len(base.points) * len(rows))
        return nearest(base, rows, *others)

    monkeypatch.setattr(brute, "nearest", counted)
    assert np.array_equal(searcher.classify(X), y)
    assert sum(pairs) == 7 * 7


def test_an_index_that_shows_too_few_points_leaves_the_vote_to_numpy():
    X, y, Q = hard_table("noise", 2)
    searcher = Searcher(X, y, vote=Vote(5))
    tree = INDEXES["tree"][0](searcher.base)
    expected = Searcher(X, y, vote=Vote(5)).classify(Q)
    searcher.plan = Plan((tree._replace(boxes=np.full_like(tree.boxes, 1e30)),), 1.0)
    searcher.prepare(Q.dtype)
    assert np.array_equal(searcher.classify(Q), expected)
