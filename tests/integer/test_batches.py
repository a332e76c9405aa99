import numpy as np
import pytest

from voronet.core.labels import one_hot
from voronet.integer.batches import Batches
from voronet.support.arrays import LabelledRows


def test_missed_rows_are_drawn_more_often_and_weigh_as_much_in_all():
    rng = np.random.default_rng(0)
    codes = (np.arange(100) < 20).astype(int)
    batches = Batches.of(LabelledRows(np.arange(100)[:, None], codes), 2, rng)
    focused = batches.focused(lambda rows, n_classes: one_hot(0 * codes, n_classes))
    rows, shares = focused.draw(20_000, 0.0, rng)
    assert np.mean(rows < 20) == pytest.approx(0.6, abs=0.02)
    assert shares.mean(axis=0) == pytest.approx([0.8, 0.2], abs=0.02)
