"""The convex region of a node of the BSP tree: its vertices, and a point well inside it."""

import numpy as np

from voronet.builder.bsp.facets import CLEAR
from voronet.builder.bsp.polytopes import PolytopeStore, height, move, slack, trim
from voronet.support.tiers import inlined

# A node of the tree is a row of these: the region on SIDE of PLANE within PARENT's. In a leaf,
# OWNER is a Voronoi cell that it meets, or EMPTY.
PARENT, PLANE, SIDE, OWNER = range(4)
EMPTY, SPLIT = -1, -2

# Walls at less than this angle form a wedge whose tip rounding may move a long way.
SHARP = 2.0**-7


def list_vertices(
    store: PolytopeStore, nodes: np.ndarray, node: int, top: int, walls: np.ndarray
) -> tuple[int, int]:
    """Write at `top` the vertices of all that rounding may send to `node`, in every orthant.

    `walls` gets the nodes on the path whose planes cut anything off. Gives the end of the
    vertices and the number of walls.
    """
    count = 0
    size = store.dimension + 1
    for first in range(0, store.orthants * size, size):
        if top + size + 1 >= len(store.pool):
            raise BufferError
        end = move(store.pool, first, first + size, top)
        step = node
        while step and end > top:
            cut = trim(store, top, end, size - 1, nodes[step, PLANE], nodes[step, SIDE], 4.0)
            if cut >= 0:
                end = cut
                at = 0
                while at < count and walls[at] != step:
                    at += 1
                walls[at] = step
                count = max(count, at + 1)
            step = nodes[step, PARENT]
        top = end
    return top, count


def is_sharp(
    store: PolytopeStore, nodes: np.ndarray, walls: np.ndarray, start: int, end: int
) -> bool:
    """Whether the walls at some vertex leave no room between them, as in a sliver or a needle."""
    normals = store.pool[-8:]
    in_three_dimensions = store.dimension == 3 or store.pool[0, 3] == 0  # or on a sphere
    for vertex in range(start, end):
        count = 0
        for wall in walls:
            plane, side = nodes[wall, PLANE], nodes[wall, SIDE]
            if side * height(store, vertex, plane) < CLEAR * slack(store, vertex, plane):
                if count == len(normals):
                    return True
                x, y, z = store.planes[plane, 0], store.planes[plane, 1], store.planes[plane, 2]
                scale = side / np.sqrt(x * x + y * y + z * z)
                normals[count, 0], normals[count, 1] = x * scale, y * scale
                normals[count, 2] = z * scale
                count += 1
        for a in range(count):
            for b in range(a):
                ab = cosine(normals, a, b)
                if ab < SHARP**2 / 2 - 1:
                    return True
                for c in range(b if in_three_dimensions else 0):
                    ac, bc = cosine(normals, a, c), cosine(normals, b, c)
                    coplanar = 1 + 2 * ab * ac * bc - ab * ab - ac * ac - bc * bc < SHARP**2
                    in_no_half_plane = ab < ac * bc and ac < ab * bc and bc < ab * ac
                    if coplanar and in_no_half_plane and ab + ac + bc < -0.9:
                        return True
    return False


@inlined
def cosine(normals: np.ndarray, a: int, b: int) -> float:
    total = normals[a, 0] * normals[b, 0] + normals[a, 1] * normals[b, 1]
    return total + normals[a, 2] * normals[b, 2]


def distance(rows: np.ndarray, row: int, pool: np.ndarray, vertex: int) -> float:
    """The distance between two points, or up to 42 % less."""
    x, y = abs(rows[row, 0] - pool[vertex, 0]), abs(rows[row, 1] - pool[vertex, 1])
    return max(x, y, abs(rows[row, 2] - pool[vertex, 2]))


def is_within(pool: np.ndarray, start: int, end: int, vertex: int, radius: float) -> bool:
    while start < end and distance(pool, start, pool, vertex) <= radius:
        start += 1
    return start == end


def is_near_interior(
    store: PolytopeStore, nodes: np.ndarray, node: int, witness: int, vertex: int, radius: float
) -> bool:
    """Whether a step of `radius` from `vertex` towards `witness` ends clear inside a region."""
    share = 0.25 * radius / max(distance(store.pool, witness, store.pool, vertex), radius)
    while node:
        plane = nodes[node, PLANE]
        depth = nodes[node, SIDE] * height(store, witness, plane)
        if depth < 2 * CLEAR * (slack(store, vertex, plane) / share + slack(store, witness, plane)):
            return False
        node = nodes[node, PARENT]
    return True


def find_witness(
    store: PolytopeStore, nodes: np.ndarray, walls: np.ndarray, start: int, end: int, near: float
) -> None:
    """Write at `end` a point as far clear of the walls as is needed, or can be found.

    It is a mean of the vertices that discounts those further than `near` from the origin, since
    far away all points are about as near.
    """
    pool = store.pool
    best = -np.inf
    furthest = np.inf
    while best < CLEAR**2 and near < 16 * furthest:
        total = furthest = 0.0
        for axis in range(4):
            pool[end + 1, axis] = 0
        for vertex in range(start, end):
            length = abs(pool[vertex, 0]) + abs(pool[vertex, 1]) + abs(pool[vertex, 2])
            weight = near / (near + length)
            total += weight
            furthest = max(furthest, length)
            for axis in range(4):
                pool[end + 1, axis] += weight * pool[vertex, axis]
        for axis in range(4):
            pool[end + 1, axis] /= total
        depth = np.inf
        for wall in walls:
            plane, side = nodes[wall, PLANE], nodes[wall, SIDE]
            depth = min(depth, side * height(store, end + 1, plane) / slack(store, end + 1, plane))
        if depth > best:
            best = depth
            move(pool, end + 1, end + 2, end)
        near *= 16
