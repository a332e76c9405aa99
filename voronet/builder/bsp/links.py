"""The planes that bound a cell."""

import numpy as np

from voronet.builder.bsp.facets import CLEAR
from voronet.builder.bsp.leaves import PARENT, PLANE, SIDE, is_sharp, list_vertices
from voronet.builder.bsp.polytopes import INCIDENT, PolytopeStore, extent, height, slack

# A link is a row (CELL, PLANE, SIDE, LOW, HIGH). The last two are the least and the greatest of the
# planes around its facet, and so are the same in two cells that share the whole facet.
CELL, LOW, HIGH = 0, 3, 4
NO_FACET = -2


def facet_signature(store: PolytopeStore, start: int, end: int, plane: int) -> tuple[int, int]:
    """LOW and HIGH for the facet that a polytope has on `plane`."""
    pool = store.pool
    low, high = len(store.planes), NO_FACET
    for vertex in range(start, end):
        for slot in range(INCIDENT, INCIDENT + store.dimension):
            if pool[vertex, slot] == plane:
                high = max(high, -1)
                for other in range(INCIDENT, INCIDENT + store.dimension):
                    if other != slot and pool[vertex, other] >= 0:
                        low = min(low, int(pool[vertex, other]))
                        high = max(high, int(pool[vertex, other]))
    return low, high


def stops_at_orthant(store: PolytopeStore, start: int, end: int, plane: int, side: int) -> bool:
    """Whether a plane has no facet only because it runs just inside the wall of an orthant."""
    for vertex in range(start, end):
        if side * height(store, vertex, plane) < -0.5 * slack(store, vertex, plane):
            for slot in range(INCIDENT, INCIDENT + store.dimension):
                if store.pool[vertex, slot] < 0:
                    return True
    return False


def link_leaves(
    store: PolytopeStore,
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
    top = store.orthants * (store.dimension + 1)
    count = 0
    for leaf in range(len(leaves)):
        end, size = list_vertices(store, nodes, leaves[leaf], top, walls)
        keep_all = not prune or is_sharp(store, nodes, walls[:size], top, end)
        if not prune:
            size = 0
            step = leaves[leaf]
            while step:
                walls[size] = step
                size += 1
                step = nodes[step, PARENT]
        for wall in walls[:size]:
            plane, side = nodes[wall, PLANE], nodes[wall, SIDE]
            low, high = facet_signature(store, top, end, plane)
            if keep_all or high != NO_FACET or stops_at_orthant(store, top, end, plane, side):
                if count == len(links):
                    raise BufferError
                link = links[count]
                count += 1
                link[CELL], link[PLANE], link[SIDE] = leaf, plane, side
                link[LOW], link[HIGH] = low, high
    return count


def lies_within(
    store: PolytopeStore, nodes: np.ndarray, node: int, other: int, but: int, walls: np.ndarray
) -> bool:
    """Whether each plane on the path of `other`, `but` one, is on that of `node` or clear of it."""
    top = store.orthants * (store.dimension + 1)
    end = list_vertices(store, nodes, node, top, walls)[0]
    while other:
        plane, side = nodes[other, PLANE], nodes[other, SIDE]
        step = node
        while step and (nodes[step, PLANE] != plane or nodes[step, SIDE] != side):
            step = nodes[step, PARENT]
        if not step and plane != but:
            low, high = extent(store, top, end, plane)
            if (low if side > 0 else -high) < CLEAR:
                return False
        other = nodes[other, PARENT]
    return end > top


def match_cells(
    store: PolytopeStore,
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
            and lies_within(store, nodes, ends[a], ends[b], plane, walls)
            and lies_within(store, nodes, ends[b], ends[a], plane, walls)
        ):
            into[b] = a
            between[a] = between[b] = plane
