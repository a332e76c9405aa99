"""The ways to a model."""

from typing import Any

from voronet.codebook import Codebook
from voronet.model import Model


def compile(X: Any, y: Any, *, metric: str = "euclidean", scale: bool = False) -> Model:
    return Model(Codebook(X, y, metric=metric))


def convert(source: Any, X: Any = None, y: Any = None) -> Model:
    from voronet.adapters import as_codebook

    return Model(as_codebook(source, X, y))
