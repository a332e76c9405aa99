import re

import numpy as np
import pytest

from tests.integer.books import summary_of
from voronet.export.c.integer import integer_header
from voronet.integer import fit_within

TWO = np.array(["in", "out"])
QUICK = {"effort": 0.2}


def disc(n, seed=0):
    """Points of a square, and whether each lies outside a circle that holds half of them."""
    rows = np.random.default_rng(seed).uniform(-1, 1, (n, 2))
    return rows, outside(rows)


def outside(rows):
    return (np.square(rows).sum(axis=1) > 2 / np.pi).astype(int)


def counts(rows):
    return np.rint(1000 * rows).astype(np.int16)


def accuracy(book, rows, codes):
    return np.mean(book.classify(book.as_input(rows)) == codes)


def test_a_model_fits_its_budget_and_states_its_accuracy():
    rows, codes = disc(1500)
    found = fit_within(counts(rows), codes, TWO, 320, **QUICK)
    header = integer_header(found.book, found.book.dtype, "model", summary_of(found.book))
    assert found.book.dtype == np.int16
    assert found.flash_bytes == header.flash_bytes <= 320
    fresh, due = disc(4000, seed=1)
    true = accuracy(found.book, counts(fresh), due)
    assert true > 0.96
    assert found.judged_rows == len(found.truth) == 300
    assert found.accuracy <= np.mean(found.answers == found.truth)
    assert found.accuracy == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda rows: rows * [1e-9, 1e12],
        lambda rows: rows + np.array([5000, -3]),
        lambda rows: counts(rows).astype(np.int64) * [1, 10**6],
        lambda rows: np.where(abs(rows) > 0.99, rows * 1e7, rows),
        lambda rows: np.where(abs(rows) > 0.99, rows * 32_000, rows * 40).astype(np.int16),
        lambda rows: np.c_[rows, np.full(len(rows), 7.0)],
    ],
    ids=["units", "offset", "long integers", "float tails", "int16 tails", "constant"],
)
def test_awkward_features_need_no_preparation(spoil):
    rows, codes = disc(1500)
    book = fit_within(spoil(rows), codes, TWO, 600, **QUICK).book
    fresh, due = disc(2000, seed=1)
    assert accuracy(book, spoil(fresh), due) > 0.94


@pytest.mark.parametrize(
    "spoil",
    [
        lambda z: np.exp(3 * z),
        lambda z: np.where(z[:, 1:] > 1.6, -1e9, z),
        lambda z: np.where(z[:, 1:] > 1.6, -32768, np.rint(30 * z)).astype(np.int16),
    ],
    ids=["log-normal", "no-data floats", "no-data int16"],
)
def test_far_tails_do_not_drown_the_middle_of_a_feature(spoil):
    z = np.random.default_rng(0).normal(size=(2600, 2))
    rows, codes = spoil(z), (z[:, 0] > 0).astype(int)
    book = fit_within(rows[:600], codes[:600], TWO, 600, **QUICK).book
    assert accuracy(book, rows[600:], codes[600:]) > 0.93


def test_a_table_wider_than_it_is_long_cannot_overflow():
    rng = np.random.default_rng(0)
    codes = np.arange(200) % 2
    rows = rng.integers(-20_000, 20_000, (200, 600)) + 12_000 * codes[:, None]
    book = fit_within(rows[:60], codes[:60], TWO, 8000, effort=0.01).book
    assert accuracy(book, rows[60:], codes[60:]) > 0.95


def test_a_small_budget_is_refused_with_the_least_that_works():
    rows, codes = disc(100)
    with pytest.raises(ValueError, match="max_bytes=50 is too small") as refusal:
        fit_within(rows, codes, TWO, 50)
    least = int(re.search(r"takes (\d+) bytes", str(refusal.value))[1])
    assert fit_within(rows, codes, TWO, least, **QUICK).flash_bytes == least
    with pytest.raises(ValueError, match=f"takes {least} bytes"):
        fit_within(rows, codes, TWO, least - 1)


def test_a_seed_fixes_the_model():
    rows, codes = disc(200)
    first, again, other = (
        fit_within(rows, codes, TWO, 500, random_state=seed, **QUICK).book for seed in (1, 1, 2)
    )
    assert np.array_equal(first.prototypes, again.prototypes)
    assert not np.array_equal(first.prototypes, other.prototypes)


def test_more_bytes_buy_accuracy():
    rows, codes = disc(1000)
    small, large = (fit_within(counts(rows), codes, TWO, n, **QUICK) for n in (180, 400))
    assert small.flash_bytes <= 180 < large.flash_bytes <= 400
    assert small.accuracy < 0.9 < large.accuracy


def test_validation_rows_judge_and_are_not_learnt():
    rows, codes = disc(600)
    fresh, due = disc(200, seed=1)
    found = fit_within(rows, codes, TWO, 500, validation=(fresh + 50, 1 - due), **QUICK)
    assert found.judged_rows == 200
    assert found.accuracy < 0.6


@pytest.mark.parametrize(
    "teacher",
    [lambda rows: TWO[outside(rows)], lambda rows: 0.1 + np.eye(2)[outside(rows)]],
    ids=["labels", "probabilities"],
)
def test_a_teacher_alone_is_enough(teacher):
    found = fit_within(disc(400)[0], None, TWO, 500, teacher=teacher, **QUICK)
    assert found.agreement > 0.93
    assert accuracy(found.book, *disc(2000, seed=1)) > 0.95


def test_a_teacher_is_followed_even_against_the_labels():
    rows, codes = disc(400)
    found = fit_within(rows, codes, TWO, 500, teacher=lambda X: TWO[1 - outside(X)], **QUICK)
    assert found.accuracy < 0.3 < 0.7 < found.agreement


def test_a_time_limit_that_has_passed_still_gives_a_model():
    rows, codes = disc(400)
    found = fit_within(rows, codes, TWO, 500, time_limit=1e-9)
    assert found.flash_bytes <= 500
    assert accuracy(found.book, rows, codes) > 0.6


@pytest.mark.parametrize(
    ("rows", "codes", "n_classes"),
    [
        ([[0], [9]], [0, 1], 2),
        ([[3, 3]] * 4, [0] * 4, 1),
        ([[0.5], [0.5], [2], [2]], [0, 0, 2, 2], 4),
    ],
    ids=["two rows", "one class", "absent classes"],
)
def test_the_smallest_tables(rows, codes, n_classes):
    rows = np.array(rows)
    found = fit_within(rows, np.array(codes), np.arange(n_classes), 500, **QUICK)
    assert accuracy(found.book, rows, codes) == 1
    assert (found.accuracy is None) == (found.judged_rows == 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_bytes": 1.5}, "max_bytes must be a whole number"),
        ({"effort": 0}, "effort must be above 0"),
        ({"teacher": lambda X: np.full(len(X), "up")}, "label 'up'"),
        ({"teacher": lambda X: np.ones((len(X), 3))}, "probabilities of shape"),
        ({"teacher": lambda X: np.full((len(X), 2), np.nan)}, "must be finite"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        fit_within(*disc(20), np.arange(2), **({"max_bytes": 500} | options))
