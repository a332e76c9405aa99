import numpy as np
import pytest

from benchmarks.data import Data
from benchmarks.suites import minimize

X = np.random.default_rng(0).normal(size=(200, 2)) * [1, 50] + [300, 0]
y = (X[:, 0] > 300).astype(int)
DATA = Data.of("halves", (X[:100], y[:100], X[100:], y[100:]))


def right_on(data, size):
    """A model that is right on `size` of the 100 test rows."""
    answers = np.where(np.arange(100) < size, data.y_test, -1)
    return minimize.Fitted("model", size, 0, lambda Q: answers, 0)


@pytest.mark.parametrize(("goal", "units"), [(0.05, 10), (0.5, 50), (0.51, 70), (0.9, 90)])
def test_the_smallest_that_reaches_the_goal_is_found(goal, units):
    found = minimize.smallest(right_on, (10, 30, 50, 70, 90), DATA, goal)
    assert (found.name, found.units) == ("model", units)


def test_a_miss_is_marked():
    found = minimize.smallest(right_on, (10, 30, 50), DATA, 0.9)
    assert found.units == 50 and "none was as accurate" in found.name


def test_a_stump_has_one_split_and_two_leaves():
    stump = minimize._cart(DATA)
    assert (stump.units, stump.bytes) == (3, 4 + 1 + 1 + 2)


def test_the_mlp_takes_raw_rows():
    mlp = minimize._mlp(DATA, 4)
    assert mlp.accuracy(DATA) > 0.9 and mlp.bytes == 4 * (2 * 4 + 4 + 4 + 1)


def test_pruning_stops_at_the_first_tree_that_is_accurate_enough():
    assert minimize._pruned_cart(DATA, 0.9).name == "pruned CART"
    assert "none was as accurate" in minimize._pruned_cart(DATA, 1.1).name
