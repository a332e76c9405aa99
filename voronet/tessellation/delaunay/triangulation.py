"""The choice of a Delaunay triangulation: Qhull's if it can be certified, else by insertion."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from voronet import progress
from voronet.support.cancellation import checkpoint
from voronet.support.tiers import tiered
from voronet.tessellation.delaunay import insertion, predicates
from voronet.tessellation.delaunay.insertion import FREE, GHOST, LAST, MET, STEPS, USED, Mesh
from voronet.tessellation.delaunay.qhull import certified_qhull
from voronet.tessellation.span import Span

# By rank: the most points for Qhull, and for insertion without compiling it.
QHULL_POINTS = {2: 10_000, 3: 5_000, 4: 1_000, 5: 200}
INTERPRETED_POINTS = {1: 2000, 2: 1200, 3: 400, 4: 160, 5: 50}

# By rank: several times the simplices that a point has in ordinary data. Points along curves can
# have as many as there are points, and there the work stops.
SIMPLICES_A_POINT = {1: 4, 2: 4, 3: 24, 4: 120, 5: 600}
SPARE_SIMPLICES = 2**21


class Triangulation(NamedTuple):
    corners: np.ndarray  # (simplices, rank + 1), with a GHOST simplex on each facet of the hull
    ties: np.ndarray  # (pairs, 2): adjacent simplices that share a sphere, or ghosts a plane


def triangulate(span: Span) -> Triangulation | None:
    """The triangulation, or None if it grows far faster than the number of points."""
    points, rank = span.points, span.rank
    small = rank == points.shape[1] and len(points) <= QHULL_POINTS.get(rank, 0)
    if small and (found := certified_qhull(points, SIMPLICES_A_POINT[rank])):
        return Triangulation(*found)
    order = _insertion_order(points)
    order = order[~np.isin(order, span.basis)]
    grown = grow(span, order, np.ones(len(order), bool))
    if grown is None:
        return None
    used = grown.counts[USED]
    tied = np.zeros((used, rank + 1), bool)
    tiered(insertion.find_ties, _is_large(span))(grown, tied)
    alive = grown.corners[:used, 0] != FREE
    ties = np.c_[np.nonzero(tied)[0], grown.across[:used][tied]]
    return Triangulation(grown.corners[:used][alive], (np.cumsum(alive) - 1)[ties])


def grow(
    span: Span, order: np.ndarray, stays: np.ndarray, met: list[np.ndarray] | None = None
) -> Mesh | None:
    """Run `insertion.insert` from the span's basis on, or give None if the mesh grows too big.

    A list `met` gets, for each point of `order`, the neighbours that it has on arrival.
    """
    insert = tiered(insertion.insert, _is_large(span))
    mesh = _first_simplex(span)
    done = 0
    most = SIMPLICES_A_POINT[span.rank] * len(span.points) + SPARE_SIMPLICES
    pairs = np.empty((0 if met is None else 2 * len(span.points) + 2**16, 2), np.int64)
    with progress.bar("Triangulating", len(order)) as advance:
        while done < len(order):
            checkpoint()
            part = slice(done, done + (1024 if _is_large(span) else 16))
            count = insert(mesh, order[part], stays[part], pairs, 30 * most)
            if met is not None:
                arrivals, neighbours = pairs[: mesh.counts[MET]].T.copy()
                met += np.split(neighbours, np.searchsorted(arrivals, np.arange(count)))[1:]
            done += count
            advance(count)
            if mesh.counts[USED] > most or mesh.counts[STEPS] > 30 * most:
                return None
            if not count:
                rooms = ("corners", "across", "marks", "cavity", "spare")
                doubled: Any = {name: _doubled(getattr(mesh, name)) for name in rooms}
                mesh = mesh._replace(**doubled)
    return mesh


def _doubled(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array, np.zeros_like(array)])


def _is_large(span: Span) -> bool:
    return len(span.points) > INTERPRETED_POINTS[span.rank]


def _insertion_order(points: np.ndarray) -> np.ndarray:
    """Random rounds of growing size, each in a k-d tree's order so that the walks are short."""
    order = KDTree(points, leafsize=4).indices.astype(np.int64)
    rounds = np.random.default_rng(0).geometric(0.75, len(points))
    return order[np.argsort(-rounds, kind="stable")]


def _first_simplex(span: Span) -> Mesh:
    width = span.rank + 1
    room = 256
    first = span.basis.copy()
    if predicates.exact_sign(span.points, first, span.rank, span.rank) < 0:
        first[:2] = first[1::-1].copy()
    corners, across = np.zeros((2, room, width), np.int32)
    # Simplex i lacks point i, which makes it the one opposite that point in all the others.
    corners[: width + 1] = first
    across[: width + 1] = np.arange(width)
    for at in range(width):
        corners[at, at], across[at, at] = GHOST, width
    for table in (corners, across):
        table[:width, :2] = table[:width, 1::-1].copy()
    counts = np.zeros(6, np.int64)
    counts[USED], counts[LAST] = width + 1, width
    marks, cavity, spare = np.zeros((3, room), np.int64)
    rows = np.zeros(width + 1, np.int64)
    work = np.zeros((width + 2, 1 << width))
    scale = predicates.unit_scale(span.points)
    seen = np.zeros(len(span.points), np.int64)
    lattice_unit = predicates.lattice_unit(span.points) * scale
    tables = corners, across, marks, cavity, spare, seen
    return Mesh(span.points, scale, lattice_unit, *tables, counts, rows, work)
