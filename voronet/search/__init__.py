"""Exact nearest-neighbour classification over plain arrays."""

import numpy as np

from voronet.search import plain


class Searcher:
    """Finds the class of the nearest of `sites` (n, d), whose classes are `codes` (n,)."""

    def __init__(self, sites: np.ndarray, codes: np.ndarray) -> None:
        self.sites, self.codes = sites, codes

    def classify(self, rows: np.ndarray) -> np.ndarray:
        """Class indices for C-ordered float rows; -1 where a row is not finite."""
        return plain.classify(self.sites, self.codes, rows)
