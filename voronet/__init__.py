"""Compile nearest-neighbour classifiers to exact threshold networks and fast ONNX files."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voronet.compiler import compile, convert, load
    from voronet.core.codebook import Codebook
    from voronet.core.network import Network
    from voronet.estimator import VoronoiClassifier
    from voronet.fitting.api import fit
    from voronet.model import Model
    from voronet.prototypes import LVQ, SOM
    from voronet.tessellation import tessellate
    from voronet.verification import verify

__all__ = [
    "LVQ",
    "SOM",
    "Codebook",
    "Model",
    "Network",
    "VoronoiClassifier",
    "compile",
    "convert",
    "fit",
    "load",
    "tessellate",
    "verify",
]

# Each name loads on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "Codebook": "core.codebook",
    "LVQ": "prototypes",
    "Model": "model",
    "Network": "core.network",
    "SOM": "prototypes",
    "VoronoiClassifier": "estimator",
    "compile": "compiler",
    "convert": "compiler",
    "fit": "fitting.api",
    "load": "compiler",
    "tessellate": "tessellation",
    "verify": "verification",
}


_MODULES = ("builder", "dask", "limits", "plot", "progress")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"voronet.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'voronet' has no attribute {name!r}")
    return getattr(import_module(f"voronet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
