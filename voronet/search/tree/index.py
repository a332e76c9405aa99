"""The bounding-volume hierarchy's arrays, and their check on loading."""

from typing import NamedTuple

import numpy as np

from voronet.search.base_points import MIXED
from voronet.search.fields import StoredFields, require
from voronet.search.layout import BOUND

LANES = 16  # children of a node, and points of a leaf


class Tree(NamedTuple):
    """A wide hierarchy of boxes, each of which knows if it holds one class alone.

    Leaves are numbered first, then the nodes; the root is last.
    """

    origin: np.ndarray  # (d,)
    basis: np.ndarray  # (d, d rounded up to 8): an orthonormal basis, times weights and scale
    scale: float
    boxes: np.ndarray  # (nodes, d, 2, LANES) float32: each child's low and high side
    leaves: np.ndarray  # (leaves, d, LANES) float32
    members: np.ndarray  # (leaves + nodes, LANES) int32: a leaf's points, a node's children
    classes: np.ndarray  # like members: their classes, or MIXED
    # (leaves, LANES) float32: a row seen within this square of a point has neighbours of its class
    # alone, for the number of them that the tree was built for.
    safe_squares: np.ndarray

    @staticmethod
    def load(fields: StoredFields, n: int, d: int, n_classes: int) -> "Tree":
        origin, scale = fields.frame(d)
        basis = fields.array("basis", "f8", d, d + -d % 8)
        leaves = fields.array("leaves", "f4", None, d, LANES, within=(-BOUND, BOUND))
        boxes = fields.array("boxes", "f4", None, d, 2, LANES)
        n_leaves = len(leaves)
        total = n_leaves + len(boxes)
        safe_squares = fields.array("safe_squares", "f4", n_leaves, LANES, within=(0, 5))
        members = fields.array("members", "i4", total, LANES, within=(0, max(n, total)))
        classes = fields.array("classes", "i4", total, LANES, within=(MIXED, n_classes))
        require(len(boxes) and members[:n_leaves].max() < n and classes[:n_leaves].min() >= 0)
        # Everything but the root is a child once, so a search opens no node twice.
        children = members[n_leaves:][~np.isposinf(boxes).all(axis=(1, 2))]
        require(np.array_equal(np.sort(children), np.arange(total - 1)))
        return Tree(origin, basis, scale, boxes, leaves, members, classes, safe_squares)
