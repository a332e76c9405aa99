import sys

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import contenders
from benchmarks.__main__ import main
from benchmarks.children import in_child, run_once
from benchmarks.data import blobs
from benchmarks.exports import gemm_argmax
from benchmarks.race import OURS, Contender, Result
from benchmarks.suites.predict import break_even
from benchmarks.suites.prototypes import condense
from benchmarks.truth import Truth, VoteTruth
from tests.oracle import brute_force

DATA = blobs(150, 2)
X, y, Q = DATA.X, DATA.y, DATA.X_test[:200]
linux = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Run the command on a tiny set, as if no optional peer were installed."""
    for name in ("pykdtree", "pynanoflann", "sklearnex", "faiss", "skl2onnx"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setattr("benchmarks.data.LARGE_BATCH", 200)
    np.savez(tmp_path / "tiny.npz", X_train=X, y_train=y, X_test=Q, y_test=DATA.y_test[:200])
    options = ["--data", str(tmp_path), "--effort", "0.01"]
    return lambda *words: CliRunner().invoke(main, [*words, *options], catch_exceptions=False)


@pytest.mark.parametrize(
    ("suite", "rows"),
    [("predict", 6), pytest.param("onnx", 4, marks=linux), pytest.param("votes", 3, marks=linux)],
)
def test_a_suite_prints_its_tables(bench, suite, rows):
    result = bench(suite)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("\n| tiny | 150 x 2 | ") == rows


def test_wrong_answers_fail_the_run(bench, monkeypatch):
    guess = Contender(OURS, lambda rows, threads: np.full(len(rows), -1))
    monkeypatch.setattr(contenders, "ours", lambda make: guess)
    result = bench("predict")
    assert result.exit_code == 1
    assert "†" in result.stdout and "FAILED tiny: voronet got" in result.stdout


def test_an_unknown_set_is_named(bench):
    result = bench("predict", "absent")
    assert result.exit_code == 1 and "there is no set 'absent'" in result.stdout


def test_the_check_counts_each_wrong_answer():
    answers, truth = brute_force(X, y, Q), Truth(X, y, Q)
    assert truth.wrong(answers) == 0
    answers[:7] = (answers[:7] + 1) % 10
    assert truth.wrong(answers) == 7


def test_the_check_of_votes_tells_them_from_the_nearest_label():
    truth = VoteTruth(X, y, Q, 5)
    assert truth.wrong(KNeighborsClassifier(5).fit(X, y).predict(Q)) == 0
    assert truth.wrong(brute_force(X, y, Q)) > 0


def test_break_even_waits_for_the_last_peer_to_be_overtaken():
    starts = {OURS: (10, 3.0), "quick": (110, 2.9), "ready": (1010, 0.0)}
    results = {n: Result(ns, 0, Contender(n, None, s)) for n, (ns, s) in starts.items()}
    assert break_even(results)["Break-even rows"] == "3,000,000"


def test_condensing_keeps_every_training_answer():
    points, labels = condense(X, y)
    assert len(points) < len(X) and np.array_equal(brute_force(points, labels, X), y)


@linux
def test_the_peak_sees_a_table_of_scores(tmp_path):
    (tmp_path / "gemm.onnx").write_bytes(gemm_argmax(X, y))
    _, beyond, _ = in_child(run_once, tmp_path / "gemm.onnx", Q, 100_000)
    assert beyond == pytest.approx(100_000 * 150 * 4 / 1e6, rel=0.25)
