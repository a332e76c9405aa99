"""How compiling and predicting grow with the number of points."""

from pathlib import Path
from tempfile import TemporaryDirectory

import voronet
from benchmarks import contenders
from benchmarks.children import compile_to, in_child
from benchmarks.data import blobs, size
from benchmarks.race import cells, race
from benchmarks.report import Report, figure
from benchmarks.truth import Truth

CASES = ("100000x2", "1000000x2", "16000x16", "160000x16")


def run(case: str, report: Report, effort: float) -> None:
    data = blobs(*size(case))
    X, y, Q = data.X, data.y, data.X_test
    with TemporaryDirectory() as folder:
        seconds, peak = in_child(compile_to, path := Path(folder, "model.vnet"), X, y)
        ours = contenders.ours(lambda: voronet.load(path))
        row = {
            "Seconds": figure(seconds),
            "Peak MB": figure(peak),
            "File MB": figure(path.stat().st_size / 1e6),
            "Load s": figure(ours.set_up),
            "Warm-up s": figure(ours.warm_up),
        }
    report.add("Compiling and saving overlapping blobs, in a new process", data.title | row)
    results = race([ours, *contenders.peers(X, y)], Q, Truth(X, y, Q), effort)
    report.add("ns a row, one core", data.title | cells(results, report, case))
