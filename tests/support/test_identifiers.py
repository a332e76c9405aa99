import numpy as np
import pytest

from voronet.support.identifiers import id_evidence

RNG = np.random.default_rng(0)
SPARSE = RNG.choice(900_000, 200, replace=False) + 100_000


@pytest.mark.parametrize(
    "name", ["id", "customer_id", "PassengerId", "ID1", "Sample code number", "patient"]
)
def test_a_name_marks_numbers_that_seldom_repeat(name):
    assert id_evidence(name, np.r_[SPARSE, SPARSE[:15]])
    assert not id_evidence(name, SPARSE % 5)
    assert not id_evidence(name, SPARSE + 0.5)


@pytest.mark.parametrize(
    "name", ["grams", "humid", "acid", "heat index", "number of staff", "patient weight", None]
)
def test_distinct_whole_numbers_alone_are_no_id(name):
    assert not id_evidence(name, SPARSE)
    assert not id_evidence(name, np.sort(SPARSE))


def test_a_count_is_found_after_a_split_or_a_shuffle():
    shuffled = RNG.permutation(214)
    for values in (shuffled, shuffled[:100], np.sort(shuffled[:40]), np.arange(30.0)[::-1]):
        assert id_evidence("x", values)


def test_long_numbers_in_an_unnamed_first_column():
    assert id_evidence(None, SPARSE, leading=True)
    assert not id_evidence("price", SPARSE, leading=True)


def test_independent_draws_are_seldom_taken_for_ids():
    spreads = np.geomspace(10, 1e5, 600)
    draws = (RNG.normal(0, spread, 200).round() for spread in spreads)
    assert sum(id_evidence("x", values) is not None for values in draws) <= 1
