"""Five neighbours, scikit-learn's default: each query beside the peers' labels, and its memory."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import voronet
from benchmarks import contenders, exports
from benchmarks.children import ask_once, in_child, run_once
from benchmarks.data import Data
from benchmarks.race import OURS, Contender, Predict, cells, fastest_peer, race
from benchmarks.report import Report, figure
from benchmarks.sources import SOURCES
from benchmarks.truth import VoteTruth

DATA_SETS = tuple(SOURCES)
K = 5
MILLION = 1_000_000
SECONDS = 10  # at an effort of 1, a call for memory that would take longer gets fewer rows
QUERIES = ("predict", "predict_proba", "kneighbors")


class _Deferred:
    """A query's result, which becomes labels only when the race checks it, after the timing."""

    def __init__(self, result: object, to_labels: Callable) -> None:
        self._result, self._to_labels = result, to_labels

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self._to_labels(self._result)


def run(data: Data, report: Report, effort: float) -> None:
    X, y, Q = data.X, data.y, data.queries()
    model = voronet.compile(X, y, n_neighbors=K).prepare()
    peers, truth = contenders.peers(X, y, K), VoteTruth(X, y, Q, K)
    ours = Contender(OURS, model.predict)
    labels = race([ours, *peers], Q, truth, effort)
    report.add("ns a row for labels, one core", data.title | cells(labels, report, data.name))

    def lead(
        predict: Predict, rivals: list[Contender], batch: int | None = None
    ) -> tuple[str, float]:
        results = race([Contender(OURS, predict), *rivals], Q, truth, effort, batch=batch)
        return cells(results, report, data.name)["Lead"], results[OURS].nanoseconds

    def shares(rows: np.ndarray, threads: int) -> _Deferred:
        return _Deferred(model.predict_proba(rows, threads), lambda p: model.classes[p.argmax(1)])

    def neighbours(rows: np.ndarray, threads: int) -> _Deferred:
        found = model.kneighbors(rows, n_jobs=threads)[1]
        return _Deferred(found, lambda found: contenders.vote(found, y))

    best = [fastest_peer(labels).contender]
    exported = [peer for peer in peers if "onnx" in peer.name] if find_spec("skl2onnx") else best
    with TemporaryDirectory() as folder:
        saved, onnx = Path(folder, "m.vnet"), Path(folder, "m.onnx")
        model.save(saved)
        model.to_onnx(onnx)
        found = {
            "one row": lead(model.predict, peers, batch=1),
            "predict_proba": lead(shares, best),
            "kneighbors": lead(neighbours, best),
            "ONNX": lead(exports.runner(str(onnx)), exported),
        }
        leads = {name: text for name, (text, _) in found.items()}
        report.add(
            "Lead over the fastest peer's labels; of ONNX, over skl2onnx", data.title | leads
        )

        rows = int(np.clip(round(SECONDS * effort * 1e9 / found["ONNX"][1], -3), 1000, MILLION))
        peaks = {query: in_child(ask_once, saved, Q[:5000], rows, query) for query in QUERIES}
        peaks["ONNX"] = in_child(run_once, onnx, Q[:5000], rows)[1]
    row = {"Batch": f"{rows:,}"} | {name: figure(peak) for name, peak in peaks.items()}
    report.add("Peak MB of one call, beyond input, output and model", data.title | row)
