"""Label prototypes by the vote of the rows that they win."""

from dataclasses import replace
from typing import Any

import numpy as np

from voronet.codebook import Codebook
from voronet.validation import as_labels


def majorities(winners: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct `winners`, ascending, and each one's commonest code; the least on a tie."""
    n_classes = int(codes.max()) + 1
    pairs, votes = np.unique(winners.astype(np.int64) * n_classes + codes, return_counts=True)
    point, code = np.divmod(pairs, n_classes)
    ranked = np.lexsort((code, -votes, point))
    kept, first = np.unique(point[ranked], return_index=True)
    return kept, code[ranked[first]]


def vote(codebook: Codebook, X: Any, y: Any) -> tuple[Codebook, np.ndarray]:
    """`label_by_vote`'s codebook, and the numbers of the points that it kept."""
    winners = codebook.encode(X)
    if not len(winners):
        raise ValueError("labelling by vote needs at least one row")
    classes, codes = np.unique(as_labels(y, len(winners)), return_inverse=True)
    kept, won = majorities(winners, codes)
    return replace(
        codebook, points=codebook.points[kept], labels=classes[won], classes=classes
    ), kept


def label_by_vote(codebook: Codebook, X: Any, y: Any) -> Codebook:
    """Give each point the commonest label among the rows nearest to it, the first on a tie.

    Points that win no row are dropped. Every label of `y` stays among the classes.
    """
    return vote(codebook, X, y)[0]
