"""Delaunay triangulations that are exactly right: Qhull's if it can be certified, else our own."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import Delaunay, KDTree, QhullError

from voronet import progress
from voronet.core.precision import power_of_two
from voronet.tessellation import insertion, predicates
from voronet.tessellation.insertion import FREE, GHOST, LAST, MET, STEPS, USED, Mesh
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
    if small and (found := _certified_qhull(points)):
        return found
    order = _insertion_order(points)
    order = order[~np.isin(order, span.basis)]
    grown = grow(span, order, np.ones(len(order), bool))
    if grown is None:
        return None
    used = grown.counts[USED]
    tied = np.zeros((used, rank + 1), bool)
    _kernels(span).find_ties(grown, tied)
    alive = grown.corners[:used, 0] != FREE
    ties = np.c_[np.nonzero(tied)[0], grown.across[:used][tied]]
    return Triangulation(grown.corners[:used][alive], (np.cumsum(alive) - 1)[ties])


def grow(
    span: Span, order: np.ndarray, stays: np.ndarray, met: list[np.ndarray] | None = None
) -> Mesh | None:
    """Run `insertion.insert` from the span's basis on, or give None if the mesh grows too big.

    A list `met` gets, for each point of `order`, the neighbours that it has on arrival.
    """
    mesh, done = _first_simplex(span), 0
    most = SIMPLICES_A_POINT[span.rank] * len(span.points) + SPARE_SIMPLICES
    pairs = np.empty((0 if met is None else 2 * len(span.points) + 2**16, 2), np.int64)
    with progress.bar("Triangulating", len(order)) as advance:
        while done < len(order):
            part = slice(done, done + 1024)
            count = _kernels(span).insert(mesh, order[part], stays[part], pairs, 30 * most)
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


def _kernels(span: Span) -> Any:
    if len(span.points) <= INTERPRETED_POINTS[span.rank]:
        return insertion
    from voronet.tessellation import compiled

    return compiled


def _scale(points: np.ndarray) -> float:
    return 1 / power_of_two(max(np.ptp(points, axis=0).max(), 1e-300))


def _insertion_order(points: np.ndarray) -> np.ndarray:
    """Random rounds of growing size, each in a k-d tree's order so that the walks are short."""
    order = KDTree(points, leafsize=4).indices.astype(np.int64)
    rounds = np.random.default_rng(0).geometric(0.75, len(points))
    return order[np.argsort(-rounds, kind="stable")]


def _first_simplex(span: Span) -> Mesh:
    width, room = span.rank + 1, 256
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
    rows, work = np.zeros(width + 1, np.int64), np.zeros((width + 2, 1 << width))
    scale, seen = _scale(span.points), np.zeros(len(span.points), np.int64)
    grain = predicates.grain(span.points) * scale
    tables = corners, across, marks, cavity, spare, seen
    return Mesh(span.points, scale, grain, *tables, counts, rows, work)


def _signs(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The exact sign of the test in each row of `rows`."""
    rank, scale = points.shape[1], _scale(points)
    signs = np.zeros(len(rows), np.int64)
    for start in range(0, len(rows), 4096):
        part, out = rows[start : start + 4096].T, signs[start : start + 4096]
        determinant, bound = predicates.evaluate(points[part], rank, scale)
        out[:] = np.sign(determinant)
        doubt = abs(determinant) <= predicates.expansion_error(bound, len(part) - 1, rank)
        out[doubt] = predicates.exact_signs(points, part[:, doubt], rank)
    return signs


def _certified_qhull(points: np.ndarray) -> Triangulation | None:
    """Qhull's triangulation, if exact tests prove it right.

    It is right if it uses every point, no simplex is flat, any two at a facet lie on its two
    sides and outside each other's spheres, and the hull is convex at each ridge and has one
    extreme point behind all its facets.
    """
    rank = points.shape[1]
    centred = (points - np.median(points, axis=0)) * _scale(points)
    try:
        # Qhull cannot be stopped, so a sample first shows whether the points lie along curves.
        sample = centred[::8]
        if len(sample) > 64 and Delaunay(sample).nsimplex > SIMPLICES_A_POINT[rank] * len(sample):
            return None
        found = Delaunay(centred)
    except QhullError:
        return None
    corners, across = found.simplices, found.neighbors
    if not np.array_equal(np.unique(corners), np.arange(len(points))):
        return None
    if not (turn := _signs(points, corners)).all():
        return None

    def beyond(simplex: np.ndarray, at: np.ndarray, point: np.ndarray) -> np.ndarray:
        rows = corners[simplex]
        rows[np.arange(len(rows)), at] = point
        return -turn[simplex] * _signs(points, rows)

    inner, at = np.nonzero(across > np.arange(len(corners))[:, None])
    outer = across[inner, at]
    point = corners[outer, (across[outer] == inner[:, None]).argmax(axis=1)]
    inside = turn[inner] * _signs(points, np.c_[corners[inner], point])
    if (inside > 0).any() or (beyond(inner, at, point) <= 0).any():
        return None
    ties = np.c_[inner, outer][inside == 0]

    owner, at = np.nonzero(across < 0)
    hull = np.sort(corners[owner][np.arange(rank + 1) != at[:, None]].reshape(-1, rank))
    ridges = np.concatenate([np.delete(hull, corner, axis=1) for corner in range(rank)])
    if (np.unique(ridges, axis=0, return_counts=True)[1] != 2).any():
        return None
    corner, facet = np.divmod(np.lexsort(ridges.T).reshape(-1, 2).T, len(hull))
    bend = beyond(owner[facet[0]], at[facet[0]], hull[facet[1], corner[1]])
    extreme = np.lexsort(points.T)[0]
    if (bend > 0).any() or (beyond(owner, at, np.full(len(hull), extreme)) > 0).any():
        return None
    ghosts = np.c_[hull, np.full(len(hull), GHOST)]
    return Triangulation(np.r_[corners, ghosts], np.r_[ties, facet.T[bend == 0] + len(corners)])
