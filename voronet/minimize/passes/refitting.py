"""Max-margin refits of one plane at a time: the rows that depend on it keep their sides."""

import numpy as np

from voronet.minimize.state.coverage import Coverage
from voronet.support.max_margin import max_margin_plane

_NONE = np.zeros(0, np.int64)


def _constraints(coverage: Coverage, plane: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that must stay on the plane's +1 side, and those that must stay on its -1 side."""
    kept = {1: [_NONE], -1: [_NONE]}
    own = {1: [_NONE], -1: [_NONE]}
    for cell in coverage.users(plane):
        rows, groups = coverage.near(cell, beside=True)
        sign = int(coverage.links[cell, plane])
        mine = coverage.row_priorities[rows] == coverage.priorities[cell]
        own[sign].append(rows[mine & (groups == 0)])
        place = 1 + np.count_nonzero(coverage.links[cell, :plane])
        kept[-sign].append(rows[~mine & (groups == place)])
    for sign in (1, -1):
        rows = np.concatenate(own[sign])
        kept[sign].append(rows[np.bincount(rows)[rows] == coverage.own_cover[rows]])
    return np.concatenate(kept[1]), np.concatenate(kept[-1])


def refit_plane(coverage: Coverage, plane: int, wanted: dict[int, np.ndarray]) -> bool:
    """Move the plane so that the rows `wanted[sign]` are on that side too, if it can be done."""
    on, off = (
        coverage.rows[np.append(rows, wanted.get(sign, _NONE))]
        for sign, rows in zip((1, -1), _constraints(coverage, plane), strict=True)
    )
    found = max_margin_plane(on, off, coverage.weights[plane]) if len(on) and len(off) else None
    if found is not None:
        coverage.move_plane(plane, *found)
    return found is not None


def centre(coverage: Coverage) -> None:
    """Put each plane midway between the rows that it is the best placed to separate.

    A row of a cell's class counts for the cell that holds it deepest, and a row of a later class
    for the link that keeps it furthest out. The least margin can only grow.
    """
    depths = np.full(len(coverage.rows), -np.inf)
    homes = np.full(len(coverage.rows), -1)
    assigned = [{1: [_NONE], -1: [_NONE]} for _ in coverage.bias]
    cells = [cell for cell in coverage.cells() if coverage.links[cell].any()]
    for cell in cells:
        planes = coverage.planes(cell)
        signs = coverage.links[cell, planes]
        rows = coverage.near(cell, beside=True)[0]
        gaps = (coverage.rows[rows] @ coverage.weights[planes].T + coverage.bias[planes]) * signs
        gaps /= coverage.lengths(planes)
        link, depth = gaps.argmin(axis=1), gaps.min(axis=1)
        mine = coverage.row_priorities[rows] == coverage.priorities[cell]
        deeper = mine & (depth >= 0) & (depth > depths[rows])
        depths[rows[deeper]] = depth[deeper]
        homes[rows[deeper]] = cell
        for place, (plane, sign) in enumerate(zip(planes, signs, strict=True)):
            assigned[plane][-sign].append(rows[~mine & (depth < 0) & (link == place)])
    for cell in cells:
        rows = np.flatnonzero(homes == cell)
        for plane in coverage.planes(cell):
            assigned[plane][coverage.links[cell, plane]].append(rows)
    for plane, sides in enumerate(assigned):
        refit_plane(coverage, plane, {sign: np.concatenate(rows) for sign, rows in sides.items()})
