"""Exact classification over plain arrays: indexes, the kernels that run them, and batching."""

from voronet.search.engine import Engine
from voronet.search.searcher import Searcher

__all__ = ["Engine", "Searcher"]
