import numpy as np
import pytest

from tests.minimize.separation.test_cases import (
    alternating,
    brute_fewest,
    brute_splits,
    polygon,
    ring,
    tiny,
)
from voronet.minimize.separation import lower_bound
from voronet.minimize.separation.hulls import hulls_meet
from voronet.minimize.separation.splits import all_splits


def test_bound_never_exceeds_brute_force_and_mostly_meets_it():
    gaps = []
    for seed in range(160):
        rows, codes = tiny(seed)
        moved = rows * 2.0 ** (seed - 80) + seed % 3 * 2.0 ** (seed - 40)  # exact
        gaps.append(brute_fewest(rows, codes) - lower_bound(moved, codes).planes)
    assert min(gaps) == 0
    assert gaps.count(0) > 120


@pytest.mark.parametrize("seed", range(24))
def test_splits_and_hull_proofs_match_brute_force(seed):
    rows, codes = tiny(seed)
    expected = brute_splits(rows).tolist()
    assert sorted(all_splits(np.c_[rows * 0.25 - 1e9, rows[:, 0]]).tolist()) == expected
    on = (codes == 0) != (codes[0] == 0)
    assert hulls_meet(rows, on) == (on.tolist() not in expected)


def test_splits_of_the_4_cube_are_the_1882_threshold_functions():
    assert 2 * len(all_splits(alternating(2, 2, 2, 2)[0])) == 1882


@pytest.mark.parametrize(
    ("problem", "planes", "reason"),
    [
        ((np.eye(3), np.zeros(3, dtype=int)), 0, "one class"),
        ((np.eye(9), np.arange(9)), 4, "9 classes"),
        ((ring(6)[0], np.arange(12)), 6, "convex curve"),
        (alternating(50), 49, "one line"),
        (alternating(8, 8), 14, "convex curve"),
        (alternating(60, 60), 118, "convex curve"),
        (alternating(2, 5, 2, 4), 7, "convex curve"),
        (ring(700), 700, "convex curve"),
        (polygon(7, 3000), 7, "convex curve"),
    ],
)
def test_known_bounds(problem, planes, reason):
    bound = lower_bound(*problem)
    assert bound.planes == planes
    assert reason in bound.reason


def test_flat_rows_count_as_their_span():
    rows, codes = alternating(5, 5)
    assert lower_bound(rows @ [[1, 2, 3, 1], [5, -1, 2, 1]] + 1e12, codes).planes == 8


def test_rows_one_rounding_off_a_line_are_not_on_it():
    rows = np.array([[1.0, 1], [2, 2], [3, 3]])
    codes = np.array([0, 1, 0])
    assert lower_bound(rows, codes).planes == 2
    rows[1, 1] = np.nextafter(2, 3)
    assert lower_bound(rows, codes).planes == 1


@pytest.mark.parametrize("d", [4, 90])
def test_hulls_that_meet_are_proved_to_and_those_that_nearly_do_are_not(d):
    rng = np.random.default_rng(d)
    rows, codes = rng.normal(size=(6 * d, d)), np.arange(6 * d) % 2
    assert "hulls of two classes meet" in lower_bound(rows, codes).reason
    rows[:, 0] = rows[:, 1] + 1e-14 * codes
    assert lower_bound(rows, codes).planes == 1


def test_each_pair_of_classes_that_meet_takes_a_region():
    rows = np.random.default_rng(0).normal(size=(300, 5))
    assert lower_bound(rows, np.arange(300) % 6).planes == 4  # 9 regions
    assert lower_bound(rows, np.arange(300) % 5).planes == 3
