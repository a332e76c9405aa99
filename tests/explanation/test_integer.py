import numpy as np
import pytest

from tests.integer.books import hard_inputs, random_book
from voronet.core.integer_codebook import Clipping, IntegerCodebook, Rounding
from voronet.explanation import explain


def test_a_worked_example():
    # x is counted in quarters from 10 and doubled, so the prototypes are at x = -10 and x = 30.
    book = IntegerCodebook(
        np.array([[-1], [1]]),
        2,
        np.arange(2),
        np.array(["cold", "warm"]),
        half_step=80,
        clipping=Clipping(np.array([40]), np.array([2]), 1000),
        rounding=Rounding(np.array([2]), np.array([0])),
        feature_names=("t",),
    )
    why = explain(book, {"t": 25})
    assert (why.label, why.base_point.values, why.rival.values) == ("warm", {"t": 30}, {"t": -10})
    assert why.base_point.distance == 40
    assert 14.7 < why.radius < 14.875  # 10.125 is the last to round up to "warm"


@pytest.mark.parametrize("seed", range(40))
def test_no_row_within_the_radius_has_another_label(seed):
    book = random_book(seed, most_features=3)
    rng = np.random.default_rng(seed)
    exponent, origin = book.rounding or (0, 0)
    rows = np.ldexp(hard_inputs(book, 6) + rng.random() + origin, -np.int32(exponent))
    for row in rows:
        why = explain(book, row)
        steps = rng.standard_normal((200, book.n_features))
        steps *= min(why.radius, 1e100) / np.linalg.norm(steps, axis=1, keepdims=True)
        near = np.vstack([row, row + steps, row + steps / 2])
        assert (book.classes[book.classify(book.as_input(near))] == why.label).all()
