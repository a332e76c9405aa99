"""The filter-and-refine scan's arrays, and their check on loading."""

from typing import NamedTuple

import numpy as np

from voronet.search.base_points import MIXED
from voronet.search.fields import StoredFields, require
from voronet.search.layout import BOUND

LANES = 32  # points of a block, and blocks of a group
UNIT = 32000  # the int16 length of a unit vector
BOX_AXES = 16


class FilteredScan(NamedTuple):
    """Blocks of points as int16 unit vectors along principal axes, read a stage at a time."""

    origin: np.ndarray  # (d,)
    scale: float
    basis: np.ndarray  # (k / 16, d, 16) float32 panels of orthonormal columns; empty: the identity
    ends: np.ndarray  # (stages,) int64: the even number of axes read by the end of each stage
    directions: np.ndarray  # (blocks, ends[-1] / 2, LANES, 2) int16
    # (blocks, 1 + stages, LANES) float32: the norm, then the direction's residual norm by stage
    lengths: np.ndarray
    members: np.ndarray  # (blocks, LANES) int32
    boxes: np.ndarray  # (groups, axes, 2, LANES) float32: each block's low and high side
    centres: np.ndarray  # (groups, axes, LANES) float32
    classes: np.ndarray  # (groups, LANES) int32: each block's class, or MIXED

    @staticmethod
    def load(fields: StoredFields, n: int, d: int, n_classes: int) -> "FilteredScan":
        origin, scale = fields.frame(d)
        ends = fields.array("ends", "i8", None, within=(2, d + 2))
        require(len(ends) and (np.diff(ends) > 0).all() and not (ends % 2).any())
        basis = fields.array("basis", "f4", None, None, None, within=(-2, 2))
        require(basis.shape == (-(-ends[-1] // 16), d, 16) or (not len(basis) and ends[-1] >= d))
        members = fields.array("members", "i4", None, LANES, within=(0, n))
        blocks = len(members)
        directions = fields.array("directions", "i2", blocks, ends[-1] // 2, LANES, 2)
        lengths = fields.array("lengths", "f4", blocks, 1 + len(ends), LANES, within=(0, BOUND))
        groups = -(-blocks // LANES)
        boxes = fields.array("boxes", "f4", groups, None, 2, LANES)
        centres = fields.array("centres", "f4", groups, boxes.shape[1], LANES)
        classes = fields.array("classes", "i4", groups, LANES, within=(MIXED, n_classes))
        spare = slice((blocks - 1) % LANES + 1, None)
        require(0 < boxes.shape[1] <= BOX_AXES)
        require(np.isposinf(boxes[-1, ..., spare]).all())
        require(np.isposinf(centres[-1, :, spare]).all())
        return FilteredScan(
            origin, scale, basis, ends, directions, lengths, members, boxes, centres, classes
        )
