import numpy as np

from voronet.integer.batches import Batches
from voronet.integer.teaching import synthesise
from voronet.support.arrays import LabelledRows


def table():
    rng = np.random.default_rng(0)
    one_hot = np.eye(3)[rng.integers(3, size=50)]
    rows = np.c_[one_hot, rng.integers(9, size=50), rng.random(50)]
    return rows, Batches.of(LabelledRows(rows, np.arange(50) % 2), 2, rng), rng


def test_synthetic_rows_keep_categories_whole_numbers_and_ranges():
    rows, batches, rng = table()
    new = synthesise(rows, batches, rng)
    assert (new[:, :3].sum(axis=1) == 1).all()
    assert not (new[:, :4] % 1).any()
    assert (rows.min(axis=0) <= new).all() and (new <= rows.max(axis=0)).all()
    assert len(np.unique(new[:, 4])) > 1000
