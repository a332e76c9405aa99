"""Explanations of votes, against scikit-learn."""

import json

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import voronet
from voronet.core.vote import Calibration, Vote

ANGLES = np.linspace(0, 2 * np.pi, 120, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
MATRIX = np.array([[2.0, 1.0], [0.0, 0.7]])


def ball(norm):
    rim = CIRCLE / abs(CIRCLE).sum(axis=1, keepdims=True) if norm == "manhattan" else CIRCLE
    return np.concatenate([rim * share for share in (1, 0.6, 0.2)])


@pytest.mark.parametrize("matrix", [None, MATRIX], ids=["plain", "mapped"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(
    ("k", "weights"), [(1, "uniform"), (4, "uniform"), (9, "uniform"), (5, "distance")]
)
def test_the_vote_is_scikit_learn_s_and_holds_within_the_radius(k, weights, metric, matrix):
    rng = np.random.default_rng(k)
    X = rng.normal(size=(40, 2))
    y = (X[:, 0] > 0.3) + 1 * (X[:, 1] + rng.normal(size=40) / 2 > 0)
    limit = 0.004 if metric == "cosine" else 0.9
    vote = Vote(k, weights, max_distance=limit)
    model = voronet.Model(voronet.Codebook(X, y, metric=metric, matrix=matrix, vote=vote))
    matrix = np.eye(2) if matrix is None else matrix
    peer = KNeighborsClassifier(k, weights=weights, metric=metric).fit(X @ matrix, y)

    def labels(rows):
        outside = peer.kneighbors(rows @ matrix)[0][:, 0] > limit
        return np.where(outside, -1, peer.predict(rows @ matrix))

    Q = rng.normal(size=(25, 2))
    found = [model.explain(x) for x in Q]
    distances, rows = peer.kneighbors(Q @ matrix)
    shares = peer.predict_proba(Q @ matrix) * (labels(Q) >= 0)[:, None]
    for at, (why, label) in enumerate(zip(found, labels(Q), strict=True)):
        assert (why.label, why.outlier) == (label, label == -1)
        assert [each.row for each in why.neighbors] == rows[at].tolist()
        assert [each.distance for each in why.neighbors] == pytest.approx(distances[at])
        assert list(why.probabilities.values()) == pytest.approx(shares[at])
        votes = [each.vote for each in why.neighbors]
        assert np.bincount(y[rows[at]], votes, 3) == pytest.approx(shares[at])

    def changes(factor):
        near = [x + factor * why.radius * ball(why.norm) for x, why in zip(Q, found, strict=True)]
        return (labels(np.concatenate(near)).reshape(len(Q), -1) != labels(Q)[:, None]).any(axis=1)

    assert not changes(1).any()
    assert changes(5).mean() > 0.5


def test_a_majority_holds_though_neighbours_trade_places():
    model = voronet.compile([[0], [1], [2], [3], [10], [11], [12]], list("aaaabbb"), n_neighbors=3)
    why = model.explain([1.5])
    # At 6.5 the points 10 and 11 come before 2.
    assert 4.4 < why.radius < 5
    assert str(model.explain([6.25])).splitlines()[1:] == [
        "Probabilities: 'a' 0.667, 'b' 0.333",
        "row  label  distance   vote",
        "3      'a'      3.25  0.333",
        "4      'b'      3.75  0.333",
        "2      'a'      4.25  0.333",
    ]
    assert model.explain([6.5]).radius == 0


def test_a_vote_of_the_whole_table_never_changes():
    why = voronet.compile([[0], [1], [2]], [0, 1, 1], n_neighbors=3).explain([0])
    assert (why.label, why.radius) == (1, np.inf)
    assert (why.base_point.distance, why.rival.distance) == (1, 0)


def test_an_outlier():
    model = voronet.compile([[0, 0], [4, 0]], ["a", "b"], metric="manhattan", max_distance=1)
    why = model.explain([1, 2])
    assert why.radius == pytest.approx(2, rel=1e-5) and why.radius < 2
    assert str(why).splitlines()[:2] == [
        "The label is 'unknown', as is every row within 1.999 of this one by Manhattan distance.",
        "It is an outlier: no base point is within 1.",
    ]
    assert json.loads(json.dumps(why.as_dict()))["probabilities"] == {"a": 0, "b": 0}


def test_rows_are_the_table_s_and_dropped_points_name_no_neighbour():
    X, y = [[0], [0], [1], [2], [3]], [0, 0, 0, 1, 1]
    assert voronet.compile(X, y, condense=False).explain([2.9]).neighbors[0].row == 4
    assert voronet.compile(X, y).explain([2.9]).neighbors == ()


def test_calibrated_probabilities():
    vote = Vote(calibration=Calibration(quadratic=0.5, logarithmic=0, floor=1))
    why = voronet.Model(voronet.Codebook([[0], [3]], ["a", "b"], vote=vote)).explain([1])
    assert why.probabilities["a"] == pytest.approx(1 / (1 + np.exp(-1.5)))
