"""The central test: every back end, map and input type, against one oracle of the whole table."""

from copy import deepcopy
from functools import lru_cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

import voronet
from tests.backends import BACKENDS, VOTE_BACKENDS
from tests.oracle import Oracle, VoteOracle, lattices, nearest_classes, run_network
from tests.tables import hard_table

EPSILON = {"float64": 1e-6, "float32": 1e-3}
SHAPES = ("lattice", "flat", "offset", "outliers", "fill value")
MAPS = ("plain", "diagonal", "full", "cosine")
WIDE = 32


def table(shape, d, dtype, cosine):
    """Rows with repeats, some of them under other labels, and the rows to ask about."""
    base = "noise" if shape in ("offset", "fill value") else shape
    X, y, Q = hard_table(base, d, n=200 if d == WIDE else 90)
    X = np.vstack([X, X[:6], X[:3]])
    y = np.r_[y, (y[:6] + 1) % 3, (y[:3] + 1) % 3]
    if shape == "offset":
        offset = 1.7e9 if dtype == "float64" and not cosine else 3000
        X, Q = X + offset, Q + offset
    if shape == "flat" and cosine:
        X, Q = X + 1, Q + 1  # a line through the origin has two directions only
    if shape == "fill value":
        X[10, 0] = 1e20
    return X.astype(dtype), y, np.vstack([X, Q]).astype(dtype)


@lru_cache(1)
def compiled(shape, d, map_name, dtype):
    """The model, its oracle and the rows to ask about."""
    X, y, Q = table(shape, d, dtype, map_name == "cosine")
    if map_name == "diagonal":
        weights = 1 / X.astype(float).std(axis=0)
        return voronet.compile(X, y, scale=True), Oracle(X, y, weights), Q
    if map_name == "full":
        matrix = np.random.default_rng(d).normal(size=(d, d))
        return voronet.convert(voronet.Codebook(X, y, matrix=matrix)), Oracle(X, y, matrix), Q
    if map_name == "cosine":
        X, y, Q = X[X.any(axis=1)], y[X.any(axis=1)], Q[Q.any(axis=1)]
        return voronet.compile(X, y, metric="cosine"), Oracle(X, y, cosine=True), Q
    return voronet.compile(X, y), Oracle(X, y), Q


def cells():
    """Each shape, map and type with wide rows, and with 1, 2 or 3 features in turn."""
    for number, (shape, map_name, dtype) in enumerate(product(SHAPES, MAPS, EPSILON)):
        for d, (name, backend) in product((1 + number % 3, WIDE), BACKENDS.items()):
            # A network of 3 features is slow to build, and is left to the tiny tables.
            if backend.takes(d) and not (backend.by_network and d == 3):
                yield pytest.param(shape, d, map_name, dtype, name, marks=backend.marks)


def faults(name, model, oracle, Q, folder):
    backend = BACKENDS[name]
    if backend.by_network:
        assert model.network is not None  # built once, for all the copies
    result = backend.answer(deepcopy(model), Q, folder)
    judge = getattr(oracle, backend.query)
    return judge(Q, result, EPSILON[Q.dtype.name], first_of_ties=not backend.by_network)


@pytest.mark.parametrize(("shape", "d", "map_name", "dtype", "name"), list(cells()))
def test_every_back_end_is_exact(shape, d, map_name, dtype, name, tmp_path):
    assert faults(name, *compiled(shape, d, map_name, dtype), tmp_path) == []


VOTES = {
    "5": {"n_neighbors": 5},
    "4, scaled": {"n_neighbors": 4, "scale": True},
    "15 by distance": {"n_neighbors": 15, "weights": "distance"},
    "3, manhattan": {"n_neighbors": 3, "metric": "manhattan"},
    "2 by distance, manhattan": {"n_neighbors": 2, "metric": "manhattan", "weights": "distance"},
    "7 by distance, cosine": {"n_neighbors": 7, "metric": "cosine", "weights": "distance"},
    "3 with outliers": {"n_neighbors": 3, "reject_rate": 0.2},
    "20": {"n_neighbors": 20},
}


