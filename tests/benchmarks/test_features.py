import sys

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("matplotlib")
if sys.platform != "linux":
    pytest.skip("memory is read from /proc", allow_module_level=True)

from benchmarks.__main__ import main
from benchmarks.features import measure
from benchmarks.features.inputs import SHAPES, Inputs, Shape
from benchmarks.suites.features import select
from voronet.cli import main as voronet_command
from voronet.support.choices import LVQ_METHODS

SMALL = SHAPES["small"]


def test_words_select_features_and_shapes():
    features, shapes = select(["wide", "lvq", "read-csv", "small"])
    assert features == ["read-csv", *(f"lvq-{method}" for method in LVQ_METHODS)]
    assert shapes == ["small", "wide"]
    with pytest.raises(ValueError, match="'lv' is no shape"):
        select(["lv"])


def test_every_subcommand_is_measured():
    measured = {name.split("-")[1] for name in select(["cli"])[0]}
    assert measured >= set(voronet_command.commands)


def test_every_class_is_in_the_sample():
    given = Inputs(SHAPES["classes"])
    assert np.array_equal(np.bincount(given.sample[1]), np.full(1000, 3))


def test_the_suite_prints_growth_and_the_commands_ratio(monkeypatch):
    monkeypatch.setitem(SHAPES, "usual", SMALL)
    monkeypatch.setitem(SHAPES, "tenfold", SMALL._replace(rows=300))
    words = ["features", "usual", "tenfold", "read-csv", "cli-info"]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    rows = [line.strip("| ").split(" | ") for line in result.stdout.splitlines()]
    assert ["Feature", "usual", "tenfold", "Growth"] in rows
    commands = [row for row in rows if row[0] == "`info model.vnet`"]
    assert [row[1] for row in commands] == ["usual", "tenfold"]
    for _, _, seconds, baseline, ratio, *_ in commands:
        assert float(ratio[:-1]) == pytest.approx(float(seconds) / float(baseline), rel=0.15)


def test_the_peak_sees_a_table_that_is_read(tmp_path):
    outcome = measure.call("read-npz", Shape(50_000, 100, 2, 1), tmp_path, cap=60)
    assert 40 <= outcome.megabytes < 160


def test_a_slow_call_is_ended_and_those_that_need_it_are_left_out(tmp_path):
    shape = SMALL._replace(rows=200_000)
    assert measure.call("estimator-fit", shape, tmp_path, cap=1e-4).problem == "over 0.0001 s"
    assert measure.call("estimator-predict", shape, tmp_path, cap=60).problem == "no input"


def test_a_refusal_is_reported_with_its_cause(tmp_path):
    outcome = measure.call("lvq-lvq1", SMALL._replace(rows=20), tmp_path, cap=60)
    assert outcome.problem == measure.REFUSED and "n_prototypes" in outcome.detail


@pytest.mark.parametrize(
    ("code", "cap", "problem"),
    [
        ("import time; time.sleep(60)", 0.1, "over 0.1 s"),
        ("raise ValueError('no')", 60, measure.REFUSED),
        ("1 / 0", 60, measure.FAILED),
    ],
)
def test_a_script_that_does_not_finish_gives_no_figure(tmp_path, code, cap, problem):
    assert measure.script(code, [], tmp_path, cap)[:3] == (0, 0, problem)
