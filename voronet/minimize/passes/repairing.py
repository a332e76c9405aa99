"""Sequential covering: adds links, planes and cells until every row is right."""

from collections.abc import Sequence

import numpy as np

from voronet.minimize.passes import specialising
from voronet.minimize.passes.refitting import refit_plane
from voronet.minimize.passes.specialising import TRIES, Refinement, specialise
from voronet.minimize.state.coverage import Coverage


def repair(coverage: Coverage, means: Sequence[Refinement] = specialising.ALL) -> None:
    """Make every row right, class by class. Rows that `means` cannot tell apart stay wrong."""
    for priority in range(len(coverage.order) - 1):
        for cell in coverage.cells_of(priority):
            specialise(coverage, cell, means)
        positives = np.flatnonzero(coverage.row_priorities == priority)
        for row in positives[coverage.own_cover[positives] == 0]:
            if not coverage.own_cover[row] and specialising.by_moving in means:
                _generalise(coverage, row)
        while (coverage.own_cover[positives] == 0).any():
            if not specialise(coverage, coverage.add_cell(priority), means):
                break


def _generalise(coverage: Coverage, row: int) -> None:
    """Take the row into a cell of its class by moving one plane, if that can be done."""
    cells = np.flatnonzero(coverage.priorities == coverage.row_priorities[row])
    sums = coverage.weights @ coverage.rows[row] + coverage.bias
    sides = np.where(sums >= 0, 1, -1)
    against = coverage.links[cells, : len(sums)] * sides < 0
    planes = np.unique(np.nonzero(against[against.sum(axis=1) == 1])[1])
    gaps = abs(sums[planes]) / coverage.lengths(planes)
    for plane in planes[np.argsort(gaps)[:TRIES]]:
        if refit_plane(coverage, plane, {-int(sides[plane]): np.array([row])}):
            return
