"""Convex polytopes of up to three dimensions, cut by planes that rounding may have moved.

Plain Python, which `compiled` also hands to numba. A polytope is a run of rows in a pool. A row
holds a vertex (x, y, z, 1), the numbers of the planes that meet there, and room for its height
over a plane. For the cosine metric the 1 is a 0, and there is one dimension less.

A plane is a row (w, b, |w|, reach). Its last four numbers, times the magnitudes of a vertex, bound
the terms of its height there, and so the rounding. Each polytope lies within one orthant. There
that bound is linear, so a plane moved out by it is still a plane; and no sum of vertices cancels,
so a vertex near the origin is as precise as if no other were far away.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import ROUNDOFF64

# Rounding moves a plane by no more than this share of its terms.
SLACK = 8 * ROUNDOFF64

NAMES, HEIGHT = 4, 7


class Space(NamedTuple):
    planes: np.ndarray  # (planes, 8)
    pool: np.ndarray  # (room, 8), beginning with a simplex that fills each orthant
    orthants: int
    dimension: int


def height(space: Space, vertex: int, plane: int) -> float:
    pool, planes = space.pool, space.planes
    total = planes[plane, 0] * pool[vertex, 0] + planes[plane, 1] * pool[vertex, 1]
    return total + (planes[plane, 2] * pool[vertex, 2] + planes[plane, 3] * pool[vertex, 3])


def slack(space: Space, vertex: int, plane: int) -> float:
    """The most that rounding adds to a `height`."""
    pool, planes = space.pool, space.planes
    total = planes[plane, 4] * abs(pool[vertex, 0]) + planes[plane, 5] * abs(pool[vertex, 1])
    total += planes[plane, 6] * abs(pool[vertex, 2]) + planes[plane, 7] * pool[vertex, 3]
    return SLACK * total + 5e-324


def extent(space: Space, start: int, end: int, plane: int) -> tuple[float, float]:
    """The least and greatest height of a polytope's vertices, in units of their slack."""
    low, high = np.inf, -np.inf
    for vertex in range(start, end):
        value = height(space, vertex, plane) / slack(space, vertex, plane)
        low, high = min(low, value), max(high, value)
    return low, high


def move(pool: np.ndarray, start: int, end: int, to: int) -> int:
    """Copy rows to an earlier or a separate place, and give their end there."""
    for row in range(end - start):
        for column in range(pool.shape[1]):
            pool[to + row, column] = pool[start + row, column]
    return to + end - start


def clip(
    space: Space, start: int, end: int, dimension: int, plane: int, side: int, give: float, top: int
) -> tuple[int, int]:
    """Write at `top` the part of a polytope on `side` of `plane`, moved out by `give` slacks.

    Returns where the new vertices begin, after the old ones that stay, and where they end.
    `plane` may be its number plus that of all planes: a second name, for cutting by it again.
    Rounding scatters a chain of edges that lies in the plane to both its sides, and such cuts
    would multiply the vertices. So the plane moves on, three slacks at most, to cut cleanly.
    """
    fresh = last = top
    for tries in range(7):
        fresh, last = cut(space, start, end, dimension, plane, side, give + tries / 2, top)
        if is_clean(space.pool, fresh, last, dimension):
            break
    return fresh, last


def is_clean(pool: np.ndarray, start: int, end: int, dimension: int) -> bool:
    """Whether the new vertices of a cut leave no edge with more than two ends."""
    if dimension < 3 or end - start < 6:
        return dimension == 3 or end - start <= 2
    for vertex in range(start, end):
        for name in range(NAMES, NAMES + 2):
            ends, wall = 0, pool[vertex, name]
            for other in range(start, end):
                ends += pool[other, NAMES] == wall or pool[other, NAMES + 1] == wall
            if ends > 2:
                return False
    return True


def cut(
    space: Space, start: int, end: int, dimension: int, plane: int, side: int, give: float, top: int
) -> tuple[int, int]:
    """One try of `clip`."""
    pool, name, plane = space.pool, plane, plane % len(space.planes)
    if top + (end - start) * (dimension + 1) > len(pool):
        raise BufferError
    for vertex in range(start, end):
        value = side * height(space, vertex, plane) + give * slack(space, vertex, plane)
        pool[vertex, HEIGHT] = value
        if value >= 0:
            top = move(pool, vertex, vertex + 1, top)
    fresh = top
    for outer in range(start, end):
        if pool[outer, HEIGHT] >= 0:
            continue
        for inner in range(start, end):
            if pool[inner, HEIGHT] < 0:
                continue
            if top + 1 >= len(pool):
                raise BufferError
            # Two vertices are the ends of an edge if all but one of their planes are the same.
            shared = NAMES
            for mine in range(NAMES, NAMES + dimension):
                for theirs in range(NAMES, NAMES + dimension):
                    if pool[inner, mine] == pool[outer, theirs]:
                        pool[top, shared] = pool[inner, mine]
                        shared += 1
            if shared == NAMES + dimension - 1:
                pool[top, shared] = name
                drop = pool[inner, HEIGHT] - pool[outer, HEIGHT]
                near, far = -pool[outer, HEIGHT] / drop, pool[inner, HEIGHT] / drop
                for axis in range(4):
                    pool[top, axis] = near * pool[inner, axis] + far * pool[outer, axis]
                top += 1
    return fresh, top


def trim(
    space: Space, start: int, end: int, dimension: int, plane: int, side: int, least: float
) -> int:
    """Clip in place if some vertex is over `least` slacks outside. The new end, or -1 if not."""
    for vertex in range(start, end):
        if side * height(space, vertex, plane) < -least * slack(space, vertex, plane):
            top = clip(space, start, end, dimension, plane, side, 1.0, end)[1]
            return move(space.pool, end, top, start)
    return -1


def orthant_simplices(width: int, radius: float, cosine: bool) -> np.ndarray:
    """The first rows of a pool. The walls of the simplices have negative numbers."""
    count = width if cosine else width + 1
    pool = np.zeros((2**width, count, 8))
    for orthant in range(2**width):
        for axis in range(width):
            pool[orthant, axis, axis] = -radius if orthant >> axis & 1 else radius
    pool[:, :, 3] = not cosine
    for vertex in range(count):
        pool[:, vertex, NAMES : NAMES + count - 1] = -1 - np.delete(np.arange(count), vertex)
    return pool.reshape(-1, 8)
