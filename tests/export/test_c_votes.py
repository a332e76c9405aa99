import numpy as np
import pytest

import voronet
from tests.export.c_build import SANITIZED, answers, needs_gcc, outputs
from tests.oracle import VoteOracle, probes
from tests.tables import hard_table
from voronet.core.precision import EPSILON
from voronet.core.vote import Calibration, Vote

pytestmark = needs_gcc
DTYPES = ["float32", "float64"]
VOTES = [
    (1, "uniform", "manhattan", None),
    (1, "uniform", "euclidean", 3.0),
    (4, "uniform", "euclidean", None),
    (3, "uniform", "manhattan", 4.0),
    (5, "distance", "euclidean", 0.0),
    (6, "distance", "manhattan", None),
    (40, "distance", "euclidean", None),
    (5, "uniform", "cosine", 0.01),
    (3, "distance", "cosine", None),
]


def voter(X, y, k=1, weights="uniform", metric="euclidean", reach=None, scales=None):
    """A model and its oracle."""
    vote = Vote(k, weights, reach)
    book = voronet.Codebook(X, y, metric=metric, vote=vote, matrix=scales, dtype="float32")
    model = voronet.Model(book)
    return model, VoteOracle(X, y, k, weights, metric, scales, np.inf if reach is None else reach)


def assert_exact(folder, cases, flags=SANITIZED):
    """Each case is a model, its oracle and rows."""
    found = outputs(folder, [(model, Q) for model, _, Q in cases], flags)
    for (_, oracle, Q), got in zip(cases, found, strict=True):
        epsilon = EPSILON.get(Q.dtype, 1e-3)
        assert (got.codes != -1).all()
        assert oracle.wrong(Q, got.codes, epsilon) == []
        assert oracle.wrong_shares(Q, got.probabilities, epsilon) == []
        assert oracle.wrong_neighbours(Q, (got.distances, got.rows), epsilon) == []
        assert oracle.wrong_class_distances(Q, got.class_distances, epsilon) == []
        assert (np.diff(got.distances) >= 0).all()
        assert got.returned.tolist() == [[code, 0, oracle.k] for code in got.codes]
        known = got.codes >= 0
        assert np.array_equal(got.probabilities.argmax(axis=1)[known], got.codes[known])


@pytest.mark.parametrize(("dtype", "flags"), [("float32", SANITIZED), ("float64", ["-O2"])])
def test_votes_on_lattices_with_repeats_keep_the_tie_rule(tmp_path, dtype, flags):
    rng, cases = np.random.default_rng(0), []
    for i, vote in enumerate(VOTES):
        d, n, side = [(2, 301, 12), (5, 43, 3)][i % 2]
        X = (1 + rng.integers(side, size=(n, d))).astype(dtype)
        Q = np.vstack([X[:30], (rng.integers(1, 2 * side + 9, size=(150, d)) / 2).astype(dtype)])
        cases.append((*voter(X, np.arange(n) % 3, *vote), Q))
    assert_exact(tmp_path, cases, flags)


@pytest.mark.parametrize("vote", VOTES[1:5])
def test_what_float32_rounds_does_not_reach_votes_or_distances(tmp_path, vote):
    rng, cases = np.random.default_rng(0), []
    for X, scales in [
        (rng.normal(size=(90, 2)) + 0.1, None),
        (np.round(30 * rng.normal(size=(70, 3))) / 16 + 1000, None),
        (rng.normal(size=(50, 4)).astype("float32"), np.array([0.1, 3, 1, 7])),
    ]:
        near = np.nextafter(X[:20].astype("float32"), np.float32(np.inf))
        Q = np.vstack([near, probes(X, 20)]).astype("float32")
        cases.append((*voter(X, np.arange(len(X)) % 3, *vote, scales=scales), Q))
    assert_exact(tmp_path, cases, ["-O0"])


def test_distances_whose_squares_leave_the_range(tmp_path):
    X, y, Q = hard_table("noise", 3, 40)
    X = np.vstack([np.round(8 * X) / 8, np.zeros(3)]).astype("float32")
    Q = np.vstack([Q[:20].clip(-9, 9) * size for size in (1e-35, 1e-22, 1e22, 1e37)])
    cases = [(*voter(X, [*y, 0], k, "distance"), Q.astype("float32")) for k in (1, 3)]
    assert_exact(tmp_path, cases)


