import numpy as np

from voronet.minimize.strategies.selection import corrected_accuracy, loss_bound


def test_the_loss_bound_covers_the_true_loss():
    draws = np.random.default_rng(0).random((2000, 400))
    teacher_right = np.arange(400) >= 40
    # Expected: 40 * 0.5 rows won and 360 * 0.1 lost, so 16 of 400 in all.
    right = np.where(teacher_right, draws > 0.1, draws < 0.5)
    bounds = loss_bound(right, teacher_right)
    assert np.mean(bounds >= 0.04) > 0.97 and bounds.mean() < 0.09


def test_agreement_on_few_rows_shows_little():
    agreed = np.ones(20, dtype=bool)
    assert loss_bound(agreed, agreed) == 0.1


def test_the_best_of_many_equals_is_not_flattered():
    raw, stated = [], []
    for seed in range(10):
        right = np.random.default_rng(seed).random((30, 400)) < 0.8

        def choose(rows, right=right):
            return right[:, rows].sum(axis=1).argmax()

        chosen = choose(np.arange(400))
        raw.append(right[chosen].mean())
        stated.append(corrected_accuracy(right, chosen, choose))
    assert np.mean(raw) > 0.83 and abs(np.mean(stated) - 0.8) < 0.015


def test_a_network_that_was_not_chosen_by_the_rows_keeps_its_accuracy():
    right = np.random.default_rng(0).random((3, 200)) < 0.8
    assert corrected_accuracy(right, 1, lambda rows: 1) == right[1].mean()
