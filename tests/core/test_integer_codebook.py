from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.integer.books import defined_class, defined_input, hard_floats, hard_inputs, random_book
from voronet.core.integer_codebook import Clipping, IntegerCodebook, Projection, Rounding

PAIR = IntegerCodebook(np.array([[1], [-1]]), 2, np.array([0, 1]), np.array(["a", "b"]), 3)


@pytest.mark.parametrize("seed", range(30))
def test_classes_and_rounding_follow_the_definition(seed):
    book = random_book(seed, most_features=10, most_points=20)
    inputs = hard_inputs(book)
    assert book.classify(inputs).tolist() == [defined_class(book, row) for row in inputs]
    rows = hard_floats(book)[::4]
    assert book.as_input(rows).tolist() == [defined_input(book, row) for row in rows]


def test_a_tie_goes_to_the_first_class():
    assert PAIR.classify(np.array([[1], [0], [-1]], np.int16)).tolist() == [0, 0, 1]


def test_halves_round_away_from_zero_and_large_values_saturate():
    rows = np.array([[0.5], [-0.5], [2.5], [0.49999997], [1e300], [-40_000]])
    assert PAIR.as_input(rows).ravel().tolist() == [1, -1, 3, 0, 32767, -32768]


@pytest.mark.parametrize("seed", range(30))
def test_the_bound_holds_at_every_corner(seed):
    book = random_book(seed, most_features=6)
    corners = np.array(list(product([-32768, 32767], repeat=book.n_features)), np.int16)
    assert abs(book.scores(corners)).max() <= book.largest_sum < 2**31 - 1


def test_tables_that_a_row_can_overflow_are_refused():
    # 127 * 127 * 5 * 32,767 is beyond 2^31, and half of it is not.
    projection = Projection(np.full((1, 5), 127), 8, np.zeros(1, int), 0)
    steps = {"prototypes": np.array([[127], [0]]), "bits": 8, "projection": projection}
    with pytest.raises(ValueError, match="overflows int32"):
        replace(PAIR, **steps)
    assert replace(PAIR, **steps, shift=1).classify(np.full((1, 5), 32767, np.int16)) == [0]


@pytest.mark.parametrize("seed", range(8))
def test_class_distances_are_those_of_the_ordinary_codebook(seed):
    book = random_book(seed)
    inputs = hard_inputs(book)
    ordinary = book.over_coordinates()
    distances = cdist(book.coordinates(inputs), ordinary.points, "euclidean")
    due = [distances[:, ordinary.codes == c].min(axis=1, initial=np.inf) for c in book.classes]
    np.testing.assert_allclose(book.class_distances(inputs).T, due, rtol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prototypes": np.array([[2], [0]])}, "prototypes must hold integers from -2 to 1"),
        ({"prototypes": np.array([[0.5], [0]])}, "prototypes must hold integers"),
        ({"prototypes": np.zeros(2, int)}, "not .n, axes."),
        ({"bits": 9}, "bits must hold integers from 2 to 8"),
        ({"codes": np.array([1, 0])}, "order of their classes"),
        ({"codes": np.array([0, 2])}, "codes must hold integers from 0 to 1"),
        ({"half_step": "3; abort()"}, "half_step must hold integers"),
        ({"clipping": Clipping(np.zeros(2, int), np.ones(2, int), 5)}, "centre has shape"),
        ({"rounding": Rounding(np.array([101]), np.array([0]))}, "exponent must hold"),
        ({"sharpness": np.nan}, "sharpness must be above 0"),
    ],
)
def test_bad_tables_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        replace(PAIR, **change)
