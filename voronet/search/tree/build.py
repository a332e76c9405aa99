"""Builds the bounding-volume hierarchy, from the leaves up."""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search import layout
from voronet.search.base_points import BasePoints, Neighbours, VoteQuery
from voronet.search.kernels.binding import bind_nearest
from voronet.search.tree import kernels
from voronet.search.tree.index import LANES, Tree


def build_tree(base: BasePoints, *, rotate: bool, by_class: bool) -> Tree:
    """Group the points into leaves, and those into nodes, up to a single root."""
    d = base.points.shape[1]
    frame = layout.IndexFrame.fit(base)
    axes = frame.principal_axes(base.points) if rotate else np.eye(d)
    points = (frame.place(base.points) @ axes).astype(np.float32)
    members = [layout.group(points, base.codes, LANES, by_class)]
    classes = [base.codes[members[0]]]
    leaves = points[members[0]].transpose(0, 2, 1)
    low, high = leaves.min(axis=2), leaves.max(axis=2)
    boxes: list[np.ndarray] = []
    first = 0
    while not boxes or len(low) > 1:
        shared = layout.shared_class(classes[-1])
        children = layout.group(low + high, shared, LANES, by_class)
        sides = np.stack([low[children], high[children]], axis=-1)
        sides[:, 1:][children[:, 1:] == children[:, :-1]] = np.inf
        boxes.append(sides.transpose(0, 2, 3, 1))
        members.append(children + first)
        classes.append(shared[children])
        first += len(low)
        low, high = low[children].min(axis=1), high[children].max(axis=1)
    return Tree(
        frame.origin,
        np.pad(axes * frame.scale * base.weights[:, None], [(0, 0), (0, -d % 8)]),
        frame.scale,
        np.ascontiguousarray(np.concatenate(boxes)),
        np.ascontiguousarray(leaves),
        np.concatenate(members, dtype=np.int32),
        np.concatenate(classes, dtype=np.int32),
        np.zeros((len(leaves), LANES), np.float32),
    )


def with_safe_radii(tree: Tree, base: BasePoints, k: int = 1) -> Tree:
    """The tree, knowing the rows near each point whose `k` nearest all have its class.

    Those are within half the way from the point's k-th neighbour, itself the first, to its nearest
    rival. Seen distances are out by a share of themselves, and by a share of the points' lengths,
    as in `kernels.refine.reach`.
    """
    d = base.points.shape[1]
    distances = np.nan_to_num(_distances(tree, base, 1, base.codes), nan=0)
    if k > 1:
        distances -= np.nan_to_num(_distances(tree, base, k, None), nan=np.inf) * (1 + 1e-9)
    lengths = layout.IndexFrame(tree.origin, base.weights, tree.scale).lengths(base.points)
    radii = distances / 2 * (1 - 4 * (d + 12) * ROUNDOFF32) - 16 * ROUNDOFF32 * lengths - 1e-14
    squares = np.square(radii.clip(0, 1)).astype(np.float32)
    return tree._replace(safe_squares=squares[tree.members[: len(tree.leaves)]])


def _distances(tree: Tree, base: BasePoints, k: int, excluded: np.ndarray | None) -> np.ndarray:
    """From each point to its k-th neighbour, in the tree's frame; NaN if none was found."""
    n = len(base.points)
    found = Neighbours.empty(n, k)
    fixed = tree, BasePoints.of(*base), VoteQuery(k, k + 1, 0, np.inf, 0)
    dtype = base.points.dtype
    search = bind_nearest(kernels.nearest, fixed, dtype, found=True, excluded=excluded is not None)
    search(None, found, excluded, base.points, np.empty(n, np.int64))
    return np.where(found.indices[:, -1] < 0, np.nan, np.sqrt(found.squares[:, -1]) * tree.scale)
