"""Jobs whose peak memory is measured, each in a new process. They read Linux's /proc."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import voronet


def in_child(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def session(model: bytes | str, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(model, options)


def compile_to(path: Path, X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Write a .onnx or .vnet file. Returns seconds, imports included, and the process's peak MB."""
    forget_peak()
    start = time.perf_counter()
    model = voronet.compile(X, y)
    (model.to_onnx if path.suffix == ".onnx" else model.save)(path)
    return time.perf_counter() - start, megabytes("VmHWM")


def run_once(path: Path, Q: np.ndarray, rows: int) -> tuple[float, float, np.ndarray]:
    """One call on `rows` rows, which repeat Q.

    Returns the MB that loading adds, the peak MB beyond that, the input and the outputs, and
    the answers to Q.
    """
    import onnxruntime  # noqa: F401  (so that its own memory is not counted as the model's)

    batch = Q[np.arange(rows) % len(Q)]
    before = megabytes("VmRSS")
    loaded = session(str(path), 1)
    after = megabytes("VmRSS")
    forget_peak()
    outputs = loaded.run(None, {"X": batch})
    beyond = megabytes("VmHWM") - after - sum(output.nbytes for output in outputs) / 1e6
    return after - before, max(beyond, 0), outputs[0][: len(Q)]


def ask_once(path: Path, Q: np.ndarray, rows: int, query: str) -> float:
    """The peak MB of one call of a saved model's method, beyond the input, output and model."""
    ask = getattr(voronet.load(path).prepare(), query)
    ask(Q)
    batch = Q[np.arange(rows) % len(Q)]
    before = megabytes("VmRSS")
    forget_peak()
    result = ask(batch)
    outputs = result if isinstance(result, tuple) else (result,)
    return max(megabytes("VmHWM") - before - sum(each.nbytes for each in outputs) / 1e6, 0)


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def megabytes(field: str, status: Path = Path("/proc/self/status")) -> float:
    return int(re.findall(rf"{field}:\s*(\d+) kB", status.read_text())[0]) * 1024 / 1e6
