"""What both back ends need to know of a codebook."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import ROUNDOFF64, round_origin
from voronet.search.queries import nearest_rival
from voronet.support.arrays import lengths


def rival_gaps(book: Codebook) -> np.ndarray:
    """At most the distance from each base point to the nearest of another class."""
    _, points, weights = book.search_space
    if weights is None:
        return nearest_rival(points, book.codes)[0]
    weighed = (points - round_origin(points)) * weights
    return nearest_rival(weighed, book.codes)[0] - 8 * ROUNDOFF64 * lengths(weighed)
