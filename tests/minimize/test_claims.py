"""What a result says of itself is fair, whatever the source and the table."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import voronet
from tests.minimize.problems import islands, polygon
from voronet.minimize.state.frames import in_float32
from voronet.minimize.strategies.seeding import seed
from voronet.support.arrays import LabelledRows

pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
X, y = islands(120, noise=0.3)


def quickly(model, X, y, **options):
    return model.minimize(
        X, y, "accuracy", **{"max_units": 12, "time_limit": 0, "keep_classes": False} | options
    )


def test_a_built_network_gets_no_credit_for_rows_that_it_has_seen():
    model = voronet.compile(X, y)
    assert quickly(model, X, y, max_units=model.network.n_units).summary().accuracy < 0.9
    assert model.frontier(X, y, time_limit=0)[-1].accuracy < 0.9


def test_validation_by_the_training_rows_is_called_optimistic():
    model = voronet.compile(X, y)
    assert not quickly(model, X, y).report.optimistic
    assert "optimistic" in str(quickly(model, X, y, validation=(X, y)))
    doubled = np.vstack([X, X]), np.tile(y, 2)
    report = quickly(voronet.compile(*doubled), *doubled).report
    assert report.optimistic and "repeat a training row" in str(report)


def test_a_learnt_matrix_is_optimistic_and_a_scaling_is_not():
    learnt = voronet.convert(voronet.Codebook(X, y, matrix=np.tri(3)))
    assert quickly(learnt, X, y).report.optimistic
    assert not quickly(voronet.compile(X, y, scale=True), X, y).report.optimistic


def test_a_given_network_passes_although_validation_rows_lie_on_its_plane():
    source = voronet.convert(voronet.Network([[1.0]], [-2], [[1]], [1], 0))
    rows, judge = np.array([[0.0], [1], [8], [9]]), ([[1.99], [2]], [0, 1])
    small = quickly(source, rows, [0, 0, 1, 1], tolerance=0, validation=judge)
    assert (small.network.n_units, small.summary().accuracy) == (2, 1)


def test_a_class_without_rows_is_lost_only_if_it_is_never_given():
    model, some = voronet.compile(X, y), (X[y > 0], y[y > 0])
    assert model.minimize(*some, time_limit=0).report.lost_classes == [0]
    assert model.minimize(*some, passes=[]).report.lost_classes == []


def test_one_row_that_cannot_meet_the_request():
    with pytest.raises(ValueError, match="no network within max_units=0 was shown"):
        quickly(voronet.compile(X, y), X[:1], y[:1], tolerance=0, max_units=0, validation=(X, y))


def test_a_zero_vector_is_named_by_its_row_in_the_table():
    rows = X * (np.arange(120) != 100)[:, None]
    with pytest.raises(ValueError, match="row 100: a zero vector"):
        quickly(voronet.compile(X, y, metric="cosine"), rows, y)


def test_values_too_small_for_float32_cost_no_accuracy():
    rows, labels = islands(120)
    rows = rows * 1e-100
    assert (
        np.mean(quickly(voronet.compile(rows, labels), rows, labels).predict(rows) == labels) > 0.9
    )


def test_a_random_state_object_is_a_seed():
    model = voronet.compile(X, y)
    a, b, c = (quickly(model, X, y, random_state=np.random.RandomState(s)) for s in (1, 1, 2))
    assert np.array_equal(a.network.bias, b.network.bias)
    assert not np.array_equal(a.network.bias, c.network.bias)


def test_passes_keep_the_names_and_the_input_type_and_report_a_bound():
    def bare(network, X, y):
        return replace(network, feature_names=None, dtype="float64")

    rows, labels = polygon(3, 60)
    frame = pd.DataFrame(rows.astype("float32"), columns=["a", "b"])
    small = voronet.compile(frame, labels).minimize(frame, labels, passes=[bare])
    assert np.array_equal(small.predict(frame[["b", "a"]]), labels) and small.dtype == "float32"
    assert 1 <= small.report.lower_bound <= 3 and not small.report.optimal


def test_seeding_many_classes_holds_no_table_of_all_distances():
    rng = np.random.default_rng(0)
    points = rng.random((24_000, 2), dtype="float32")
    rows = LabelledRows(points, (points[:, 0] * 600).astype(int))
    seed(rows.take(rows.codes < 2), rows, np.arange(2), 4, rng)  # imports are not counted
    tracemalloc.start()
    network = seed(rows, rows, np.arange(600), 600, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(network.priorities) == 599 and peak < 8 * 600 * 24_000 / 3


def test_cells_of_many_classes_start_without_covering_one_another():
    rng = np.random.default_rng(0)
    centres, codes = rng.normal(size=(1200, 6)), np.arange(36_000) % 1200
    rows = in_float32(LabelledRows(centres[codes] + 0.1 * rng.normal(size=(len(codes), 6)), codes))
    network = seed(rows.take(slice(6000)), rows.take(slice(30_000)), np.arange(1200), 1200, rng)
    new = rows.take(slice(30_000, None))
    on = np.where(new.rows @ network.weights.T + network.bias >= 0, 1, -1).astype("float32")
    fires = on @ network.links.T == abs(network.links).sum(axis=1)
    answers = np.where(fires.any(axis=1), network.priorities[fires.argmax(axis=1)], 1199)
    assert np.mean(answers == new.codes) > 0.9  # each cell's own five planes alone give 0.06


def test_held_out_rows_that_flatter_are_exposed(monkeypatch):
    rows, labels = np.arange(300.0)[:, None], np.repeat([0, 1, 2], [150, 75, 75])
    model = voronet.compile(rows, labels)
    assert "all rows" not in str(quickly(model, rows, labels, max_units=0))
    monkeypatch.setattr("voronet.minimize.folds.stratified_holdout", lambda *_: rows[:, 0] < 40)
    small = quickly(model, rows, labels, max_units=0)
    assert small.summary().accuracy == 1 and "0.5000 on all rows" in str(small)
    assert "flatter" in str(small.report)
