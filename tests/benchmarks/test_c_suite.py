from importlib.util import find_spec

import pytest

from benchmarks.data import blobs
from benchmarks.report import Report
from benchmarks.suites import c
from tests.export.c_build import needs_gcc


@needs_gcc
def test_both_sides_are_built_and_answer_alike(monkeypatch):
    if not find_spec("emlearn"):
        pytest.skip("emlearn comes with the bench extra")
    monkeypatch.setattr("benchmarks.data.LARGE_BATCH", 200)
    monkeypatch.setattr(c, "_models", lambda data, every=c._models: [next(every(data))])
    data, report = blobs(300, 6), Report()
    c.run(data, report, 0.01)
    ((row,),) = report.tables.values()
    ours, peer = map(float, row["Accuracy"].split(" / "))
    assert not report.failures and ours == pytest.approx(peer, abs=0.01) and ours > 0.5
    assert int(row["Flash bytes"].split(" / ")[0].replace(",", "")) // data.X.nbytes == 1
