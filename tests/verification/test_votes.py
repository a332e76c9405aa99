"""Votes and outliers: honest ones pass, tampered ones fail, and near misses get the right name."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import voronet
from tests.verification.models import table
from voronet.core.vote import Vote
from voronet.verification.artefacts import open_artefact
from voronet.verification.ballots import Ballot, Tolerance

VOTES = [
    {"n_neighbors": 4},
    {"n_neighbors": 5, "weights": "distance", "scale": True},
    {"n_neighbors": 3, "weights": "distance", "metric": "cosine", "reject_rate": 0.1},
    {"n_neighbors": 3, "metric": "manhattan"},
    {"metric": "manhattan", "max_distance": 2},
]


def verify(*args, **options):
    return voronet.verify(*args, **{"probes": 400} | options)


def answering(model, run):
    return replace(open_artefact(model), run=run)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_scikit_learn_s_vote_passes_and_no_other(weights, metric):
    X, y = table(3)
    options = {"n_neighbors": 4, "weights": weights, "metric": metric}
    model = voronet.compile(X, y, **options)

    def peer(**change):
        codes = np.unique(y, return_inverse=True)[1]
        return answering(model, KNeighborsClassifier(**options | change).fit(X, codes).predict)

    found = verify(peer(), X, y)
    assert found.ok and "4 neighbours" in found.reference, found
    assert not verify(peer(n_neighbors=5), X, y)
    assert not verify(peer(weights="uniform" if weights == "distance" else "distance"), X, y)
    assert not verify(peer(metric="chebyshev"), X, y)


def test_the_winners_within_a_tolerance_are_those_of_some_choice_of_neighbours():
    rng = np.random.default_rng(0)
    for _ in range(150):
        k = int(rng.integers(1, 7))
        codes = np.sort(rng.integers(3, size=8))
        distances = rng.choice([1, 2, 2.001, 3], size=8)
        book = voronet.Codebook(distances[:, None], codes, vote=Vote(k))
        choices = [
            np.bincount(codes[some], minlength=3)
            for some in map(list, combinations(range(8), k))
            if distances[some].max() <= 1.01 * np.delete(distances, some).min()
        ]
        ballot, tolerance = Ballot(book, codes, distances), Tolerance(0.01)
        possible = {code for code in range(3) if ballot.may_win(code, tolerance)}
        assert possible == {votes.argmax() for votes in choices}
        bounds = np.min(choices, axis=0), np.max(choices, axis=0)
        assert np.array_equal(ballot.vote_bounds(tolerance), np.array(bounds)[:, : codes[-1] + 1])


def kinds(model, rule, rows, network=False):
    artefact = replace(answering(model, lambda q: rule(q[:, 0])), is_network=network)
    found = verify(artefact, rows, [0] * len(rows), against="model")
    return [each.kind for each in found.differences if each.row is not None], found.ok


def test_ties_and_rounding_at_the_last_place():
    model = voronet.compile([[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1], n_neighbors=3)
    assert kinds(model, lambda x: 1 * (x >= 2), [[2.0]]) == (["fault"], False)
    assert kinds(model, lambda x: 1 * (x >= 2), [[2.0]], network=True) == (["tie"], True)
    assert kinds(model, lambda x: 1 * (x > 2 + 4e-7), [[2 + 2e-7]]) == (["rounding"], True)
    assert kinds(model, lambda x: 1 * (x > 2 + 4e-5), [[2 + 2e-5]]) == (["fault"], False)


def test_a_tied_vote_must_go_to_the_first_class():
    model = voronet.compile([[0.0], [1.0]], [0, 1], n_neighbors=2)
    assert kinds(model, lambda x: 1 * (x > 0.6), [[0.7]]) == (["fault"], False)


@pytest.mark.parametrize(
    ("limit", "kind"),
    [(2 + 1e-6, "rounding"), (2 - 1e-6, "rounding"), (2.001, "fault"), (1.999, "fault")],
)
def test_the_edge_of_max_distance(limit, kind):
    model = voronet.compile([[0.0]], [0], max_distance=2)
    found = kinds(model, lambda x: 1 * (abs(x) > limit), [[(limit + 2) / 2]])
    assert found == ([kind], kind == "rounding")


@pytest.mark.parametrize("options", VOTES, ids=str)
def test_honest_votes_pass_and_a_relabelled_point_does_not(options):
    X, y = table(2, 40, dtype="float32")
    X, y = np.r_[X, X[:6]], np.r_[y, y[3:9]]  # repeats, some with another label
    model = voronet.compile(X, y, **options)
    for found in (verify(model, X[::-1], y[::-1]), verify(model, *table(2, 30, seed=1))):
        assert found.ok, found
    y[20] = "a" if y[20] != "a" else "b"
    assert not verify(model, X, y)


@pytest.mark.parametrize("label", ["far", np.nan, 1, -1])
def test_any_outlier_label_counts_as_itself(label):
    model = voronet.compile([[0], [3]], [0, 1], max_distance=1, outlier_label=label)
    assert verify(model, [[0], [3]], [0, 1])
    if label == label:
        assert verify(model, [[9]], [label]).agreement == 1


def test_a_source_with_another_vote_is_refused():
    X, y = table(2)
    with pytest.raises(ValueError, match=r"another model.*by 3 neighbours"):
        verify(voronet.compile(X, y), X, y, source=voronet.compile(X, y, n_neighbors=3))