@pytest.mark.parametrize(("metric", "size"), [("euclidean", 9000), ("manhattan", 9_000_000)])
def test_whole_numbers_rank_exactly_where_a_float_cannot_hold_the_sum(tmp_path, metric, size):
    rng = np.random.default_rng(0)
    point = np.r_[rng.integers(size // 3, size, size=6), 0]
    X = np.c_[rng.permuted([point[:6]] * 12, axis=1), np.arange(12) < 6].astype("float32")
    model, _ = voter(X, range(12), 9, metric=metric)
    (got,) = outputs(tmp_path, [(model, np.zeros((1, 7), "float32"))])
    assert got.rows.tolist() == [[6, 7, 8, 9, 10, 11, 0, 1, 2]]


def test_every_point_may_vote_and_rows_are_those_of_the_table(tmp_path):
    X, y = np.array([[5.0], [1], [5], [3], [9]]), [1, 0, 1, 0, 2]
    merged = voronet.compile(X, y, condense=False)
    everyone = voronet.compile(X, y, n_neighbors=5)
    Q = np.array([[8.5], [2.5], [np.nan]])
    one, five = outputs(tmp_path, [(merged, Q), (everyone, Q)])
    assert one.rows[:2].tolist() == [[4], [3]]
    assert five.codes.tolist() == [0, 0, -1]
    assert five.probabilities.tolist() == [[0.4, 0.4, 0.2]] * 2 + [[0, 0, 0]]
    assert five.returned[2].tolist() == [-1, -1, -1]


def test_a_row_at_the_very_distance_is_no_outlier(tmp_path):
    Q = np.array([[1, 1, 1], [1, 1, 1.01], [np.inf, 0, 0]])
    models = [voter([[0, 0, 0], [-9, 0, 0]], [0, 1], k, reach=3**0.5)[0] for k in (1, 2)]
    cases = [(model, Q.astype(dtype)) for model in models for dtype in DTYPES]
    assert [codes.tolist() for codes in answers(tmp_path, cases)] == [[0, -2, -1]] * 4


@pytest.mark.parametrize("dtype", DTYPES)
def test_calibrated_probabilities(tmp_path, dtype):
    X, y, Q = hard_table("noise", 4, 30)
    Q = Q[:120].astype(dtype)
    cases, due = [], []
    for points, metric, weights in [
        (X, "euclidean", (2, 0, 1)),
        (np.round(8 * X) / 8, "manhattan", (0.1, 1.5, 0.01)),
        (X, "cosine", (0, 3, 0.05)),
    ]:
        vote = Vote(calibration=Calibration(*weights))
        book = voronet.Codebook(points, y, classes=range(4), metric=metric, vote=vote, dtype=dtype)
        cases.append((voronet.Model(book), Q))
        d = VoteOracle(points, y, 1, metric=metric).distances(Q)
        squares = 2 * d if metric == "cosine" else d**2
        squares = np.column_stack([squares[:, y == c].min(axis=1) for c in range(3)])
        logits = -weights[0] * squares - weights[1] * np.log(squares + weights[2])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        due.append(np.c_[odds / odds.sum(axis=1, keepdims=True), np.zeros(len(Q))])
    for got, probabilities in zip(outputs(tmp_path, cases), due, strict=True):
        assert abs(got.probabilities - probabilities).max() < EPSILON[Q.dtype]
        assert np.array_equal(got.probabilities.argmax(axis=1), got.codes)
        assert np.isposinf(got.class_distances[:, 3]).all()


def test_a_header_says_why_it_has_no_distances():
    model = voronet.compile(np.arange(9.0)[:, None], np.arange(9) // 5)
    for source, reason in (
        (model, "condense=False"),
        (voronet.convert(model.network), "labels only"),
    ):
        text = source.to_c().text
        assert reason in text.replace("\n *", "") and "model_kneighbors(" not in text
