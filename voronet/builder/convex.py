"""The shallow construction: one cell for each class, where the classes are convex."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from voronet.builder.bisectors import MOST_CONDITION, Bisectors
from voronet.builder.wiring import Switches, Wiring, first_equals, from_cells
from voronet.search.queries import nearest
from voronet.tessellation.delaunay.edges import edges_if_cheap
from voronet.tessellation.lp import FacetTests
from voronet.tessellation.neighbours import LP_POINTS

MOST_CONVEX_CLASSES = 12
MOST_TESTS = 2_000
CONVEX_LP_STEPS = 1e9

# Up to this many points, LP tests find the edges. They pass over facets that only rounding made.
LP_BORDER_POINTS = 64

Edges = Callable[[], np.ndarray | None]


def wire_convex(
    bisectors: Bisectors,
    codes: np.ndarray,
    wiring: Wiring,
    switches: Switches,
    boundary: np.ndarray | None = None,
) -> Wiring:
    """A shallower wiring, only on the planes of `boundary` if that is given; or else `wiring`."""
    has_or_layer = len(np.unique(wiring.cell_class)) < len(wiring.cell_class)
    wanted = has_or_layer and switches.merge_cells and switches.default_class
    if not wanted or len(codes) > LP_POINTS or (shallow := _peel(bisectors, codes)) is None:
        return wiring
    if boundary is not None:
        firsts = first_equals(bisectors, np.r_[boundary, shallow.pairs])
        if firsts.max() >= len(boundary):
            return wiring
    return shallow


def _peel(bisectors: Bisectors, codes: np.ndarray) -> Wiring | None:
    """Take away one convex class after another, or give None if that leaves more than one.

    Each cell is its class's region among the classes still left, so that what rounding keeps out
    of one cell is answered by the nearest of the later classes.
    """
    left = np.unique(codes).tolist()
    tests = FacetTests(bisectors.points, CONVEX_LP_STEPS)
    cells, cell_class = [], []
    while 1 < len(left) <= MOST_CONVEX_CLASSES:
        rows = np.flatnonzero(np.isin(codes, left))
        edges = cache(partial(edges_if_cheap, bisectors.points[rows], codes[rows]))
        for code in sorted(left, key=lambda code: np.count_nonzero(codes == code)):
            pairs = _convex_cell(bisectors, tests, edges, rows, codes[rows] == code)
            if pairs is not None:
                break
        else:
            return None
        cells.append(pairs)
        cell_class.append(code)
        left.remove(code)
    return from_cells(cells, cell_class, left[0]) if len(left) == 1 else None


def _heights(
    bisectors: Bisectors, rows: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How far each of `rows` lies on the first point's side of each plane, and the unit normals."""
    planes, sides = bisectors.planes(pairs)
    planes *= (sides / np.linalg.norm(planes[:, :-1], axis=1))[:, None]
    normals, bias = planes[:, :-1], planes[:, -1]
    return (bisectors.points[rows] - bisectors.centre) @ normals.T + bias, normals


def _is_too_much(bisectors: Bisectors, pairs: np.ndarray) -> bool:
    """Whether there are too many planes and inner points to test each against each."""
    n_planes = len(np.unique(first_equals(bisectors, pairs)))
    return len(np.unique(pairs[:, 0])) * n_planes > MOST_TESTS


def _border(
    bisectors: Bisectors, tests: FacetTests, edges: Edges, rows: np.ndarray, inside: np.ndarray
) -> np.ndarray | None:
    """The pairs (inner, outer) of `rows` that share a facet, or None once it is not worth it."""
    if len(rows) > LP_BORDER_POINTS and (found := edges()) is not None:
        found = found[inside[found[:, 0]] != inside[found[:, 1]]]
        return rows[np.where(inside[found[:, :1]], found, found[:, ::-1])]
    pairs = np.zeros((0, 2), np.int64)
    for point in rows[inside]:
        found = tests.facets(point, rows[rows != point], ~inside[rows != point])
        fresh = np.c_[np.full(len(found), point), found]
        pairs = np.r_[pairs, fresh]
        heights, _ = _heights(bisectors, rows[inside], fresh)
        if (heights <= 0).any() or _is_too_much(bisectors, pairs):
            return None
    return pairs


def _convex_cell(
    bisectors: Bisectors, tests: FacetTests, edges: Edges, rows: np.ndarray, inside: np.ndarray
) -> np.ndarray | None:
    """The pairs that bound the cells of ``rows[inside]`` together, if their union is convex."""
    points = bisectors.points[rows]
    own, rest = rows[inside], rows[~inside]
    # An outer point's nearest inner one is on the near side of a facet only if nothing lies
    # between them, as is so for the closest pair. One such test rules out most classes.
    scaled = (points - bisectors.centre) / abs(points - bisectors.centre).max()
    gaps, rivals = nearest(scaled[~inside], scaled[inside])
    closest = np.c_[own[gaps.argmin()], rest[rivals[gaps.argmin()]]]
    if _heights(bisectors, own, closest)[0].min() <= 0:
        return None

    pairs = _border(bisectors, tests, edges, rows, inside)
    if pairs is None or not len(pairs) or bisectors.condition_numbers(pairs).max() > MOST_CONDITION:
        return None
    firsts, plane = np.unique(first_equals(bisectors, pairs), return_inverse=True)
    if len(firsts) == 1 or len(own) == 1:
        return pairs
    if _is_too_much(bisectors, pairs):
        return None
    border = np.unique(pairs[:, 0])
    heights, normals = _heights(bisectors, border, pairs[firsts])
    if heights.min() <= 0:
        return None
    # A cell stays behind a plane just when its point's mirror image would take nothing from it.
    for point, height in zip(border, heights, strict=True):
        foreign = np.setdiff1d(plane, plane[pairs[:, 0] == point])
        mirrors = -2 * height[foreign, None] * normals[foreign]
        steps = np.r_[bisectors.points[rows[rows != point]] - bisectors.points[point], mirrors]
        if tests.needed(steps, np.arange(len(steps)) >= len(rows) - 1).any():
            return None
    return pairs
