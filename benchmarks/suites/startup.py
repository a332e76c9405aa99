"""Small jobs as whole processes, from the start of Python to its exit."""

import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.datasets import load_iris

from benchmarks.race import ROUNDS, timed
from benchmarks.report import Report

CASES = ("iris",)
SCIKIT_LEARN = """
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
table, rows = (np.loadtxt(name, delimiter=",", skiprows=1) for name in ("iris.csv", "ten.csv"))
classifier = KNeighborsClassifier(1).fit(table[:, :4], table[:, 4].astype(int))
print("label", *classifier.predict(rows))
"""


def run(case: str, report: Report, effort: float) -> None:
    if case not in CASES:
        raise ValueError("this suite runs on iris alone")
    X, y = load_iris(return_X_y=True)
    expected = ["label", *map(str, y[::15])]
    jobs = {
        f"`voronet {words}`": [Path(sysconfig.get_path("scripts"), "voronet"), *words.split()]
        for words in (
            "--help",
            "compile iris.csv -o iris.vnet",
            "compile iris.csv -o iris.onnx",
            "predict iris.vnet ten.csv",
            "predict iris.onnx ten.csv",
        )
    }
    jobs["scikit-learn: fit, and predict ten rows"] = [sys.executable, "-c", SCIKIT_LEARN]
    times: dict[str, list[float]] = {name: [] for name in jobs}
    with TemporaryDirectory() as folder:
        tables = {"iris.csv": (np.c_[X, y], "a,b,c,d,species"), "ten.csv": (X[::15], "a,b,c,d")}
        for name, (rows, header) in tables.items():
            np.savetxt(Path(folder, name), rows, "%g", ",", header=header, comments="")
        for _ in range(max(1, round(ROUNDS * effort))):
            for name, command in jobs.items():
                output, seconds = timed(_output, command, folder)
                times[name].append(seconds)
                if "predict" in name and output.split() != expected:
                    report.fail(f"{name} printed {output!r}")
    for name, runs in times.items():
        row = {"Job": name, "First run": f"{runs[0]:.2f}", "Best run": f"{min(runs):.2f}"}
        report.add("Seconds for a whole process", row)


def _output(command: list[str | Path], folder: str) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)
