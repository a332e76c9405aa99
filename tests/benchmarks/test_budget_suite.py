import io
import pickle
from importlib.util import find_spec

import numpy as np
import pytest

from benchmarks.budget import chips, mlp, trees
from benchmarks.data import Data
from benchmarks.report import Report
from benchmarks.sources import ArrayUnpickler, split
from benchmarks.suites import budget
from tests.export.chips import needs

X = np.random.default_rng(0).integers(-40, 60, size=(500, 3))
DATA = Data.of("thirds", split(X, X.argmax(axis=1)))


def test_the_integer_perceptron_has_8_bit_weights_and_learns():
    network = mlp.fit(DATA, 6, 0.02)
    for weights in (network.first, network.second):
        assert np.array_equal(weights, np.rint(weights)) and abs(weights).max() == 127
    assert np.mean(network.predict(DATA.X_test) == DATA.y_test) > 0.9


@needs(*chips.PROGRAMS)
def test_a_perceptron_in_c_answers_as_in_numpy():
    network = mlp.fit(DATA, 6, 0.02)
    measured = budget.measure(network.to_c(DATA.X), DATA)
    assert np.array_equal(measured.answers, network.predict(DATA.X_test))
    assert 36 < measured.bytes < 300 and measured.cycles > 36


@needs("gcc")
@pytest.mark.skipif(not find_spec("emlearn"), reason="emlearn comes with the bench extra")
def test_emlearn_gets_the_same_perceptron():
    network = mlp.fit(DATA, 6, 0.02)
    answers = chips.on_host(network.to_emlearn(), DATA.X_test)
    assert np.array_equal(answers, network.predict(DATA.X_test))


@needs("avr-gcc", "simavr")
def test_cycles_are_counted_past_the_timers_range():
    source = "int32_t classify(const int16_t *x) { __builtin_avr_delay_cycles(300000); return *x; }"
    answers, cycles = chips.on_avr(source, np.array([[7], [9]]))
    assert answers.tolist() == [7, 9] and cycles == pytest.approx(300_000, rel=0.002)


@needs("gcc")
@pytest.mark.parametrize(
    ("library", "grow"), [("lightgbm", trees.boosted), ("emlearn", trees.forests)]
)
def test_trees_in_c_are_as_accurate_as_in_their_library(library, grow, monkeypatch):
    if not find_spec(library):
        pytest.skip(f"{library} comes with the bench extra")
    monkeypatch.setattr(trees, "MOST_SPLITS", 100)
    monkeypatch.setattr(trees, "FOREST_LEAVES", (32,))
    *_, last = grow(DATA)
    assert np.mean(chips.on_host(last.to_c(), DATA.X_test) == DATA.y_test) == last.accuracy > 0.8


@pytest.mark.parametrize(("goal", "shape"), [(0.8, "small"), (0.85, "middle"), (0.99, "large")])
def test_the_fewest_splits_that_reach_the_goal_or_else_the_most_accurate(goal, shape):
    sizes = [("overfit", 400, 0.9), ("large", 90, 0.95), ("middle", 50, 0.9), ("small", 9, 0.8)]
    ensembles = [trees.Ensemble(*size, str) for size in sizes]
    assert budget.fewest_splits(ensembles, goal).shape == shape


@pytest.mark.parametrize(("goal", "name"), [(0.8, "small"), (0.9, "large"), (0.99, "small")])
def test_the_best_peer_is_the_smallest_that_is_as_accurate(goal, name):
    small, large = budget.Measured(500, None, 0.8, 1), budget.Measured(900, None, 0.9, 1)
    assert budget.best_peer({"large": large, "small": small}, goal) == name


def test_the_ratios_end_in_their_geometric_mean():
    report = Report()
    for ratio in ("0.50", "8.00"):
        report.add(budget.LEADS, {budget.RATIO: ratio})
    budget.finish(report)
    assert report.tables[budget.LEADS][-1][budget.RATIO] == "2.00"


def test_a_downloaded_pickle_gives_arrays_and_nothing_else():
    assert np.array_equal(ArrayUnpickler(io.BytesIO(pickle.dumps(X, 4))).load(), X)
    with pytest.raises(ValueError, match=r"builtins\.len"):
        ArrayUnpickler(io.BytesIO(pickle.dumps(len))).load()
