import numpy as np
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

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
