"""Bowyer-Watson insertion into a Delaunay triangulation, with exact predicates.

Every simplex is positively oriented, and each facet of the hull carries one more, whose last
corner GHOST stands for a point beyond it.
"""

from typing import Any, NamedTuple

import numpy as np

from voronet.support.tiers import inlined
from voronet.tessellation.delaunay.predicates import estimate, exact_sign

GHOST = -1
FREE = -2

# Indices are widened as they are read, so that numba compiles each function for one type.
as_int64: Any = np.int64

# What `Mesh.counts` holds.
USED, SPARE, LAST, STAMP, STEPS, MET = range(6)


class Mesh(NamedTuple):
    points: np.ndarray
    scale: float  # a power of two that takes all differences below 1
    lattice_unit: float  # all differences, once scaled, are multiples of this
    corners: np.ndarray  # (room, rank + 1); FREE in the first column of unused rows
    across: np.ndarray  # (room, rank + 1): the simplex opposite each corner
    marks: np.ndarray  # (room,): the stamp if in the cavity, minus the stamp if found not to be
    cavity: np.ndarray  # (room,)
    spare: np.ndarray  # (room,): rows to use again
    seen: np.ndarray  # (points,): the stamp when last met
    counts: np.ndarray
    rows: np.ndarray  # room for one test
    work: np.ndarray


@inlined
def place(corners: np.ndarray, simplex: int, value: int) -> int:
    """Where `value` stands in a row, or -1."""
    for at in range(corners.shape[1]):
        if corners[simplex, at] == value:
            return at
    return -1


def predicate(mesh: Mesh, simplex: int, at: int, point: int) -> int:
    """The orientation with `point` for corner `at`; with `at` past the corners, the sphere test."""
    rank = mesh.corners.shape[1] - 1
    for corner in range(rank + 1):
        mesh.rows[corner] = mesh.corners[simplex, corner]
    mesh.rows[at] = point
    mesh.counts[STEPS] += 1
    m = max(at, rank)
    determinant, error = estimate(mesh.points, mesh.scale, rank, mesh.rows, m, mesh.work)
    if abs(determinant) > error:
        return 1 if determinant > 0 else -1
    # On a lattice, a determinant that is too small to be any other multiple of its unit is 0.
    if 4 * error < mesh.lattice_unit ** (2 * m - rank):
        return 0
    return exact_sign(mesh.points, mesh.rows, m, rank)


@inlined
def conflict(mesh: Mesh, simplex: int, point: int) -> int:
    """1 inside the sphere, 0 on it, -1 outside. A ghost's sphere is the space beyond its facet."""
    ghost = place(mesh.corners, simplex, GHOST)
    if ghost >= 0:
        side = predicate(mesh, simplex, ghost, point)
        if side:
            return side
        simplex = mesh.across[simplex, ghost]
    return predicate(mesh, simplex, mesh.corners.shape[1], point)


@inlined
def locate(mesh: Mesh, point: int) -> int:
    """Walk to the simplex that holds `point`. Varying the first facet tried rules out cycles."""
    width = mesh.corners.shape[1]
    simplex = mesh.counts[LAST]
    previous = -1
    ghost = place(mesh.corners, simplex, GHOST)
    if ghost >= 0:
        simplex = as_int64(mesh.across[simplex, ghost])
    while place(mesh.corners, simplex, GHOST) < 0:
        first = (mesh.counts[STEPS] % 65521 * 40503) >> 7
        for turn in range(width):
            at = (first + turn) % width
            if mesh.across[simplex, at] != previous and predicate(mesh, simplex, at, point) < 0:
                simplex, previous = as_int64(mesh.across[simplex, at]), simplex
                break
        else:
            break
    return simplex


