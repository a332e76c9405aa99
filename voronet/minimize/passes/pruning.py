"""Removes links, cells and planes from a network whose rows are all right, and keeps them right."""

import numpy as np

from voronet.minimize.passes.refitting import refit_plane
from voronet.minimize.passes.specialising import by_link, by_plane, specialise
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import SIGNS, Costs

_SUBSTITUTES = 2  # planes that are asked to take over a link, or cells to take over a cell


def drop_cells(coverage: Coverage) -> None:
    """Drop the cells whose rows other cells hold too, the smallest first."""
    own = {cell: coverage.inside(cell)[0] for cell in coverage.cells()}
    for cell in sorted(own, key=lambda cell: len(own[cell])):
        if (coverage.own_cover[own[cell]] > 1).all():
            coverage.drop_cell(cell)


def drop_links(coverage: Coverage) -> None:
    """Drop the links that shut out no row by themselves, those to little-used planes first."""
    for cell in coverage.cells():
        while len(planes := coverage.planes(cell)):
            rows, groups = coverage.near(cell, beside=True)
            negatives = groups[coverage.row_priorities[rows] != coverage.priorities[cell]]
            idle = planes[np.bincount(negatives, minlength=1 + len(planes))[1:] == 0]
            if not len(idle):
                break
            coverage.link(cell, {idle[coverage.fan_out[idle].argmin()]: 0})


def merge_cells(coverage: Coverage, costs: Costs) -> None:
    """Put one cell in the place of two neighbours of a class, where that lowers the size."""
    for priority in np.unique(coverage.priorities[coverage.cells()]):
        own = {cell: coverage.inside(cell)[0] for cell in coverage.cells_of(priority)}
        middles = {
            cell: coverage.rows[rows].mean(axis=0) for cell, rows in own.items() if len(rows)
        }
        for cell in sorted(middles, key=lambda cell: len(own[cell])):
            if (middle := middles.pop(cell, None)) is None or not middles:
                continue
            gaps = np.square(np.array(list(middles.values())) - middle).sum(axis=1)
            for other in np.array(list(middles))[np.argsort(gaps, kind="stable")[:_SUBSTITUTES]]:
                if _merge(coverage, cell, other, costs):
                    break


def _merge(coverage: Coverage, cell: int, other: int, costs: Costs) -> bool:
    size = coverage.size(costs)
    priority = coverage.priorities[cell]
    former = [{k: coverage.links[c, k] for k in coverage.planes(c)} for c in (cell, other)]
    coverage.drop_cell(cell)
    coverage.drop_cell(other)
    if specialise(coverage, coverage.add_cell(priority, other), (by_link, by_plane)):
        if coverage.size(costs) < size:
            return True
        coverage.drop_cell(other)
    for place, links in zip((cell, other), former, strict=True):
        coverage.link(coverage.add_cell(priority, place), links)
    return False


def merge_planes(coverage: Coverage) -> None:
    """Drop the planes whose links other planes can take over, moved if need be."""
    for plane in np.argsort(coverage.fan_out, kind="stable"):
        for cell in coverage.users(plane):
            if not _substitute_link(coverage, cell, plane):
                break


def _substitute_link(coverage: Coverage, cell: int, plane: int) -> bool:
    place = 1 + np.count_nonzero(coverage.links[cell, :plane])
    rows, groups, values = coverage.critical_rows(cell)
    own = rows[(groups == 0) & (values > 0)]
    negatives = rows[(groups == place) & (values < 0)]
    if not len(negatives):
        coverage.link(cell, {plane: 0})
        return True
    lost = coverage.side_counts(own)[::-1]
    let_in = coverage.side_counts(negatives)
    links = coverage.links[cell, : len(coverage.bias)]
    misfit = lost / max(len(own), 1) + let_in / len(negatives)
    misfit[:, coverage.fan_out == 0] = misfit[:, plane] = np.inf
    misfit[0, links < 0] = misfit[1, links > 0] = np.inf
    least = np.flatnonzero(
        misfit <= np.partition(misfit, _SUBSTITUTES - 1, axis=None)[_SUBSTITUTES - 1]
    )
    for at in least[np.argsort(misfit.flat[least], kind="stable")[:_SUBSTITUTES]]:
        side, substitute = np.unravel_index(at, misfit.shape)
        sign = SIGNS[side]
        if misfit[side, substitute] == 0 or (
            misfit[side, substitute] < 1
            and refit_plane(coverage, int(substitute), {sign: own, -sign: negatives})
        ):
            # Moving the substitute may have left the cell as the only holder of more rows.
            former = {plane: int(links[plane]), int(substitute): int(links[substitute])}
            coverage.link(cell, {plane: 0, int(substitute): sign})
            if coverage.right().all():
                return True
            coverage.link(cell, former)
    return False


def prune(coverage: Coverage, costs: Costs) -> None:
    """The quick passes together."""
    drop_cells(coverage)
    drop_links(coverage)
    if costs.plane > costs.link:
        merge_planes(coverage)
        drop_links(coverage)
