from fractions import Fraction
from statistics import pvariance

import numpy as np
import pytest

import voronet
from voronet.core.scaling import standardiser


@pytest.mark.parametrize(
    ("offset", "size"), [(0, 1), (1e14 + 37, 1), (0, 1e-170), (3e-165, 1e-170), (0, 1e170)]
)
def test_the_deviation_is_right_at_any_offset_and_size(offset, size):
    rows = offset + size * np.random.default_rng(0).normal(size=(3000, 2))
    variance = pvariance(map(Fraction, rows[:, 0]))
    assert float(variance * Fraction(standardiser(rows).matrix[0]) ** 2) == pytest.approx(1, 1e-12)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("total", [1, 100, 3e20])
def test_a_column_that_is_constant_but_for_rounding_changes_no_label(dtype, total):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(5), 500).astype(dtype)
    both = np.c_[shares, (shares * total).sum(axis=1)]
    assert np.ptp(both[:, -1]) > 0
    y = rng.integers(3, size=300)
    expected = voronet.compile(shares[:300], y, scale=True).predict(shares[300:])
    assert np.array_equal(voronet.compile(both[:300], y, scale=True).predict(both[300:]), expected)


def test_small_steps_of_large_whole_numbers_are_a_feature():
    assert standardiser(1e15 + np.array([[0.0], [1], [0], [1]])).matrix.tolist() == [2]


def test_halves_of_large_numbers_are_a_feature():
    assert standardiser(5e6 + np.array([[0.0], [0.5], [0], [0.5]])).matrix.tolist() == [4]


@pytest.mark.parametrize("total", [1, 100, 5000])
def test_a_column_that_is_zero_but_for_rounding_changes_no_label(total):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(5), 500)
    both = np.c_[shares, (shares * total).sum(axis=1) - total]
    assert np.ptp(both[:, -1]) > 0
    y = rng.integers(3, size=300)
    expected = voronet.compile(shares[:300], y, scale=True).predict(shares[300:])
    assert np.array_equal(voronet.compile(both[:300], y, scale=True).predict(both[300:]), expected)


def test_a_tiny_measurement_that_is_often_zero_is_a_feature():
    rows = np.array([[0.0], [2e-15], [0], [2e-15]])
    assert standardiser(rows).matrix[0] == pytest.approx(1e15)


def test_cosine_is_centred_on_the_mean():
    assert standardiser(np.array([[1.0], [2], [9]]), "cosine").shift.tolist() == [4]


def test_a_spread_that_float64_cannot_invert_is_refused():
    with pytest.raises(ValueError, match="feature 1 is too small"):
        standardiser(np.array([[0, 0], [1, 5e-324]]))
