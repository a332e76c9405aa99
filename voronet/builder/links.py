"""The planes that bound a cell. Plain Python, which `compiled` also hands to numba."""

import numpy as np

from voronet.builder.facets import CLEAR
from voronet.builder.leaves import PARENT, PLANE, SIDE, is_sharp, outline
from voronet.builder.polytopes import NAMES, Space, extent, height, slack

# A link is a row (CELL, PLANE, SIDE, LOW, HIGH). The last two are the least and the greatest of the
# planes around its facet, and so are the same in two cells that share the whole facet.
CELL, LOW, HIGH = 0, 3, 4
NO_FACET = -2


def rim(space: Space, start: int, end: int, plane: int) -> tuple[int, int]:
    """LOW and HIGH for the facet that a polytope has on `plane`."""
    pool, low, high = space.pool, len(space.planes), NO_FACET
    for vertex in range(start, end):
        for name in range(NAMES, NAMES + space.dimension):
            if pool[vertex, name] == plane:
                high = max(high, -1)
                for other in range(NAMES, NAMES + space.dimension):
                    if other != name and pool[vertex, other] >= 0:
                        low = min(low, int(pool[vertex, other]))
                        high = max(high, int(pool[vertex, other]))
    return low, high


def stops_at_orthant(space: Space, start: int, end: int, plane: int, side: int) -> bool:
    """Whether a plane has no facet only because it runs just inside the wall of an orthant."""
    for vertex in range(start, end):
        if side * height(space, vertex, plane) < -0.5 * slack(space, vertex, plane):
            for name in range(NAMES, NAMES + space.dimension):
                if space.pool[vertex, name] < 0:
                    return True
    return False


def link_leaves(
    space: Space,
    nodes: np.ndarray,
    leaves: np.ndarray,
    prune: bool,
    walls: np.ndarray,
    links: np.ndarray,
) -> int:
    """Fill in the `links` of `leaves`, and count them.

    With `prune`, only the planes that bound a leaf are linked. Dropping a link can only enlarge
    a cell, so the cells still cover all space.
    """
    top, count = space.orthants * (space.dimension + 1), 0
    for leaf in range(len(leaves)):
        end, size = outline(space, nodes, leaves[leaf], top, walls)
        keep_all = not prune or is_sharp(space, nodes, walls[:size], top, end)
        if not prune:
            size, step = 0, leaves[leaf]
            while step:
                walls[size], size, step = step, size + 1, nodes[step, PARENT]
        for wall in walls[:size]:
            plane, side = nodes[wall, PLANE], nodes[wall, SIDE]
            low, high = rim(space, top, end, plane)
            if keep_all or high != NO_FACET or stops_at_orthant(space, top, end, plane, side):
                if count == len(links):
                    raise BufferError
                link, count = links[count], count + 1
                link[CELL], link[PLANE], link[SIDE] = leaf, plane, side
                link[LOW], link[HIGH] = low, high
    return count


def lies_within(
    space: Space, nodes: np.ndarray, node: int, other: int, but: int, walls: np.ndarray
) -> bool:
    """Whether each plane on the path of `other`, `but` one, is on that of `node` or clear of it."""
    top = space.orthants * (space.dimension + 1)
    end = outline(space, nodes, node, top, walls)[0]
    while other:
        plane, side, step = nodes[other, PLANE], nodes[other, SIDE], node
        while step and (nodes[step, PLANE] != plane or nodes[step, SIDE] != side):
            step = nodes[step, PARENT]
        if not step and plane != but:
            low, high = extent(space, top, end, plane)
            if (low if side > 0 else -high) < CLEAR:
                return False
        other = nodes[other, PARENT]
    return end > top


def match_cells(
    space: Space,
    nodes: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
    into: np.ndarray,
    between: np.ndarray,
    walls: np.ndarray,
) -> None:
    """Join `pairs` (cell, cell, plane) whose union is convex, each cell once at the most."""
    for pair in range(len(pairs)):
        a, b, plane = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
        if (
            between[a] < 0
            and between[b] < 0
            and lies_within(space, nodes, ends[a], ends[b], plane, walls)
            and lies_within(space, nodes, ends[b], ends[a], plane, walls)
        ):
            into[b], between[a], between[b] = a, plane, plane
