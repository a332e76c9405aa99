"""voronet's default ONNX file beside the other exports of 1-NN, all in onnxruntime."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import exports
from benchmarks.children import compile_to, in_child, run_once
from benchmarks.data import Data
from benchmarks.race import OURS, Contender, cells, race
from benchmarks.report import Report, figure
from benchmarks.sources import SOURCES
from benchmarks.truth import Truth

DATA_SETS = tuple(SOURCES)


def run(data: Data, report: Report, effort: float) -> None:
    X, y, Q = data.X, data.y, data.queries()
    writers = {"Gemm + ArgMax": exports.gemm_argmax}
    if find_spec("skl2onnx"):
        cdist = partial(exports.skl2onnx, optim="cdist")
        writers = {"skl2onnx": exports.skl2onnx, "skl2onnx cdist": cdist, **writers}
    with TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.onnx") for name in (OURS, *writers)}
        seconds, peak = in_child(compile_to, paths[OURS], X, y)
        row = {"Seconds": figure(seconds), "Peak MB": figure(peak)}
        report.add("Compiling and exporting, in a new process", data.title | row)
        for name, write in writers.items():
            paths[name].write_bytes(write(X, y))
        most = dict.fromkeys(writers, exports.most_rows(X))
        field = [
            Contender(name, exports.runner(str(path)), most_rows=most.get(name, len(Q)))
            for name, path in paths.items()
        ]
        times = cells(race(field, Q, Truth(X, y, Q), effort), report, data.name)
        report.add("ns a row in onnxruntime, one core", data.title | times)
        sizes = {name: figure(path.stat().st_size / 1e3) for name, path in paths.items()}
        report.add("File size in kB", data.title | sizes)
        rows = max(1, min(1000, exports.most_rows(X), 10**9 // X.size))
        used = {name: in_child(run_once, path, Q[:rows], rows) for name, path in paths.items()}
        peaks = {name: f"{loaded + beyond:,.0f}" for name, (loaded, beyond, _) in used.items()}
        caption = "MB to load the file and answer one batch"
        report.add(caption, data.title | {"Batch": f"{rows:,}"} | peaks)
