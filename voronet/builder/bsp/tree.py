"""Growing the BSP tree as an autopartition: along the planes of the facets between classes.

A region is split by the plane of a facet that crosses it, until none does. Regions are taken as
large as rounding may make them, so each also holds the facets that only touch it. Those matter
only in a sliver, where a touch can be a crossing.
"""

from typing import NamedTuple

import numpy as np

from voronet.builder.bsp.facets import ACTIVE, CLEAR, EDGE, END, START, DelaunayGraph, locate_cell
from voronet.builder.bsp.leaves import (
    EMPTY,
    OWNER,
    PARENT,
    PLANE,
    SIDE,
    SPLIT,
    distance,
    find_witness,
    is_near_interior,
    is_sharp,
    is_within,
    list_vertices,
)
from voronet.builder.bsp.polytopes import PolytopeStore, clip, coincide, extent, move

# A splitting plane is the best of this many candidates, judged on this many pieces.
CANDIDATES, SAMPLE = 12, 96

# Moving a query by this share of its distance from the points keeps within the promised factor.
HARMLESS = 2.0**-23

# What `BspTree.counts` holds.
NODES, WAITING, STEPS = range(3)


class BspTree(NamedTuple):
    nodes: np.ndarray
    pieces: np.ndarray  # those of the waiting nodes, one run after another
    waiting: np.ndarray  # a stack of (node, first piece, end of its pieces, top of the pool)
    scratch: np.ndarray  # as long as `pieces`, and longer than any path
    counts: np.ndarray
    exact: PolytopeStore  # with the planes between the points as they are, to find an owner
    near: float  # the scale of the finest detail


def choose_plane(store: PolytopeStore, tree: BspTree, first: int, last: int) -> int:
    """The plane of an active piece that cuts few others and parts them evenly, or -1."""
    pieces, active = tree.pieces, tree.scratch
    count = 0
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
            low, high = extent(store, pieces[piece, START], pieces[piece, END], plane)
            if low < -CLEAR and high > CLEAR:
                cut += 1
            elif low < -CLEAR:
                balance -= 1
            elif high > CLEAR:
                balance += 1
            else:
                used_up += 1
        cost = cut - used_up + abs(balance) * (0.25 if count > SAMPLE else 0.05)
        if cost < least:
            best, least = plane, cost
    return best


def is_negligible(
    store: PolytopeStore,
    graph: DelaunayGraph,
    tree: BspTree,
    node: int,
    piece: int,
    start: int,
    witness: int,
) -> bool:
    """Whether a piece can cut off only so little of a region that the classes there are tied.

    Where many points share a sphere, all their facets touch every region at its centre. The
    region's vertices lie from `start` up to the `witness`.
    """
    pool, pieces = store.pool, tree.pieces
    vertex = pieces[piece, START]
    radius = HARMLESS * distance(graph.points, graph.pairs[pieces[piece, EDGE], 0], pool, vertex)
    if pool[vertex, 3] == 0 or not is_within(pool, vertex, pieces[piece, END], vertex, radius):
        return False
    return is_within(pool, start, witness, vertex, radius) or is_near_interior(
        store, tree.nodes, node, witness, vertex, radius
    )


