import numpy as np
import pytest

from tests.integer.books import hard_floats, hard_inputs, random_book
from voronet.integer.engine import IntegerEngine


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("compiled", [False, True])
def test_both_ways_follow_the_arithmetic_and_mark_invalid_rows(seed, compiled):
    book = random_book(seed, most_features=700 if seed % 5 == 0 else 40)
    kinds = np.vstack([hard_floats(book), hard_inputs(book)])
    rows = np.tile(kinds, (3, 1)).astype([np.float32, np.float64][seed % 2])
    due = book.classify(book.as_input(rows))
    engine = IntegerEngine(book)
    if compiled:
        engine.prepare(rows.dtype)
    answers = np.empty(len(rows), np.int64)
    assert engine.fill(rows, answers)
    np.testing.assert_array_equal(answers, due)
    rows[300:303, -1] = np.nan, np.inf, -np.inf
    due[300:303] = -1
    assert not engine.fill(rows, answers)
    np.testing.assert_array_equal(answers, due)
