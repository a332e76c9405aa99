"""Clipping of convex polytopes, in up to three dimensions, by planes that rounding may have moved.

A polytope is a run of rows in a pool. A row holds a vertex (x, y, z, 1), the numbers of its
INCIDENT planes, and room for its HEIGHT over a plane. On a sphere the 1 is a 0, and there is one
dimension less.

A plane is a row (w, b, |w|, magnitude). Its last four numbers, times the magnitudes of a vertex,
bound the terms of its height there, and so the rounding. Each polytope lies within one orthant.
There that bound is linear, so a plane moved out by it is still a plane; and no sum of vertices
cancels, so a vertex near the origin is as precise as if no other were far away.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import ROUNDOFF64
from voronet.support.tiers import inlined

# Rounding moves a plane by no more than this share of its terms.
SLACK = 8 * ROUNDOFF64

INCIDENT, HEIGHT = 4, 7


class PolytopeStore(NamedTuple):
    planes: np.ndarray  # (planes, 8)
    pool: np.ndarray  # (room, 8), beginning with a simplex that fills each orthant
    orthants: int
    dimension: int
    compiled: bool  # whether the job is large enough to compile


@inlined
def height(store: PolytopeStore, vertex: int, plane: int) -> float:
    pool, planes = store.pool, store.planes
    total = planes[plane, 0] * pool[vertex, 0] + planes[plane, 1] * pool[vertex, 1]
    return total + (planes[plane, 2] * pool[vertex, 2] + planes[plane, 3] * pool[vertex, 3])


@inlined
def slack(store: PolytopeStore, vertex: int, plane: int) -> float:
    """The most that rounding adds to a `height`."""
    pool, planes = store.pool, store.planes
    total = planes[plane, 4] * abs(pool[vertex, 0]) + planes[plane, 5] * abs(pool[vertex, 1])
    total += planes[plane, 6] * abs(pool[vertex, 2]) + planes[plane, 7] * pool[vertex, 3]
    return SLACK * total + 5e-324


@inlined
def extent(store: PolytopeStore, start: int, end: int, plane: int) -> tuple[float, float]:
    """The least and greatest height of a polytope's vertices, in units of their slack."""
    low, high = np.inf, -np.inf
    for vertex in range(start, end):
        value = height(store, vertex, plane) / slack(store, vertex, plane)
        low, high = min(low, value), max(high, value)
    return low, high


def coincide(store: PolytopeStore, a: int, b: int) -> bool:
    """Whether two planes differ by less than rounding."""
    for axis in range(4):
        if abs(store.planes[a, axis] - store.planes[b, axis]) > SLACK * store.planes[a, 4 + axis]:
            return False
    return True


@inlined
def move(pool: np.ndarray, start: int, end: int, to: int) -> int:
    """Copy rows to an earlier or a separate place, and give their end there."""
    for row in range(end - start):
        for column in range(pool.shape[1]):
            pool[to + row, column] = pool[start + row, column]
    return to + end - start


def clip(
    store: PolytopeStore,
    start: int,
    end: int,
    dimension: int,
    plane: int,
    side: int,
    offset: float,
    top: int,
) -> tuple[int, int]:
    """Write at `top` the part of a polytope on `side` of `plane`, moved out by `offset` slacks.

    Returns where the new vertices begin, after the old ones that stay, and where they end.
    `plane` may be its number plus that of all planes: an alias, for cutting by it again.
    Rounding scatters a chain of edges that lies in the plane to both its sides, and such cuts
    would multiply the vertices. So the plane moves on, three slacks at most, to cut cleanly.
    """
    fresh = last = top
    for tries in range(7):
        fresh, last = cut(store, start, end, dimension, plane, side, offset + tries / 2, top)
        if is_clean(store.pool, fresh, last, dimension):
            break
    return fresh, last


def is_clean(pool: np.ndarray, start: int, end: int, dimension: int) -> bool:
    """Whether the new vertices of a cut leave no edge with more than two ends."""
    if dimension < 3 or end - start < 6:
        return dimension == 3 or end - start <= 2
    for vertex in range(start, end):
        for slot in range(INCIDENT, INCIDENT + 2):
            ends = 0
            wall = pool[vertex, slot]
            for other in range(start, end):
                if pool[other, INCIDENT] == wall or pool[other, INCIDENT + 1] == wall:
                    ends += 1
            if ends > 2:
                return False
    return True


def cut(
    store: PolytopeStore,
    start: int,
    end: int,
    dimension: int,
    plane: int,
    side: int,
    offset: float,
    top: int,
) -> tuple[int, int]:
    """One try of `clip`."""
    pool = store.pool
    alias = plane
    plane %= len(store.planes)
    if top + (end - start) * (dimension + 1) > len(pool):
        raise BufferError
    for vertex in range(start, end):
        value = side * height(store, vertex, plane) + offset * slack(store, vertex, plane)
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
            shared = INCIDENT
            for mine in range(INCIDENT, INCIDENT + dimension):
                for theirs in range(INCIDENT, INCIDENT + dimension):
                    if pool[inner, mine] == pool[outer, theirs]:
                        pool[top, shared] = pool[inner, mine]
                        shared += 1
            if shared == INCIDENT + dimension - 1:
                pool[top, shared] = alias
                drop = pool[inner, HEIGHT] - pool[outer, HEIGHT]
                near, far = -pool[outer, HEIGHT] / drop, pool[inner, HEIGHT] / drop
                for axis in range(4):
                    pool[top, axis] = near * pool[inner, axis] + far * pool[outer, axis]
                top += 1
    return fresh, top


def trim(
    store: PolytopeStore, start: int, end: int, dimension: int, plane: int, side: int, least: float
) -> int:
    """Clip in place if some vertex is over `least` slacks outside. The new end, or -1 if not."""
    for vertex in range(start, end):
        if side * height(store, vertex, plane) < -least * slack(store, vertex, plane):
            top = clip(store, start, end, dimension, plane, side, 1.0, end)[1]
            return move(store.pool, end, top, start)
    return -1


def orthant_simplices(width: int, radius: float, on_sphere: bool) -> np.ndarray:
    """The first rows of a pool. The walls of the simplices have negative numbers."""
    count = width if on_sphere else width + 1
    pool = np.zeros((2**width, count, 8))
    for orthant in range(2**width):
        for axis in range(width):
            pool[orthant, axis, axis] = -radius if orthant >> axis & 1 else radius
    pool[:, :, 3] = 0 if on_sphere else 1
    for vertex in range(count):
        pool[:, vertex, INCIDENT : INCIDENT + count - 1] = -1 - np.delete(np.arange(count), vertex)
    return pool.reshape(-1, 8)