def label_leaf(
    store: PolytopeStore,
    graph: DelaunayGraph,
    tree: BspTree,
    node: int,
    first: int,
    last: int,
    top: int,
) -> int:
    """Give a region without active pieces its owner, or else a plane that must still split it."""
    nodes = tree.nodes
    end, count = list_vertices(store, nodes, node, top, tree.scratch)
    if end == top:
        nodes[node, OWNER] = EMPTY
        return -1
    walls = tree.scratch[:count]
    sharp = is_sharp(store, nodes, walls, top, end)
    find_witness(store, nodes, walls, top, end, tree.near)
    best, deepest = -1, 5.0
    for piece in range(first, last):
        plane = tree.pieces[piece, EDGE]
        may_cross = sharp or graph.ill_conditioned[plane]
        if may_cross and not is_negligible(store, graph, tree, node, piece, top, end):
            low, high = extent(store, top, end, plane)
            if min(-low, high) > deepest:
                best, deepest = plane, min(-low, high)
    if best < 0:
        x, y, z = store.pool[end, 0], store.pool[end, 1], store.pool[end, 2]
        if store.pool[end, 3] == 0:
            length = np.sqrt(x * x + y * y + z * z)
            for axis in range(4):
                store.pool[end, axis] = store.pool[end, axis] / length if axis < 3 else 1
        cell = graph.edges[nodes[node, PLANE], (1 - nodes[node, SIDE]) // 2]
        nodes[node, OWNER] = locate_cell(tree.exact, graph, end, cell)
    return best


def split(
    store: PolytopeStore, tree: BspTree, node: int, plane: int, first: int, last: int, top: int
) -> None:
    """Replace a node's pieces by those of its two children, and put these on the stack."""
    pieces, counts = tree.pieces, tree.counts
    room = 2 * last - first
    if room > len(pieces) or counts[NODES] + 2 > len(tree.nodes):
        raise BufferError
    # The plane may be a wall of a piece already, and two of one number would tangle its edges.
    alias = plane + len(store.planes)
    above, below = first, last
    for piece in range(first, last):
        start, end = pieces[piece, START], pieces[piece, END]
        edge, active = pieces[piece, EDGE], pieces[piece, ACTIVE]
        low, high = extent(store, start, end, plane)
        if low >= -CLEAR and high <= CLEAR and (edge == plane or coincide(store, plane, edge)):
            continue
        for side in range(-1, 2, 2):
            least, most = (low, high) if side > 0 else (-high, -low)
            if most >= -1:
                to = above if side > 0 else below
                pieces[to, START], pieces[to, END] = start, end
                if least < -2:
                    pieces[to, START] = top
                    top = clip(store, start, end, store.dimension - 1, alias, side, 1.5, top)[1]
                    pieces[to, END] = top
                pieces[to, EDGE] = edge
                pieces[to, ACTIVE] = active if most > CLEAR else 0
                if side > 0:
                    above += 1
                else:
                    below += 1
    below = move(pieces, last, below, above)
    tree.nodes[node, OWNER] = SPLIT
    for side in range(1, -2, -2):
        child = tree.nodes[counts[NODES]]
        entry = tree.waiting[counts[WAITING]]
        child[PARENT], child[PLANE], child[SIDE] = node, plane, side
        entry[0], entry[3] = counts[NODES], top
        entry[1], entry[2] = (first, above) if side > 0 else (above, below)
        counts[NODES] += 1
        counts[WAITING] += 1


def grow(store: PolytopeStore, graph: DelaunayGraph, tree: BspTree, until: int) -> None:
    """Split regions until none is waiting or the count of steps reaches `until`."""
    counts = tree.counts
    while counts[WAITING] and counts[STEPS] < until:
        counts[WAITING] -= 1
        entry = tree.waiting[counts[WAITING]]
        node, first, last, top = entry[0], entry[1], entry[2], entry[3]
        counts[STEPS] += last - first + 1
        plane = choose_plane(store, tree, first, last)
        if plane < 0:
            plane = label_leaf(store, graph, tree, node, first, last, top)
        if plane >= 0:
            split(store, tree, node, plane, first, last, top)


def merge_siblings(
    nodes: np.ndarray, codes: np.ndarray, regions: np.ndarray, mixed: np.ndarray
) -> None:
    """Make one leaf of two of the same class. `mixed` marks leaves that span several regions."""
    for node in range(len(nodes) - 2, 0, -2):
        a, b, parent = nodes[node, OWNER], nodes[node + 1, OWNER], nodes[node, PARENT]
        if a != SPLIT and b != SPLIT and (min(a, b) == EMPTY or codes[a] == codes[b]):
            apart = min(a, b) != EMPTY and regions[a] != regions[b]
            mixed[parent] = apart or mixed[node] or mixed[node + 1]
            nodes[parent, OWNER] = max(a, b)
            nodes[node, OWNER] = nodes[node + 1, OWNER] = EMPTY
