import numpy as np
import pytest
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier

from voronet.core.vote import Vote
from voronet.leave_one_out import leave_one_out

RNG = np.random.default_rng(0)
y = RNG.integers(3, size=70)
X = (RNG.normal(size=(70, 3)) + 4 * np.eye(3)[y] * [1, 1, 0]) * [1, 1, 500] + [1e4, 0, 0]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_it_is_scikit_learns(metric):
    def expected(rows):
        rule = KNeighborsClassifier(1, metric=metric)
        return pytest.approx(cross_val_score(rule, rows, y, cv=LeaveOneOut()).mean())

    estimate = leave_one_out(X, y, metric)
    assert estimate.accuracy == expected(X)
    assert estimate.if_scaled == expected((X - X.mean(axis=0)) / X.std(axis=0))
    assert leave_one_out(X, y, metric, scale=True).accuracy == estimate.if_scaled


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_vote_is_scikit_learns_with_each_row_and_its_copies_left_out(metric, weights):
    groups = np.r_[np.arange(70), np.zeros(9, int), 1, 1, 2]
    rows = (X / X.std(axis=0) - [1e4 / X[:, 0].std(), 0, 0])[groups]
    rule = KNeighborsClassifier(4, weights=weights, metric=metric)
    answers = cross_val_predict(rule, rows, y[groups], groups=groups, cv=LeaveOneGroupOut())
    estimate = leave_one_out(rows, y[groups], metric, vote=Vote(4, weights))
    assert estimate.accuracy == np.mean(answers == y[groups])


def test_an_outlier_is_wrong_and_a_vote_needs_enough_other_rows():
    rows = np.array([[0.0], [1], [2], [9]])
    assert leave_one_out(rows, np.zeros(4), vote=Vote(max_distance=2)).accuracy == 0.75
    assert leave_one_out(rows, np.zeros(4), vote=Vote(4)) is None


def test_repeated_rows_do_not_vouch_for_each_other():
    twice = leave_one_out(np.vstack([X, X]), np.r_[y, y])
    assert twice.has_copies
    assert twice.accuracy == leave_one_out(X, y).accuracy < 0.7
    assert leave_one_out(np.ones((4, 2)), y[:4]) is None


def test_a_large_table_is_sampled_throughout():
    rows = np.arange(2000.0)[:, None]
    labels = np.where(rows[:, 0] < 1000, rows[:, 0] % 2, 2)  # the first half is always wrong
    estimate = leave_one_out(rows, labels)
    assert (estimate.rows, estimate.majority, estimate.if_scaled) == (1000, 0.5, None)
    assert estimate.accuracy == pytest.approx(0.5, abs=0.05)
