import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine

from tests.minimize.separation.test_cases import alternating, brute_fewest, polygon, ring, tiny
from voronet.minimize.separation import fewest_planes, is_small, lower_bound
from voronet.minimize.separation.goals import PolyhedralSeparation, Separation
from voronet.minimize.separation.set_cover import SetCoverSearch
from voronet.minimize.separation.smooth import fit_smooth
from voronet.support.cancellation import Cancelled, cancel_when


def search(rows, codes, kind=Separation, **options):
    """The result, checked to separate the rows."""
    options = {"at_most": 99, "at_least": 0, "stop": lambda: False} | options
    found = fewest_planes(kind(rows, codes, np.random.default_rng(0)), **options)
    if found is not None:
        sides = rows @ found.weights.T + found.bias >= 0
        assert len(np.unique(np.c_[sides, codes], axis=0)) == len(set(map(tuple, sides)))
        assert kind is Separation or np.array_equal(sides.all(axis=1), codes)
    return found


def disguised(rows, codes):
    """Rotated into one more dimension, stretched and moved."""
    rng, d = np.random.default_rng(0), rows.shape[1]
    rotation = np.linalg.qr(rng.normal(size=(d + 1, d + 1)))[0][:d]
    return (rows @ rotation + 1e4) * 10 ** rng.uniform(-9, 9, d + 1), codes


@pytest.mark.parametrize("seed", range(40))
def test_tiny_problems_get_the_brute_force_minimum_with_a_proof(seed):
    rows, codes = tiny(seed)
    found = search(rows, codes)
    assert (len(found.bias), found.proved) == (brute_fewest(rows, codes), True)


@pytest.mark.parametrize("seed", range(40))
def test_one_cell_gets_the_brute_force_minimum_or_none(seed):
    rows, codes = tiny(seed)
    inside = codes == 1
    found = search(rows, inside, PolyhedralSeparation)
    fewest = brute_fewest(rows, inside, convex=True)
    assert (found and (len(found.bias), found.proved)) == (fewest and (fewest, True))


@pytest.mark.parametrize("kind", [Separation, PolyhedralSeparation])
@pytest.mark.parametrize("seed", range(16))
def test_exact_search_alone_agrees_with_brute_force(kind, seed):
    rows, codes = tiny(seed)
    codes = codes == 1 if kind is PolyhedralSeparation else codes
    fewest = brute_fewest(rows, codes, convex=kind is PolyhedralSeparation) or 99
    goal = kind(rows, codes, np.random.default_rng(0))
    pairs = goal.violated_pairs(goal.units[:0])[:1]
    for k in range(1, min(fewest, 6) + 1):
        exact = SetCoverSearch(goal, k)
        planes = exact.run(pairs, 1e10)
        assert exact.impossible == (planes is None) == (k < fewest)


def test_a_gap_too_narrow_to_use_is_not_proved_absent():
    rows = np.array([[1.0, 1], [2, np.nextafter(2, 3)], [3, 3], [4, 0]])
    found = search(rows, np.array([0, 1, 0, 0]))
    assert (len(found.bias), found.proved) == (2, False)


@pytest.mark.parametrize(
    ("problem", "planes"),
    [
        (alternating(2, 2, 2, 2, 2), 5),
        (alternating(8, 8), 14),
        (alternating(4, 3, 3), 7),
        (ring(12), 12),
        (polygon(6, 1500), 6),
        (load_wine(return_X_y=True), 2),
    ],
)
def test_known_sizes_in_disguise(problem, planes):
    assert len(search(*disguised(*problem), at_least=planes).bias) <= planes


def test_parity_of_six_bits_takes_five_planes():
    assert len(search(*alternating(*[2] * 6), at_least=5).bias) == 5


def test_ten_digits_take_four_planes():
    rows, codes = load_digits(return_X_y=True)
    found = search(rows[:250], codes[:250])
    assert (len(found.bias), found.proved) == (4, True)


def test_convex_classes_take_their_own_sides():
    rows, codes = polygon(7, 2000)
    found = search(rows, codes == 1, PolyhedralSeparation)
    assert (len(found.bias), found.proved) == (7, True)
    assert search(rows, codes == 0, PolyhedralSeparation) is None
    rows = np.random.default_rng(0).normal(size=(500, 12))
    inside = (rows[:, :3] < 0.8).all(axis=1)
    assert len(search(rows, inside, PolyhedralSeparation, at_least=3).bias) == 3


def test_outliers_and_close_rivals():
    rows, codes = alternating(3, 3)
    rows = np.r_[rows, [[1e15, 3e14], [1e-9, 0]]]
    assert len(search(rows, np.r_[codes, 0, 1], at_least=5).bias) <= 5


@pytest.mark.parametrize("n", [1, 3])
def test_one_class_needs_no_plane(n):
    found = search(np.eye(n, 3), np.full(n, 7))
    assert (found.weights.shape, found.proved) == ((0, 3), True)


def test_limits_and_repeatability():
    rows = np.random.default_rng(0).normal(size=(80, 2))
    codes = np.arange(80) % 2
    first, second = (search(rows, codes, at_least=14) for _ in range(2))
    assert np.array_equal(first.weights, second.weights)
    assert (len(first.bias), first.proved) == (14, False)
    assert search(rows, codes, at_most=2) is None
    assert search(rows, codes, stop=lambda: True) is None
    calls = itertools.count()
    assert search(rows, codes, stop=lambda: next(calls) > 100) is not None
    assert next(calls) < 105
    assert is_small(2000, 3) and is_small(400, 60) and not is_small(5000, 2)


def test_trivial_problems_compile_nothing():
    code = """
import sys
from tests.minimize.separation.test_search import alternating, polygon, search
for problem in (alternating(2, 2), alternating(2, 2, 2), alternating(4, 4), polygon(3, 40)):
    assert search(*problem).proved
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])


def test_each_long_method_can_be_cancelled():
    rows, codes = alternating(3, 3)
    goal = Separation(rows, codes, np.random.default_rng(0))
    cover = SetCoverSearch(goal, 1)
    pairs = goal.violated_pairs(goal.units[:0])
    for method in (lambda: cover.run(pairs, 1e10), lambda: fit_smooth(goal, 2)):
        with cancel_when(lambda: True), pytest.raises(Cancelled):
            method()
    assert not cover.impossible
    with cancel_when(lambda: True):
        assert lower_bound(rows, codes).planes == 1
    assert lower_bound(rows, codes).planes == 4


@pytest.mark.parametrize("checks", [5, 20, 60, 200])
def test_a_search_that_is_stopped_proves_nothing_false(checks):
    for seed in range(8):
        rows, codes = tiny(seed)
        calls = itertools.count()
        found = search(rows, codes, stop=lambda calls=calls: next(calls) > checks)
        assert found is None or not found.proved or len(found.bias) == brute_fewest(rows, codes)
