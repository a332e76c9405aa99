import numpy as np
import pytest

from voronet.core.integer_codebook import IntegerCodebook
from voronet.integer.selection import RowResults, accuracy_of_choosing, calibrated_sharpness
from voronet.support.arrays import LabelledRows


def test_the_luck_of_the_best_of_many_guessers_is_not_stated():
    rng = np.random.default_rng(0)
    stated, luckiest = [], []
    for _ in range(10):
        right = rng.random((40, 100)) < 0.5
        stated.append(accuracy_of_choosing([RowResults(row, 1.0 - row) for row in right], rng))
        luckiest.append(right.mean(axis=1).max())
    assert np.mean(luckiest) > 0.59
    assert np.mean(stated) == pytest.approx(0.5, abs=0.025)


def test_the_sharpness_of_two_normal_classes_is_found():
    # The prototypes are a step from 0, and so is the deviation: the sharpness is 1 / (2 * 1^2).
    book = IntegerCodebook(np.array([[-1], [1]]), 2, np.arange(2), np.arange(2), 500, sharpness=2)
    codes = np.arange(4000) % 2
    rows = 1000 * np.random.default_rng(0).normal(2 * codes - 1)[:, None]
    held = LabelledRows(rows.astype(np.int16), codes)
    assert calibrated_sharpness(book, held) == pytest.approx(0.5, rel=0.15)
