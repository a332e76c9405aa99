import numpy as np
import pytest

from tests.prototypes.samples import blobs
from voronet import LVQ
from voronet.prototypes import settings
from voronet.prototypes.distances import like_and_unlike
from voronet.prototypes.lvq import effort, training
from voronet.prototypes.lvq.racing import select_by_racing
from voronet.prototypes.lvq.relocation import relocate
from voronet.support.arrays import LabelledRows

# Each row's one feature is its number.
DATA = LabelledRows(np.arange(1000.0)[:, None], np.r_[[0] * 990, [1] * 9, 2].astype(np.int32))


def raced(errors, share, slack=0.0):
    """The winner, and each option's trials, where option k misses the rows below errors[k]."""
    trials = np.zeros(len(errors), int)

    def evaluate(rest, held_out, alive):
        assert set(rest.codes) == {0, 1, 2}
        assert sorted(np.r_[rest.rows, held_out.rows][:, 0]) == list(range(1000))
        trials[alive] += 1
        return [held_out.rows[:, 0] >= errors[k] for k in alive]

    shares = [share] * len(errors)
    return select_by_racing(DATA, shares, evaluate, np.random.default_rng(0), slack), list(trials)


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
    monkeypatch.setattr(settings, "FINAL_OPERATIONS", 4e7)
    monkeypatch.setattr(settings, "SELECTION_OPERATIONS", 4e7)
    LVQ(3).fit(*blobs(100))
    (_, _, options, _, _), *calibrating = runs
    assert len(calibrating) == settings.FOLDS
    assert options.steps == pytest.approx(2 * effort.final_steps("soft", 100, 3, 4), abs=1)


def test_an_idle_prototype_moves_to_the_misclassified_rows():
    data = LabelledRows(np.array([[0.0], [1], [5], [9], [10], [11]]), np.array([0, 0, 1, 0, 0, 0]))
    start = LabelledRows(np.array([[0.5], [5], [-30]]), np.array([0, 1, 1]))
    end, moved = relocate(data, start, *like_and_unlike(data, start, k=2))
    assert moved.tolist() == [2]
    assert (end.rows.ravel().tolist(), end.codes.tolist()) == ([0.5, 5, 10], [0, 1, 0])
