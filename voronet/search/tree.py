"""Builds the tree, the index for data of few effective dimensions."""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.search import layout
from voronet.search.indexes import HAVEN_UNIT, TREE_LANES, Tree
from voronet.search.searcher import bind_index


def build_tree(sites: np.ndarray, codes: np.ndarray, *, rotate: bool, by_class: bool) -> Tree:
    """Group the sites into leaves, and those into nodes, up to a single root."""
    d = sites.shape[1]
    origin, scale = layout.frame(sites)
    basis = scale * (layout.principal_axes(sites, origin) if rotate else np.eye(d))
    points = ((sites - origin) @ basis).astype(np.float32)
    members = [layout.group(points, codes, TREE_LANES, by_class)]
    classes = [codes[members[0]]]
    leaves = points[members[0]].transpose(0, 2, 1)
    low, high = leaves.min(axis=2), leaves.max(axis=2)
    boxes: list[np.ndarray] = []
    first = 0
    while not boxes or len(low) > 1:
        shared = layout.shared_class(classes[-1])
        children = layout.group(low + high, shared, TREE_LANES, by_class)
        sides = np.stack([low[children], high[children]], axis=-1)
        sides[:, 1:][children[:, 1:] == children[:, :-1]] = np.inf
        boxes.append(sides.transpose(0, 2, 3, 1))
        members.append(children + first)
        classes.append(shared[children])
        first += len(low)
        low, high = low[children].min(axis=1), high[children].max(axis=1)
    return Tree(
        origin,
        np.pad(basis, [(0, 0), (0, -d % 8)]),
        scale,
        np.ascontiguousarray(np.concatenate(boxes)),
        np.ascontiguousarray(leaves),
        np.concatenate(members, dtype=np.int32),
        np.concatenate(classes, dtype=np.int32),
        np.zeros((len(leaves), TREE_LANES), np.float32),
    )


def with_havens(tree: Tree, sites: np.ndarray, codes: np.ndarray) -> Tree:
    """The tree, knowing that a row within half the way from a site to its nearest rival is safe.

    Seen distances are out by a share of themselves, and by a share of the points' lengths, as in
    `kernels.settle.reach`. That counts once for the rival and once for the row.
    """
    found = np.empty(len(sites), np.int64)
    bind_index(tree._replace(havens=tree.havens[:0]), sites, codes, sites.dtype)(sites, found)
    seen = np.sqrt(found * HAVEN_UNIT)
    share, lengths = 4 * (sites.shape[1] + 12) * ROUNDOFF32, layout.lengths(sites - tree.origin)
    radii = seen / 2 * (1 - share) - 16 * ROUNDOFF32 * lengths * tree.scale - 1e-14
    squares = np.square(radii.clip(min=0)).astype(np.float32)
    return tree._replace(havens=squares[tree.members[: len(tree.leaves)]])
