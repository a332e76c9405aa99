"""The partition of space along the facets between classes (an autopartition).

Plain Python, which `compiled` also hands to numba. A region is split by the plane of a facet that
crosses it, until none does. Regions are taken as large as rounding may make them, so each also
holds the facets that only touch it. Those matter only in a sliver, where a touch can be a crossing.
"""

from typing import NamedTuple

import numpy as np

from voronet.builder.facets import ACTIVE, CLEAR, EDGE, END, START, Graph, nearest_site
from voronet.builder.leaves import (
    EMPTY,
    PARENT,
    PLANE,
    SIDE,
    SITE,
    SPLIT,
    distance,
    find_witness,
    is_near_core,
    is_sharp,
    is_within,
    outline,
)
from voronet.builder.polytopes import SLACK, Space, clip, extent, move

# A splitting plane is the best of this many candidates, judged on this many pieces.
CANDIDATES, SAMPLE = 12, 96

# Moving a query by this share of its distance from the sites keeps within the promised factor.
HARMLESS = 2.0**-23

# What `Tree.counts` holds.
NODES, WAITING, STEPS = range(3)


class Tree(NamedTuple):
    nodes: np.ndarray
    pieces: np.ndarray  # those of the waiting nodes, one run after another
    waiting: np.ndarray  # a stack of (node, first piece, end of its pieces, top of the pool)
    scratch: np.ndarray  # as long as `pieces`, and longer than any path
    counts: np.ndarray
    exact: np.ndarray  # the planes between the sites as they are, for finding the nearest
    near: float  # the scale of the finest detail


def coincide(space: Space, a: int, b: int) -> bool:
    """Whether two planes differ by less than rounding."""
    for axis in range(4):
        if abs(space.planes[a, axis] - space.planes[b, axis]) > SLACK * space.planes[a, 4 + axis]:
            return False
    return True


