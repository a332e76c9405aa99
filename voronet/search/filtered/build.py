"""Builds the filter-and-refine scan: scalar quantisation of directions, in blocks."""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search import layout
from voronet.search.base_points import MIXED, BasePoints
from voronet.search.filtered.index import BOX_AXES, LANES, UNIT, FilteredScan
from voronet.support import arrays

_SLAB_VALUES = 1 << 21
_GROUPING_AXES = 48
_LONGEST_STAGE = 192  # a block's share of one stage must stay in the first-level cache


def stage_ends(axes: int, staged: bool) -> np.ndarray:
    """Stages double in length. Where early checks rule nothing out, they are all long."""
    ends = [(16 if axes <= 128 else 32) if staged else _LONGEST_STAGE]
    while ends[-1] < axes:
        ends.append(ends[-1] + min(ends[-1], _LONGEST_STAGE))
    return np.array([end for end in ends if end + 8 <= axes] + [axes + axes % 2])


def build_filtered_scan(
    base: BasePoints,
    *,
    basis: np.ndarray | None,
    by_class: bool,
    staged: bool = True,
) -> FilteredScan:
    """Quantise the points along `basis` (d, k), or along their own axes, in blocks."""
    points, codes, _, _ = base
    frame = layout.IndexFrame.fit(base)
    ends = stage_ends(points.shape[1] if basis is None else basis.shape[1], staged)

    def project(rows: np.ndarray, axes: int | None = None) -> np.ndarray:
        return rows[:, :axes] if basis is None else rows @ basis[:, :axes]

    slabs = arrays.chunks(len(points), points.shape[1], _SLAB_VALUES)
    parts = (project(frame.place(points[slab]), _GROUPING_AXES) for slab in slabs)
    leading = np.concatenate([part.astype(np.float32) for part in parts])
    members = layout.group(leading, codes, LANES, by_class)
    directions = np.empty((len(members), ends[-1] // 2, LANES, 2), dtype=np.int16)
    lengths = np.empty((len(members), 1 + len(ends), LANES), dtype=np.float32)
    for slab in arrays.chunks(len(members), LANES * points.shape[1], _SLAB_VALUES):
        rows = frame.place(points[members[slab].ravel()])
        length = arrays.lengths(rows)
        units = project(rows / np.where(length > 0, length, 1)[:, None])
        units = np.pad(units, [(0, 0), (0, units.shape[1] % 2)])
        residual = 1 - np.square(units).cumsum(axis=1)[:, ends - 1]
        # A length is rounded down and a residual norm up: either can only lower a bound.
        both = np.c_[length * (1 - 8 * ROUNDOFF32), np.sqrt(residual.clip(min=0) + 1e-11)]
        lengths[slab] = both.reshape(-1, LANES, 1 + len(ends)).transpose(0, 2, 1)
        whole = np.rint(units * UNIT).reshape(-1, LANES, ends[-1] // 2, 2)
        directions[slab] = whole.transpose(0, 2, 1, 3)

    corners = leading[:, :BOX_AXES][members]
    low, high = np.nextafter(corners.min(1), -np.inf), np.nextafter(corners.max(1), np.inf)
    panels = np.empty((0, 0, 0)) if basis is None else layout.in_panels(basis.T, 16, 0)
    return FilteredScan(
        frame.origin,
        frame.scale,
        panels.astype(np.float32),
        ends,
        directions,
        lengths,
        members,
        layout.in_panels(np.stack([low, high], axis=-1), LANES, np.inf),
        layout.in_panels(corners.mean(axis=1), LANES, np.inf),
        layout.in_panels(layout.shared_class(codes[members]).astype(np.int32), LANES, MIXED),
    )
