"""Feeds a table to a search."""

from typing import Any

import numpy as np

from voronet.validation import as_rows


def answer_rows(table: np.ndarray, space: Any, searcher: Any, labels: np.ndarray) -> np.ndarray:
    return labels[searcher.classify(space.embed(as_rows(table)))]