def choose_plane(space: Space, tree: Tree, first: int, last: int) -> int:
    """The plane of an active piece that cuts few others and parts them evenly, or -1."""
    pieces, active, count = tree.pieces, tree.scratch, 0
    for piece in range(first, last):
        if pieces[piece, ACTIVE]:
            active[count] = piece
            count += 1
    best, least = -1, np.inf
    tries, sample = min(count, CANDIDATES), min(count, SAMPLE)
    for candidate in range(tries):
        plane = pieces[active[(2 * candidate + 1) * count // (2 * tries)], EDGE]
        cut = balance = used_up = 0
        for at in range(sample):
            piece = active[at * count // sample]
            low, high = extent(space, pieces[piece, START], pieces[piece, END], plane)
            below, above = int(low < -CLEAR), int(high > CLEAR)
            cut, balance = cut + below * above, balance + above - below
            used_up += (1 - below) * (1 - above)
        cost = cut - used_up + abs(balance) * (0.25 if count > SAMPLE else 0.05)
        if cost < least:
            best, least = plane, cost
    return best


def is_speck(
    space: Space, graph: Graph, tree: Tree, node: int, piece: int, start: int, witness: int
) -> bool:
    """Whether a piece can cut off only so little of a region that the classes there are tied.

    Where many points share a sphere, all their facets touch every region at its centre. The
    region's vertices lie from `start` up to the `witness`.
    """
    pool, pieces, vertex = space.pool, tree.pieces, tree.pieces[piece, START]
    radius = HARMLESS * distance(graph.sites, graph.edges[pieces[piece, EDGE], 0], pool, vertex)
    if pool[vertex, 3] == 0 or not is_within(pool, vertex, pieces[piece, END], vertex, radius):
        return False
    return is_within(pool, start, witness, vertex, radius) or is_near_core(
        space, tree.nodes, node, witness, vertex, radius
    )


def settle(
    space: Space, graph: Graph, tree: Tree, node: int, first: int, last: int, top: int
) -> int:
    """Find the site of a region without active pieces, or else a plane that must still split it."""
    nodes = tree.nodes
    end, count = outline(space, nodes, node, top, tree.scratch)
    if end == top:
        nodes[node, SITE] = EMPTY
        return -1
    walls = tree.scratch[:count]
    sharp = is_sharp(space, nodes, walls, top, end)
    find_witness(space, nodes, walls, top, end, tree.near)
    best, deepest = -1, 5.0
    for piece in range(first, last):
        plane = tree.pieces[piece, EDGE]
        if (sharp or graph.delicate[plane]) and not is_speck(
            space, graph, tree, node, piece, top, end
        ):
            low, high = extent(space, top, end, plane)
            if min(-low, high) > deepest:
                best, deepest = plane, min(-low, high)
    if best < 0:
        x, y, z = space.pool[end, 0], space.pool[end, 1], space.pool[end, 2]
        if space.pool[end, 3] == 0:
            length = np.sqrt(x * x + y * y + z * z)
            for axis in range(4):
                space.pool[end, axis] = space.pool[end, axis] / length if axis < 3 else 1
        exact = Space(tree.exact, space.pool, space.orthants, space.dimension)
        site = graph.edges[nodes[node, PLANE], (1 - nodes[node, SIDE]) // 2]
        nodes[node, SITE] = nearest_site(exact, graph, end, site)
    return best


def split(space: Space, tree: Tree, node: int, plane: int, first: int, last: int, top: int) -> None:
    """Replace a node's pieces by those of its two children, and put these on the stack."""
    pieces, counts = tree.pieces, tree.counts
    room = 2 * last - first
    if room > len(pieces) or counts[NODES] + 2 > len(tree.nodes):
        raise BufferError
    # The plane may be a wall of a piece already, and two walls of one name would tangle its edges.
    above, below, name = first, last, plane + len(space.planes)
    for piece in range(first, last):
        start, end = pieces[piece, START], pieces[piece, END]
        edge, active = pieces[piece, EDGE], pieces[piece, ACTIVE]
        low, high = extent(space, start, end, plane)
        if low >= -CLEAR and high <= CLEAR and (edge == plane or coincide(space, plane, edge)):
            continue
        for side in range(-1, 2, 2):
            least, most = (low, high) if side > 0 else (-high, -low)
            if most >= -1:
                to = above if side > 0 else below
                pieces[to, START], pieces[to, END] = start, end
                if least < -2:
                    pieces[to, START] = top
                    top = clip(space, start, end, space.dimension - 1, name, side, 1.5, top)[1]
                    pieces[to, END] = top
                pieces[to, EDGE], pieces[to, ACTIVE] = edge, active if most > CLEAR else 0
                above, below = above + (side > 0), below + (side < 0)
    below = move(pieces, last, below, above)
    tree.nodes[node, SITE] = SPLIT
    for side in range(1, -2, -2):
        child, entry = tree.nodes[counts[NODES]], tree.waiting[counts[WAITING]]
        child[PARENT], child[PLANE], child[SIDE] = node, plane, side
        entry[0], entry[3] = counts[NODES], top
        entry[1], entry[2] = (first, above) if side > 0 else (above, below)
        counts[NODES] += 1
        counts[WAITING] += 1


def grow(space: Space, graph: Graph, tree: Tree, until: int) -> None:
    """Split regions until none is waiting or the count of steps reaches `until`."""
    counts = tree.counts
    while counts[WAITING] and counts[STEPS] < until:
        counts[WAITING] -= 1
        entry = tree.waiting[counts[WAITING]]
        node, first, last, top = entry[0], entry[1], entry[2], entry[3]
        counts[STEPS] += last - first + 1
        plane = choose_plane(space, tree, first, last)
        if plane < 0:
            plane = settle(space, graph, tree, node, first, last, top)
        if plane >= 0:
            split(space, tree, node, plane, first, last, top)


def merge_siblings(
    nodes: np.ndarray, codes: np.ndarray, regions: np.ndarray, mixed: np.ndarray
) -> None:
    """Make one leaf of two of the same class. `mixed` marks leaves that span several regions."""
    for node in range(len(nodes) - 2, 0, -2):
        a, b, parent = nodes[node, SITE], nodes[node + 1, SITE], nodes[node, PARENT]
        if a != SPLIT and b != SPLIT and (min(a, b) == EMPTY or codes[a] == codes[b]):
            apart = min(a, b) != EMPTY and regions[a] != regions[b]
            mixed[parent] = apart or mixed[node] or mixed[node + 1]
            nodes[parent, SITE] = max(a, b)
            nodes[node, SITE] = nodes[node + 1, SITE] = EMPTY