@inlined
def find_cavity(mesh: Mesh, point: int) -> int:
    """List in `mesh.cavity` the simplices whose spheres hold `point`, and count them."""
    mesh.counts[STAMP] += 1
    stamp, marks, cavity = mesh.counts[STAMP], mesh.marks, mesh.cavity
    cavity[0] = mesh.counts[LAST] = locate(mesh, point)
    marks[cavity[0]] = stamp
    size, done = 1, 0
    while done < size:
        for at in range(mesh.corners.shape[1]):
            other = as_int64(mesh.across[cavity[done], at])
            if abs(marks[other]) != stamp:
                marks[other] = -stamp
                if conflict(mesh, other, point) > 0:
                    marks[other] = stamp
                    cavity[size] = other
                    size += 1
        done += 1
    return size


@inlined
def retriangulate(mesh: Mesh, point: int, size: int) -> None:
    """Replace the cavity by simplices from `point` to its walls."""
    corners, across, marks, counts = mesh.corners, mesh.across, mesh.marks, mesh.counts
    width = corners.shape[1]
    stamp = counts[STAMP]
    for old in mesh.cavity[:size]:
        for at in range(width):
            outer = across[old, at]
            if marks[outer] != stamp:
                if counts[SPARE]:
                    counts[SPARE] -= 1
                    new = mesh.spare[counts[SPARE]]
                else:
                    new = counts[USED]
                    counts[USED] += 1
                for corner in range(width):
                    corners[new, corner] = corners[old, corner]
                corners[new, at] = point
                across[new, at] = outer
                across[outer, place(across, outer, old)] = across[old, at] = new
                counts[LAST] = new
    for old in mesh.cavity[:size]:
        for at in range(width):
            new = across[old, at]
            if marks[new] != stamp:
                for side in range(width):
                    if side != at:
                        # Turn about the ridge without `at` and `side`, up to the next wall.
                        here, ahead = old, across[old, side]
                        behind = corners[old, at]
                        while marks[ahead] == stamp:
                            fresh = corners[ahead, place(across, ahead, here)]
                            here, ahead = ahead, across[ahead, place(corners, ahead, behind)]
                            behind = fresh
                        across[new, side] = ahead
    for old in mesh.cavity[:size]:
        corners[old, 0] = FREE
        mesh.spare[counts[SPARE]] = old
        counts[SPARE] += 1


def insert(mesh: Mesh, points: np.ndarray, stays: np.ndarray, met: np.ndarray, most: int) -> int:
    """Insert `points` in turn while room and `most` steps last, and count those done.

    Where `stays` is false, a point is only tried. If `met` has rows, it gets a row (i, neighbour)
    for each neighbour that ``points[i]`` has on arrival; ``mesh.counts[MET]`` counts them.
    """
    width, counts = mesh.corners.shape[1], mesh.counts
    counts[MET] = 0
    for i in range(len(points)):
        size = find_cavity(mesh, points[i])
        if counts[USED] + size * width > len(mesh.corners) or counts[STEPS] > most:
            return i
        if len(met):
            if counts[MET] + len(mesh.points) > len(met):
                return i
            for simplex in mesh.cavity[:size]:
                for at in range(width):
                    corner = mesh.corners[simplex, at]
                    if corner != GHOST and mesh.seen[corner] != counts[STAMP]:
                        mesh.seen[corner] = counts[STAMP]
                        met[counts[MET], 0], met[counts[MET], 1] = i, corner
                        counts[MET] += 1
        if stays[i]:
            retriangulate(mesh, points[i], size)
    return len(points)


def find_ties(mesh: Mesh, tied: np.ndarray) -> None:
    """Mark, on one side, the facets between simplices with one sphere or ghosts with one plane."""
    for simplex in range(len(tied)):
        if mesh.corners[simplex, 0] != FREE:
            ghost = place(mesh.corners, simplex, GHOST)
            for at in range(tied.shape[1]):
                other = mesh.across[simplex, at]
                if other > simplex and at != ghost:
                    point = as_int64(mesh.corners[other, place(mesh.across, other, simplex)])
                    if point != GHOST:
                        where = ghost if ghost >= 0 else tied.shape[1]
                        tied[simplex, at] = predicate(mesh, simplex, where, point) == 0
