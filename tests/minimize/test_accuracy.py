import json

import numpy as np
import pytest

import voronet
from tests.minimize.problems import islands
from tests.oracle import brute_force, run_network
from voronet.minimize import api
from voronet.minimize.options import MinimizeOptions
from voronet.minimize.teacher import Teacher

X, y = islands(600)
pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
FRESH = islands(1500, seed=1)


def accuracy(model, rows=FRESH):
    return np.mean(run_network(model.network, rows[0]) == rows[1])


def test_tolerance_is_met_on_the_validation_rows():
    small = voronet.compile(X, y).minimize(X, y, "accuracy", tolerance=0.02, validation=FRESH)
    source = np.mean(brute_force(X, y, FRESH[0]) == FRESH[1])
    assert small.report.source_accuracy == source
    assert accuracy(small) >= small.summary().accuracy >= source - 0.02
    assert small.network.n_units < 16
    assert json.loads(json.dumps(small.report.as_dict()))["passes"][-1]["name"] == "result"


def test_a_budget_is_kept_and_the_estimate_is_fair():
    noisy = islands(600, noise=0.3)
    small = voronet.compile(*noisy).minimize(*noisy, "accuracy", max_units=12)
    assert small.network.n_units <= 12 and accuracy(small) > 0.85
    # The source has every row right that it has seen.
    assert small.report.source_accuracy < 0.75 and not small.report.optimistic
    assert small.summary().judged_on.endswith("-out rows")


def test_a_source_that_cannot_be_refitted_is_called_optimistic():
    source = voronet.convert(voronet.compile(X, y).network)
    small = source.minimize(X, y, "accuracy", max_units=20, time_limit=0)
    assert small.network.n_units <= 20
    assert "optimistic" in str(small.report) and "optimistic" in str(small)


def test_a_request_that_cannot_be_met_is_an_error():
    with pytest.raises(ValueError, match=r"no network within max_units=2 was shown"):
        voronet.compile(X, y).minimize(
            X, y, "accuracy", tolerance=0, max_units=2, keep_classes=False
        )


def test_a_lost_class_is_announced(tmp_path):
    rare = np.where(np.arange(600) < 3, 7, y)
    with pytest.warns(UserWarning, match=r"7\]"):
        small = voronet.compile(X, rare).minimize(X, rare, "accuracy", tolerance=0.05)
    small.save(tmp_path / "m.vnet")
    assert "7" in voronet.load(tmp_path / "m.vnet").summary().lost_classes


def test_the_frontier_rises_and_its_figures_are_true():
    frontier = voronet.compile(X, y).frontier(X, y, validation=FRESH)
    assert len(frontier) >= 3 and len(str(frontier).splitlines()) > len(frontier)
    assert (np.diff([(p.units, p.accuracy) for p in frontier], axis=0) > 0).all()
    assert all(0 <= accuracy(p.model) - p.accuracy < 0.02 for p in frontier)


def test_the_estimator_minimises():
    fitted = voronet.VoronoiClassifier(minimize="accuracy", max_units=14).fit(X, y)
    assert fitted.model_.network.n_units <= 14 and fitted.score(*FRESH) > 0.9


def test_a_tolerance_is_cross_validated_and_holds_on_new_rows():
    noisy = islands(600, noise=0.2)
    model = voronet.compile(*noisy)
    small = model.minimize(*noisy, "accuracy")
    new = islands(20_000, noise=0.2, seed=2)
    assert small.summary().judged_on.startswith("600 ") and small.network.n_units < 40
    assert accuracy(small, new) >= np.mean(model.predict(new[0]) == new[1]) - 0.01
    assert small.summary().accuracy < accuracy(small, new) + 0.03


def test_rows_too_few_to_show_the_tolerance_give_the_exact_network():
    rows = np.r_[0:10, 30:40][:, None] + np.random.default_rng(0).random((20, 2))
    labels = np.repeat([0, 1], 10)
    model = voronet.compile(rows, labels)
    small = model.minimize(rows, labels, "accuracy")
    assert small.network is model.network and "this is the exact one" in str(small.report)


def with_a_rare_class():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1000, 2))
    labels = (rows[:, 0] > 0).astype(int)
    rows[:6] = [1, 5] + 0.1 * rows[:6]
    labels[:6] = 2
    return rows, labels


@pytest.mark.parametrize("request_", [{"tolerance": 0.02}, {"max_units": 4}])
def test_a_rare_class_is_kept(request_):
    rows, labels = with_a_rare_class()
    small = voronet.compile(rows, labels).minimize(rows, labels, "accuracy", **request_)
    assert small.network.n_units <= 20 and np.mean(small.predict(rows[:6]) == 2) >= 0.5
    assert np.mean(small.predict(rows) == labels) > 0.98


def test_a_budget_too_small_for_the_classes_is_refused_unless_they_may_go():
    rows, labels = with_a_rare_class()
    model = voronet.compile(rows, labels)
    with pytest.raises(ValueError, match="keep_classes=False"):
        model.minimize(rows, labels, "accuracy", max_units=2)
    small = model.minimize(rows, labels, "accuracy", max_units=2, keep_classes=False, time_limit=0)
    assert small.report.lost_classes == [2]


def test_any_function_can_teach_and_one_that_is_replaced_is_reported():
    def distilled(predict):
        options = MinimizeOptions(keep="accuracy", max_units=2, validation=(rows, labels))
        return api.minimize(Teacher(predict, np.arange(2), 3), rows, labels, options)

    rows, labels = X, (X[:, 0] > 0).astype(int)
    good = distilled(lambda rows: (rows[:, 0] > 0).astype(int))
    assert np.mean(run_network(good.network, FRESH[0]) == (FRESH[0][:, 0] > 0)) > 0.98
    assert "synthetic" not in str(good.report)
    assert "synthetic" in str(distilled(lambda rows: (rows[:, 1] > 0).astype(int)).report)
