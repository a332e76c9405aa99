"""Vector quantisation: the search behind `Codebook.encode`, kept while its codebook lives."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from voronet.search.batches import Labeller
from voronet.search.searcher import Searcher

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook

_ENCODERS: WeakKeyDictionary["Codebook", Labeller] = WeakKeyDictionary()


def encode(book: "Codebook", X: Any) -> np.ndarray:
    """The number of each row's nearest point, in the smallest unsigned type that holds it."""
    if book not in _ENCODERS:
        embedding, points, weights = book.search_space
        numbers = np.arange(len(points), dtype=np.min_scalar_type(len(points) - 1))
        searcher = Searcher(points, numbers, weights=weights, metric=embedding.metric)
        _ENCODERS[book] = Labeller.of(book, searcher, numbers)
    return _ENCODERS[book].label(X)
