import numpy as np
import pytest

from tests.prototypes.samples import blobs
from voronet import LVQ
from voronet.prototypes import effort, training
from voronet.prototypes.data import Labelled
from voronet.prototypes.relocation import relocate
from voronet.prototypes.selection import folds, race
from voronet.prototypes.tiles import contenders

# Each row's one feature is its number.
DATA = Labelled(np.arange(1000.0)[:, None], np.r_[[0] * 990, [1] * 9, 2].astype(np.int32))


def raced(errors, share, slack=0.0):
    """The winner, and each option's trials, where option k misses the rows below errors[k]."""
    trials = np.zeros(len(errors), int)

    def examiner(_, held_out):
        def examine(k):
            trials[k] += 1
            return held_out.points[:, 0] >= errors[k]

        return examine

    shares = [share] * len(errors)
    return race(DATA, shares, examiner, np.random.default_rng(0), slack=slack), trials.tolist()


def test_folds_hold_out_each_row_once_and_leave_every_class_to_train_on():
    parts = list(folds(DATA, np.random.default_rng(0)))
    assert sorted(np.concatenate([held.points[:, 0] for _, held in parts])) == list(range(999))
    for rest, held in parts:
        assert set(rest.codes) == {0, 1, 2}
        assert sorted(np.r_[rest.points, held.points][:, 0]) == list(range(1000))


def test_close_options_are_tried_on_every_fold_and_hopeless_ones_on_one():
    assert raced([103, 100, 400], share=0.01) == (1, [5, 5, 1])


def test_slack_favours_the_earlier_option():
    assert raced([103, 100, 400], share=0.01, slack=2)[0] == 0


@pytest.mark.parametrize("share", [0.02, 0.05, 0.125])
def test_a_race_keeps_to_its_budget(share):
    assert 0.5 < sum(raced([100] * 8, share)[1]) * share <= 1


def test_where_trials_cost_too_much_the_final_run_gets_their_budget(monkeypatch):
    runs, train = [], training._train
    monkeypatch.setattr(training, "_train", lambda *args: runs.append(args) or train(*args))
    monkeypatch.setattr(effort, "_FINAL", 4e7)
    monkeypatch.setattr(effort, "CHOICE", 4e7)
    LVQ(3).fit(*blobs(100))
    [(_, _, plan, _, _)] = runs
    assert plan.steps == pytest.approx(2 * effort.final_steps("soft", 100, 3, 4), abs=1)


def test_an_idle_prototype_moves_to_the_misclassified_rows():
    data = Labelled(np.array([[0.0], [1], [5], [9], [10], [11]]), np.array([0, 0, 1, 0, 0, 0]))
    start = Labelled(np.array([[0.5], [5], [-30]]), np.array([0, 1, 1]))
    end, moved = relocate(data, start, *contenders(*data, *start, places=2))
    assert moved.tolist() == [2]
    assert (end.points.ravel().tolist(), end.codes.tolist()) == ([0.5, 5, 10], [0, 1, 0])
