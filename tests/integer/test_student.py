import numpy as np
import pytest

from voronet.core.labels import one_hot
from voronet.integer import loss, student
from voronet.integer.batches import Batches
from voronet.integer.freezing import freeze
from voronet.integer.inputs import find_bulk
from voronet.integer.shapes import Shape
from voronet.integer.starts import start
from voronet.support.arrays import LabelledRows

SHAPES = [Shape(None, 2, 5, 4, 6, 0), Shape(0.02, 2, 8, 8, 6, 0), Shape(0.02, None, 0, 5, 6, 0)]


def started(shape):
    rng = np.random.default_rng(0)
    rows = np.rint(rng.standard_t(3, (60, 3)) * [300, 900, 100] + [0, 2000, -50])
    batches = Batches.of(LabelledRows(rows, np.arange(60) % 3), 3, rng)
    return start(shape, batches, find_bulk(rows, 0.1), rng), batches.rows


@pytest.mark.parametrize("shape", SHAPES)
def test_without_rounding_the_gradients_are_those_of_finite_differences(shape, monkeypatch):
    pupil, rows = started(shape)
    monkeypatch.setattr(student, "to_grid", lambda values, bits: values)
    pupil.learnt = {name: values.astype(float) for name, values in pupil.learnt.items()}
    rows = rows.astype(float)
    members = one_hot(pupil.codes, 3)
    targets = np.random.default_rng(1).dirichlet(np.ones(3), len(rows))

    def total():
        squares = np.square(pupil.coordinates(rows)[:, None] - pupil.points).sum(axis=2)
        weights = np.exp(-pupil.sharpness * (squares - squares.min(axis=1, keepdims=True)))
        shares = weights @ members / weights.sum(axis=1, keepdims=True)
        return -(targets * np.log(shares + loss.FLOOR)).sum()

    gradients = pupil.gradients(rows, targets, members)
    assert gradients.keys() == pupil.learnt.keys()
    for name, values in pupil.learnt.items():
        step = 1e-6 * np.random.default_rng(2).standard_normal(values.shape)
        before = total()
        values += step
        assert total() - before == pytest.approx(np.sum(gradients[name] * step), rel=1e-3), name


@pytest.mark.parametrize("shape", SHAPES)
def test_freezing_keeps_the_coordinates_but_for_their_origin(shape):
    pupil, rows = started(shape)
    gaps = freeze(pupil).coordinates(rows) - pupil.coordinates(rows)
    assert abs(gaps - gaps.mean(axis=0)).max() < 0.05 * 2**shape.bits
