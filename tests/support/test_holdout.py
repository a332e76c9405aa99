import numpy as np
import pytest

from voronet.support.holdout import mcnemar, stratified_folds, stratified_holdout

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [200, 41, 1, 10]))


@pytest.mark.parametrize("share", [0.1, 0.25, 0.99])
def test_a_holdout_takes_its_share_of_each_class_and_leaves_each_a_row(share):
    held = stratified_holdout(CODES, share, np.random.default_rng(1))
    taken = np.bincount(CODES[held], minlength=4)
    assert (abs(taken - share * np.bincount(CODES)) < 2).all()
    assert (taken < np.bincount(CODES)).all()


def test_folds_hold_out_each_row_once_but_never_a_lone_one():
    masks = np.array(list(stratified_folds(CODES, 5, np.random.default_rng(1))))
    assert masks.sum(axis=0).tolist() == [int(code != 2) for code in CODES]
    assert masks[:, CODES == 0].sum(axis=1).tolist() == [40] * 5


def test_mcnemar_counts_only_the_rows_where_the_two_differ():
    first = np.array([True] * 7 + [False] * 2 + [True] * 50)
    second = np.array([False] * 7 + [True] * 2 + [True] * 50)
    assert mcnemar(first, second) == (5, 3)
    assert mcnemar(first, np.array([second, first])).exceeds(1.6).tolist() == [True, False]
    assert not mcnemar(first, second).exceeds(1.7)
