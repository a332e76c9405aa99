"""The library's features. Each entry does its set-up, and returns the call to be timed.

Calls can be repeated, and run in their shape's folder. Importing this module imports all that
they need, so that a process forked afterwards starts warm.
"""

import ctypes
import io
import pickle
import pkgutil
import subprocess
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
import numpy as np
from matplotlib import pyplot
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import voronet
from benchmarks.features.inputs import Inputs
from voronet import LVQ, SOM, VoronoiClassifier, plot, tessellate, verify
from voronet.builder import build_network
from voronet.export.onnx.runner import OnnxModel
from voronet.io import atomic
from voronet.io.tables import columns, open_table
from voronet.io.tables.dataset import Dataset, read_dataset
from voronet.support.choices import LVQ_METHODS

Call = Callable[[], Any]

for module in pkgutil.walk_packages(voronet.__path__, "voronet."):
    if not module.name.startswith(("voronet.__main__", "voronet.dask")):
        import_module(module.name)
pyplot.switch_backend("agg")
numba.njit(lambda: 0)()  # numba sets itself up on first use


class Missing(Exception):
    """A feature needs the result of another, which gave none."""


def keep(name: str, value: Any) -> None:
    """Store the result of a feature, if others need it."""
    if name in _NEEDED:
        with atomic.writing(f"{name}.pickle") as temporary:
            temporary.write_bytes(pickle.dumps(value))


def result(name: str, given: Inputs) -> Any:
    """The result of a feature, which is run now unless it has been tried already."""
    if not (path := Path(f"{name}.pickle")).exists():
        if (tried := Path(f"{name}.tried")).exists():
            raise Missing(name)
        tried.touch()
        keep(name, CALLS[name](given)())
    return pickle.loads(path.read_bytes())


def file(name: str, given: Inputs) -> str:
    """Write a table or the exact model under this name, unless that has been done."""
    path = Path(name)
    if path.stem != "model":
        return given.file(name)
    if not path.exists():
        model = _model(given)
        {".vnet": model.save, ".onnx": model.to_onnx, ".h": model.to_c}[path.suffix](path)
    return name


_model, _small = partial(result, "compile"), partial(result, "minimize-accuracy")


def _read(name: str) -> Dataset:
    with open_table(name) as table:
        return read_dataset(table, *columns.for_training(table, None, ()))


def _reading(name: str, given: Inputs) -> Call:
    return partial(_read, given.file(name))


def _lvq(method: str, given: Inputs) -> Call:
    return partial(LVQ(given.shape.prototypes, method).fit, *given.table)


def _shrinking(method: str, given: Inputs, **options: str) -> Call:
    return partial(getattr(voronet.compile(*given.sample), method), *given.sample, **options)


def _predicting(model: Any, given: Inputs) -> Call:
    return partial(model.predict, given.queries[0])


def _predicting_in_c(given: Inputs) -> Call:
    source = f'#include "{file("model.h", given)}"\n{_C_LOOP}'
    command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", "model.so"]
    subprocess.run(command, input=source, text=True, check=True)
    Q = given.queries[0][: given.shape.queries // 10]
    many, answers = ctypes.CDLL(str(Path("model.so").resolve())).many, np.empty(len(Q), np.int32)
    return partial(many, Q.ctypes, *Q.shape, answers.ctypes)


def _few(given: Inputs) -> "voronet.Model":
    """A model of a tenth of the sample: beyond three features, planes number up to its square."""
    return voronet.compile(*(part[: given.shape.sample // 10] for part in given.sample))


def _flat(given: Inputs) -> "voronet.Model":
    return result("compile-2d", given)


def _verified(*arguments: Any) -> None:
    if not (outcome := verify(*arguments)).ok:
        raise AssertionError(f"verify found {outcome.faults} faults")


def _drawn(draw: Callable[..., Any], *arguments: Any) -> None:
    figure = draw(*arguments)
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)


def _pipeline(given: Inputs) -> Any:
    return make_pipeline(StandardScaler(), KNeighborsClassifier(1)).fit(*given.table)


CALLS: dict[str, Callable[[Inputs], Call]] = {
    **{f"read-{s}": partial(_reading, f"table.{s}") for s in ("csv", "parquet", "npz", "dat")},
    "read-xlsx": partial(_reading, "sample.xlsx"),
    "compile": lambda g: partial(voronet.compile, *g.table),
    "compile-2d": lambda g: partial(voronet.compile, *g.flat),
    "convert-pipeline": lambda g: partial(voronet.convert, _pipeline(g)),
    "estimator-fit": lambda g: partial(VoronoiClassifier().fit, *g.table),
    "estimator-predict": lambda g: _predicting(result("estimator-fit", g), g),
    "predict": lambda g: _predicting(_model(g), g),
    "save": lambda g: partial(_model(g).save, "model.vnet"),
    "load": lambda g: partial(voronet.load, file("model.vnet", g)),
    "export-onnx": lambda g: partial(_model(g).to_onnx, "model.onnx"),
    "export-c": lambda g: partial(_model(g).to_c, "model.h"),
    "load-onnx": lambda g: partial(OnnxModel, file("model.onnx", g)),
    "predict-onnx": lambda g: _predicting(OnnxModel(file("model.onnx", g)), g),
    "predict-c": _predicting_in_c,
    "verify": lambda g: partial(_verified, file("model.vnet", g), *g.table),
    "verify-onnx": lambda g: partial(_verified, file("model.onnx", g), *g.table),
    "explain": lambda g: partial(_model(g).explain, g.queries[0][0]),
    "plot-regions": lambda g: partial(_drawn, plot.regions, _model(g), *g.table),
    "tessellate-2d": lambda g: partial(tessellate, *g.flat),
    "network-2d": lambda g: partial(build_network, _flat(g)),
    "network": lambda g: partial(build_network, _few(g)),
    "export-layers-2d": lambda g: voronet.convert(result("network-2d", g)).to_onnx,
    **{f"lvq-{method}": partial(_lvq, method) for method in LVQ_METHODS},
    "som-batch": lambda g: partial(SOM().fit, *g.table),
    "som-online": lambda g: partial(SOM(method="online").fit, *g.table),
    "plot-u-matrix": lambda g: partial(_drawn, plot.u_matrix, result("som-batch", g)),
    "minimize-training": partial(_shrinking, "minimize", keep="training"),
    "minimize-accuracy": partial(_shrinking, "minimize", keep="accuracy"),
    "frontier": partial(_shrinking, "frontier"),
    "predict-minimized": lambda g: _predicting(_small(g).prepare(), g),
    "export-minimized": lambda g: _small(g).to_onnx,
    "explain-minimized": lambda g: partial(_small(g).explain, g.queries[0][0]),
    "plot-wiring": lambda g: partial(_drawn, plot.wiring, _small(g)),
    "plot-frontier": lambda g: partial(_drawn, plot.frontier, result("frontier", g)),
}
_NEEDED = {"compile", "compile-2d", "estimator-fit", "network-2d", "som-batch"}
_NEEDED |= {"minimize-accuracy", "frontier"}

_C_LOOP = """
void many(const model_input *x, int rows, int features, int32_t *answers)
{
    for (int i = 0; i < rows; i++, x += features) answers[i] = model_predict(x);
}
"""