@lru_cache(1)
def voting(shape, d, vote, dtype):
    """As `compiled`. One row has a dozen copies, more than most votes can count."""
    options = VOTES[vote]
    metric = options.get("metric", "euclidean")
    X, y, Q = table(shape, d, dtype, metric == "cosine")
    X, y = np.vstack([X, X[[7] * 12]]), np.r_[y, np.arange(12) % 3]
    if metric == "cosine":
        X, y, Q = X[X.any(axis=1)], y[X.any(axis=1)], Q[Q.any(axis=1)]
    model = voronet.compile(X, y, **options)
    scales = 1 / X.astype(float).std(axis=0) if options.get("scale") else None
    reach = model.summary().max_distance
    rule = options["n_neighbors"], options.get("weights", "uniform"), metric, scales
    return model, VoteOracle(X, y, *rule, np.inf if reach is None else reach), Q


def vote_cells():
    """Each shape and vote, with the input types and 1, 2 or 3 features in turn."""
    for number, (shape, vote) in enumerate(product(SHAPES, VOTES)):
        dtype = list(EPSILON)[(number + number // len(VOTES)) % 2]
        for d, (name, backend) in product((1 + number % 3, WIDE), VOTE_BACKENDS.items()):
            has_no_grid = "outliers" in vote and name.startswith("grid")
            if (
                backend.takes(d)
                and not has_no_grid
                and not (backend.rotates and "manhattan" in vote)
            ):
                yield pytest.param(shape, d, vote, dtype, name, marks=backend.marks)


@pytest.mark.parametrize(("shape", "d", "vote", "dtype", "name"), list(vote_cells()))
def test_every_back_end_votes_exactly(shape, d, vote, dtype, name, tmp_path):
    model, oracle, Q = voting(shape, d, vote, dtype)
    backend = VOTE_BACKENDS[name]
    result = backend.answer(deepcopy(model), Q, tmp_path)
    assert getattr(oracle, backend.query)(Q, result, EPSILON[dtype]) == []


@pytest.mark.parametrize("vote", VOTES)
def test_the_vote_oracle_rejects_wrong_answers(vote):
    model, oracle, Q = voting("lattice", WIDE, vote, "float64")
    distances, rows = model.kneighbors(Q)
    for wrong in (
        oracle.wrong(Q, (model.predict(Q) + 1) % 3, 1e-6),
        oracle.wrong_shares(Q, np.roll(model.predict_proba(Q), 1, axis=1), 1e-6),
        oracle.wrong_neighbours(Q, (distances, (rows + 1) % len(oracle.X)), 1e-6),
        oracle.wrong_class_distances(Q, model.class_distances(Q) * 1.001, 1e-6),
    ):
        assert len(wrong) > len(Q) / 3


@settings(max_examples=20)
@given(table=lattices())
def test_every_back_end_keeps_the_tie_rule_on_tiny_tables(tmp_path_factory, table):
    X, y, Q = table
    model, oracle = voronet.compile(X, y), Oracle(X, y)
    for name, backend in BACKENDS.items():
        if backend.takes(X.shape[1]) and not backend.marks:
            assert faults(name, model, oracle, Q, tmp_path_factory.mktemp("chain")) == [], name
    assert oracle.wrong(Q, run_network(model.network, Q), 0, first_of_ties=False) == []


@given(table=lattices())
def test_the_oracle_agrees_with_rational_arithmetic(table):
    X, y, Q = table
    oracle = Oracle(X, y)
    tied = [nearest_classes(X, y, query) for query in Q]
    for first_of_ties, expected in [(False, tied), (True, [classes[:1] for classes in tied])]:
        admitted = oracle.admissible(Q, 0, first_of_ties)
        assert [oracle.classes[own].tolist() for own in admitted] == expected


@pytest.mark.parametrize(("shape", "map_name"), list(product(SHAPES, MAPS)))
def test_the_oracle_rejects_wrong_answers(shape, map_name):
    model, oracle, Q = compiled(shape, WIDE, map_name, "float64")
    assert len(oracle.wrong(Q, (model.predict(Q) + 1) % 3, 1e-6)) > len(Q) / 10
