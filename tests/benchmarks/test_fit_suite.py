import numpy as np
import pandas as pd
import pytest

from benchmarks.report import Report
from benchmarks.suites import fit


def test_every_contender_learns_a_mixed_table_with_gaps(monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(size=90), "colour": rng.choice(["red", "tan"], 90)})
    table.loc[::9, "size"] = None
    table["label"] = table["colour"].str.upper()
    monkeypatch.setattr(fit, "load", lambda name: table)
    monkeypatch.setitem(fit.PEERS, "Forest", (fit.RandomForestClassifier(5, random_state=0), {}))
    report = Report()
    fit.run("colours", report, 1)
    (row,) = report.tables[fit.CAPTION]
    assert row["Rows x columns"] == "90 x 2"
    assert all(float(row[name]) > 90 for name in ("Stated", "`fit`", *fit.PEERS))


def test_the_last_row_is_the_mean():
    report = Report()
    for accuracy in ("80.0", "91.0"):
        report.add(fit.CAPTION, dict.fromkeys(("Stated", "`fit`", *fit.PEERS), accuracy))
    fit.finish(report)
    assert float(report.tables[fit.CAPTION][-1]["SVM"]) == pytest.approx(85.5)
