"""Exact search over plain arrays: the queries, a folder for each index, and batching."""

from voronet.search.batches import Labeller
from voronet.search.engine import Engine
from voronet.search.indexes import Plan
from voronet.search.network import NetworkEngine
from voronet.search.outputs import Outputs
from voronet.search.searcher import Searcher

__all__ = ["Engine", "Labeller", "NetworkEngine", "Outputs", "Plan", "Searcher"]
