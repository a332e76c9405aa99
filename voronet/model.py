"""A compiled classifier."""

from functools import cached_property
from typing import Any

import numpy as np

from voronet import validation
from voronet.codebook import Codebook
from voronet.network import Network
from voronet.search import Searcher
from voronet.search.batches import answer_rows


class Model:
    def __init__(self, source: Codebook | Network) -> None:
        self.source = source
        self.classes, self.feature_names = source.classes, source.feature_names
        self.n_features, self.dtype = source.n_features, source.dtype

    def predict(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        table = validation.as_table(X, self.feature_names, self.n_features)
        book = self.source
        return answer_rows(table, book, Searcher(book.sites, book.codes), self.classes)
