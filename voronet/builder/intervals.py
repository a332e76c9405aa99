"""The network of one feature: a threshold between runs of a class, and a cell for each run."""

import numpy as np
from scipy import sparse

from voronet.builder.wiring import Switches
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.tessellation.planes import two_sum


def is_a_line(book: Codebook) -> bool:
    """Whether the user's own values serve: there is one feature, and a map only stretches it."""
    if book.n_features > 1 or book.embedding.metric.normalises or book.mapped:
        return False
    return book.matrix is None or bool(book.matrix.any())


def thresholds_between(
    lower: np.ndarray, upper: np.ndarray, ties_go_down: np.ndarray | bool = False
) -> np.ndarray:
    """The least float that is nearer `upper`, or as near. Comparing with it rounds nothing."""
    sums, errors = two_sum(lower, upper)
    middles = sums / 2
    shortfall = (sums - 2 * middles) + errors
    short = (shortfall > 0) | ((shortfall == 0) & ties_go_down)
    return np.where(short, np.nextafter(middles, np.inf), middles)


def build_intervals(
    codebook: Codebook, thresholds: np.ndarray, codes: np.ndarray, switches: Switches
) -> Network:
    """The network that gives `codes` before, between and after the ascending `thresholds`."""
    thresholds, firsts = np.unique(thresholds, return_index=True)
    codes = np.r_[codes[firsts], codes[-1]]
    ends = np.flatnonzero(np.diff(codes))
    runs = codes[np.r_[0, ends + 1]]
    default = int(np.bincount(runs).argmax())
    cells = np.argsort(runs, kind="stable")
    if switches.default_class:
        cells = cells[runs[cells] != default]
    count = len(ends)
    links = sparse.eye_array(count + 1, count, k=-1) - sparse.eye_array(count + 1, count)
    return Network(
        np.ones((count, 1)),
        -thresholds[ends],
        links.tocsr()[cells],
        runs[cells],
        default,
        classes=codebook.classes,
        feature_names=codebook.feature_names,
        dtype=codebook.dtype,
    )
