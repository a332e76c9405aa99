"""Uniform points with random labels, where a compiler has nothing to gain from."""

import voronet
from benchmarks import contenders
from benchmarks.data import noise, size
from benchmarks.race import cells, race
from benchmarks.report import Report, figure
from benchmarks.truth import Truth

CASES = tuple(f"20000x{d}" for d in (2, 3, 5, 8, 16, 32, 128))


def run(case: str, report: Report, effort: float) -> None:
    data = noise(*size(case))
    X, y, Q = data.X, data.y, data.X_test
    ours = contenders.ours(lambda: voronet.compile(X, y))
    results = race([ours, *contenders.peers(X, y)], Q, Truth(X, y, Q), effort)
    row = data.title | {"Compile s": figure(ours.set_up)} | cells(results, report, case)
    report.add("ns a row on uniform noise with ten random classes, one core", row)
