"""Vector quantisation: the search behind `Codebook.encode`, kept while its codebook lives."""

from types import SimpleNamespace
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
        numbers = np.arange(len(book.sites), dtype=np.min_scalar_type(len(book.sites) - 1))
        space = SimpleNamespace(  # not the codebook itself, which would then never be freed
            feature_names=book.feature_names,
            n_features=book.n_features,
            is_plain=book.embedding.is_identity,
            fault=book.embedding.fault,
            embed=book.embedding.apply,
        )
        _ENCODERS[book] = Labeller(space, Searcher(book.sites, numbers), numbers)
    return _ENCODERS[book].label(X)
