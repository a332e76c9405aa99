"""Label prototypes by the vote of the rows that they win."""

from dataclasses import replace
from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import majorities
from voronet.core.validation import as_labels


def label_by_vote(codebook: Codebook, X: Any, y: Any) -> tuple[Codebook, np.ndarray]:
    """Give each point the commonest label among the rows nearest to it, the first on a tie.

    Points that win no row are dropped, and the numbers of the others are returned with the new
    codebook. Every label of `y` stays among the classes.
    """
    winners = codebook.encode(X)
    if not len(winners):
        raise ValueError("labelling by vote needs at least one row")
    classes, codes = np.unique(as_labels(y, len(winners)), return_inverse=True)
    kept, won, _ = majorities(winners, codes)
    voted = replace(codebook, points=codebook.points[kept], labels=classes[won], classes=classes)
    return voted, kept
