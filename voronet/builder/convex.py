"""The shallow construction: one cell for each class, where the classes are convex."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

from voronet.builder.frame import MOST_STRAIN, Frame
from voronet.builder.wiring import Wiring, first_equals, from_cells
from voronet.tessellation.delaunay import edges_if_cheap
from voronet.tessellation.linear import FacetTests

MOST_CLASSES = 12
MOST_TESTS = 2_000
LP_STEPS = 1e9

# Up to this many sites, LP tests find the edges. They pass over facets that only rounding made.
FEW_SITES = 64

Edges = Callable[[], np.ndarray | None]


def wire_convex(frame: Frame, codes: np.ndarray) -> Wiring | None:
    """Take away one convex class after another, or give None if that leaves more than one.

    Each cell is its class's region among the classes still left, so that what rounding keeps out
    of one cell is answered by the nearest of the later classes.
    """
    left, tests = np.unique(codes).tolist(), FacetTests(frame.sites, LP_STEPS)
    cells, cell_class = [], []
    while 1 < len(left) <= MOST_CLASSES:
        rows = np.flatnonzero(np.isin(codes, left))
        edges = cache(partial(edges_if_cheap, frame.sites[rows], codes[rows]))
        for code in sorted(left, key=lambda code: np.count_nonzero(codes == code)):
            if (pairs := _convex_cell(frame, tests, edges, rows, codes[rows] == code)) is not None:
                break
        else:
            return None
        cells.append(pairs)
        cell_class.append(code)
        left.remove(code)
    return from_cells(cells, cell_class, left[0]) if len(left) == 1 else None


def _heights(frame: Frame, rows: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each of `rows` lies on the first site's side of each plane, and the unit normals."""
    planes, sides = frame.planes(pairs)
    planes *= (sides / np.linalg.norm(planes[:, :-1], axis=1))[:, None]
    return (frame.sites[rows] - frame.centre) @ planes[:, :-1].T + planes[:, -1], planes[:, :-1]


def _is_long(frame: Frame, pairs: np.ndarray) -> bool:
    """Whether there are too many planes and inner sites to test each against each."""
    return len(np.unique(pairs[:, 0])) * len(np.unique(first_equals(frame, pairs))) > MOST_TESTS


def _border(
    frame: Frame, tests: FacetTests, edges: Edges, rows: np.ndarray, inside: np.ndarray
) -> np.ndarray | None:
    """The pairs (inner, outer) of `rows` that share a facet, or None once it is not worth it."""
    if len(rows) > FEW_SITES and (found := edges()) is not None:
        found = found[inside[found[:, 0]] != inside[found[:, 1]]]
        return rows[np.where(inside[found[:, :1]], found, found[:, ::-1])]
    pairs = np.zeros((0, 2), np.int64)
    for site in rows[inside]:
        found = tests.facets(site, rows[rows != site], ~inside[rows != site])
        fresh = np.c_[np.full(len(found), site), found]
        pairs = np.r_[pairs, fresh]
        if _is_long(frame, pairs) or (_heights(frame, rows[inside], fresh)[0] <= 0).any():
            return None
    return pairs


def _convex_cell(
    frame: Frame, tests: FacetTests, edges: Edges, rows: np.ndarray, inside: np.ndarray
) -> np.ndarray | None:
    """The pairs that bound the cells of ``rows[inside]`` together, if their union is convex."""
    sites, own, rest = frame.sites[rows], rows[inside], rows[~inside]
    # An outer site's nearest inner one is on the near side of a facet only if nothing lies
    # between them, as is so for the closest pair. One such test rules out most classes.
    scaled = (sites - frame.centre) / abs(sites - frame.centre).max()
    gaps, nearest = KDTree(scaled[~inside]).query(scaled[inside])
    closest = np.array([[own[gaps.argmin()], rest[nearest[gaps.argmin()]]]])
    if _heights(frame, own, closest)[0].min() <= 0:
        return None

    pairs = _border(frame, tests, edges, rows, inside)
    if pairs is None or not len(pairs) or frame.strain(pairs).max() > MOST_STRAIN:
        return None
    firsts, plane = np.unique(first_equals(frame, pairs), return_inverse=True)
    if len(firsts) == 1 or len(own) == 1:
        return pairs
    if _is_long(frame, pairs):
        return None
    border = np.unique(pairs[:, 0])
    heights, normals = _heights(frame, border, pairs[firsts])
    if heights.min() <= 0:
        return None
    # A cell stays behind a plane just when its site's mirror image would take nothing from it.
    for site, height in zip(border, heights, strict=True):
        foreign = np.setdiff1d(plane, plane[pairs[:, 0] == site])
        mirrors = -2 * height[foreign, None] * normals[foreign]
        steps = np.r_[frame.sites[rows[rows != site]] - frame.sites[site], mirrors]
        if tests.needed(steps, np.arange(len(steps)) >= len(rows) - 1).any():
            return None
    return pairs
