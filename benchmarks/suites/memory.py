"""The memory that one call on a million rows takes, in each ONNX form."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import voronet
from benchmarks import exports
from benchmarks.children import in_child, run_once
from benchmarks.data import Data
from benchmarks.race import timed
from benchmarks.report import Report, figure
from benchmarks.truth import Truth

DATA_SETS = ("banana", "cities", "optdigits")
MILLION = 1_000_000
SECONDS = 60  # at an effort of 1, a call that would take longer gets fewer rows
FEW_POINTS = 60


def run(data: Data, report: Report, effort: float) -> None:
    if data.X.shape[1] <= 3:
        _measure(data, ("grid", "scores", "layers"), report, effort)
        return
    _measure(data, ("scores",), report, effort)
    # The explicit network of a wide table is too large to build.
    few = np.random.default_rng(0).permutation(len(data.X))[:FEW_POINTS]
    _measure(replace(data, X=data.X[few], y=data.y[few]), ("scores", "layers"), report, effort)


def _measure(data: Data, forms: tuple[str, ...], report: Report, effort: float) -> None:
    model, Q = voronet.compile(data.X, data.y), data.queries()[:5000]
    truth = Truth(data.X, data.y, Q)
    for form in forms:
        with TemporaryDirectory() as folder:
            model.to_onnx(path := Path(folder, "model.onnx"), form=form)
            pace = timed(exports.runner(str(path)), Q, 1)[1] / len(Q)
            rows = int(np.clip(round(SECONDS * effort / pace, -3), len(Q), MILLION))
            loaded, beyond, answers = in_child(run_once, path, Q, rows)
            megabytes = path.stat().st_size / 1e6
        if wrong := truth.wrong(answers):
            report.fail(f"{data.name}: the {form} form got {wrong} checked rows wrong")
        row = {
            "Form": form,
            "Batch": f"{rows:,}",
            "File MB": figure(megabytes),
            "Loaded MB": f"{loaded:,.0f}",
            "Peak MB beyond input, output and loaded model": f"{beyond:,.0f}",
        }
        report.add("One call in onnxruntime", data.title | row)
