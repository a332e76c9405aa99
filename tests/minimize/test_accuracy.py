import json

import numpy as np
import pytest

import voronet
from tests.minimize.problems import islands
from tests.oracle import brute_force, run_network

X, y = islands(600)
pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
FRESH = islands(1500, seed=1)


def accuracy(model, rows=FRESH):
    return np.mean(run_network(model.network, rows[0]) == rows[1])


def test_tolerance_is_met_on_the_validation_rows():
    small = voronet.compile(X, y).minimize(X, y, "accuracy", tolerance=0.02, validation=FRESH)
    source = np.mean(brute_force(X, y, FRESH[0]) == FRESH[1])
    assert small.report.source_accuracy == source
    assert small.summary().accuracy == accuracy(small) >= source - 0.02
    assert small.network.n_units < 16
    assert json.loads(json.dumps(small.report.as_dict()))["passes"][-1]["name"] == "result"


def test_a_budget_is_kept_and_the_estimate_is_fair():
    noisy = islands(600, noise=0.3)
    small = voronet.compile(*noisy).minimize(*noisy, "accuracy", max_units=12)
    assert small.network.n_units <= 12 and accuracy(small) > 0.85
    # The source has every row right that it has seen.
    assert small.report.source_accuracy < 0.75 and not small.report.optimistic
    assert small.summary().judged_on.endswith(" left-out rows")


def test_a_source_that_cannot_be_refitted_is_called_optimistic():
    source = voronet.convert(voronet.compile(X, y).network)
    small = source.minimize(X, y, "accuracy", max_units=20, time_limit=0)
    assert small.network.n_units <= 20
    assert "optimistic" in str(small.report) and "optimistic" in str(small)


def test_a_request_that_cannot_be_met_is_an_error():
    with pytest.raises(ValueError, match=r"no network within max_units=2 reached"):
        voronet.compile(X, y).minimize(X, y, "accuracy", tolerance=0, max_units=2)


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
    assert [p.accuracy for p in frontier] == [accuracy(p.model) for p in frontier]


def test_the_estimator_minimises():
    fitted = voronet.VoronoiClassifier(minimize="accuracy", max_units=14).fit(X, y)
    assert fitted.model_.network.n_units <= 14 and fitted.score(*FRESH) > 0.9
