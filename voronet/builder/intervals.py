"""The network of one feature: a threshold between runs of a class, and a cell for each run."""

import numpy as np
from scipy import sparse

from voronet.builder.wiring import Switches
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.tessellation.planes import two_sum


def build_intervals(
    codebook: Codebook, rows: np.ndarray, codes: np.ndarray, switches: Switches
) -> Network:
    """The network of these `rows`, which is right for every float64 however close they are.

    An affine map only stretches a line, so the user's own values serve. Each threshold is the
    least float at or above a midpoint, and comparing with it rounds nothing.
    """
    order = np.argsort(codebook.points[rows, 0])
    values = codebook.points[rows[order], 0]
    codes = codes[order]
    ends = np.flatnonzero(np.diff(codes))
    sums, errors = two_sum(values[ends], values[ends + 1])
    middles = sums / 2
    short = (sums - 2 * middles) + errors > 0
    thresholds = np.where(short, np.nextafter(middles, np.inf), middles)

    runs = codes[np.r_[0, ends + 1]]
    default = int(np.bincount(runs).argmax())
    cells = np.argsort(runs, kind="stable")
    if switches.default_class:
        cells = cells[runs[cells] != default]
    count = len(ends)
    links = sparse.eye_array(count + 1, count, k=-1) - sparse.eye_array(count + 1, count)
    return Network(
        np.ones((count, 1)),
        -thresholds,
        links.tocsr()[cells],
        runs[cells],
        default,
        classes=codebook.classes,
        feature_names=codebook.feature_names,
        dtype=codebook.dtype,
    )
