"""How long the explicit network takes to build, and how big it is."""

import numpy as np

import voronet
from benchmarks.children import forget_peak, in_child, megabytes
from benchmarks.data import blobs, noise, size
from benchmarks.race import timed
from benchmarks.report import Report, figure
from benchmarks.truth import Truth

CASES = ("200000x2", "40000x3", "5000x5", "500x8", "500x16", "500x64", "500x784")
CHECKED_ROWS = 200


def run(case: str, report: Report, effort: float) -> None:
    for data in (blobs(*size(case)), noise(*size(case))):
        Q = data.X_test[:CHECKED_ROWS]
        row, answers = in_child(_build, data.X, data.y, Q)
        if wrong := Truth(data.X, data.y, Q).wrong(answers):
            report.fail(f"{data.name} {case}: the network got {wrong} checked rows wrong")
        report.add("From a table to its explicit network, in a new process", data.title | row)


def _build(X: np.ndarray, y: np.ndarray, Q: np.ndarray) -> tuple[dict[str, str], np.ndarray]:
    forget_peak()
    network, seconds = timed(lambda: voronet.compile(X, y, prepare=False).network)
    row = {
        "Planes": f"{network.n_planes:,}",
        "Cells": f"{network.n_cells:,}",
        "Links": f"{network.n_links:,}",
        "Seconds": figure(seconds),
        "Peak MB": figure(megabytes("VmHWM")),
    }
    return row, voronet.convert(network).predict(Q)
