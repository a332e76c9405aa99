"""The Voronoi facets between classes, as polytopes."""

from typing import Any, NamedTuple

import numpy as np

from voronet.builder.bsp.polytopes import (
    PolytopeStore,
    clip,
    coincide,
    extent,
    height,
    move,
    slack,
    trim,
)

# A piece of a facet is a row of these. It is ACTIVE while it reaches clear inside its region.
START, END, EDGE, ACTIVE = range(4)

# This many slacks beyond a plane is clear of it.
CLEAR = 64.0


class DelaunayGraph(NamedTuple):
    """The dual of a Voronoi diagram of any order. Edge k has plane k."""

    points: np.ndarray  # (points, 3), about the centre
    edges: np.ndarray  # (edges, 2), the cell on the plane's positive side first
    pairs: np.ndarray  # (edges, 2), the points that the plane bisects, in the same order
    starts: np.ndarray  # (cells + 1,): where each cell's run of `incident` begins
    incident: np.ndarray  # edge numbers
    ill_conditioned: np.ndarray  # (edges,): whether even CLEAR slacks would be too great an error


def cut_facets(
    store: PolytopeStore, graph: DelaunayGraph, boundary: np.ndarray, pieces: np.ndarray
) -> tuple[int, int]:
    """Fill in a piece for each `boundary` edge and orthant. Gives the count and the pool's top."""
    count = 0
    size = store.dimension + 1
    top = store.orthants * size
    front: Any = np.int64(1)  # for a literal, numba would compile `clip` once more
    for edge in boundary:
        cell, other = graph.edges[edge, 0], graph.edges[edge, 1]
        starts = graph.starts
        if starts[other + 1] - starts[other] < starts[cell + 1] - starts[cell]:
            cell = other
        for first in range(0, store.orthants * size, size):
            fresh, end = clip(store, first, first + size, size - 1, edge, front, 0.0, top)
            end = move(store.pool, fresh, end, top)
            for wall in graph.incident[starts[cell] : starts[cell + 1]]:
                if wall != edge and end > top:
                    side = 1 if graph.edges[wall, 0] == cell else -1
                    cut = trim(store, top, end, size - 2, wall, side, 1.0)
                    end = end if cut < 0 else cut
            if end > top:
                if count == len(pieces):
                    raise BufferError
                pieces[count, START], pieces[count, END] = top, end
                pieces[count, EDGE], pieces[count, ACTIVE] = edge, 1
                count += 1
                top = end
    return count, top


def locate_cell(store: PolytopeStore, graph: DelaunayGraph, vertex: int, cell: int) -> int:
    """Walk from `cell` to the one that holds `vertex`."""
    at = graph.starts[cell]
    for _ in range(len(graph.incident) * 4):
        if at == graph.starts[cell + 1]:
            break
        edge = graph.incident[at]
        side = 1 if graph.edges[edge, 0] == cell else -1
        at += 1
        if side * height(store, vertex, edge) < -slack(store, vertex, edge):
            cell = graph.edges[edge, (1 + side) // 2]
            at = graph.starts[cell]
    return cell


def keep_convex(
    store: PolytopeStore, walls: np.ndarray, starts: np.ndarray, convex: np.ndarray
) -> None:
    """Clear `convex` for each region that has a piece outside the plane of another, or no width.

    A region's rows of `walls` begin at `starts`, and hold START, END, EDGE and its side.
    """
    for region in range(len(convex)):
        for wall in range(starts[region], starts[region + 1]):
            for piece in range(starts[region], starts[region + 1]):
                if not convex[region]:
                    break
                plane, side = walls[wall, EDGE], walls[wall, 3]
                low, high = extent(store, walls[piece, START], walls[piece, END], plane)
                is_flat = side != walls[piece, 3] and coincide(store, plane, walls[piece, EDGE])
                convex[region] = (low if side > 0 else -high) >= -CLEAR and not is_flat
