"""The facets between classes, as polytopes. Plain Python, which `compiled` also hands to numba."""

from typing import Any, NamedTuple

import numpy as np

from voronet.builder.polytopes import Space, clip, extent, height, move, slack, trim

# A piece of a facet is a row of these. It is ACTIVE while it reaches clear inside its region.
START, END, EDGE, ACTIVE = range(4)

# This many slacks beyond a plane is clear of it.
CLEAR = 64.0


class Graph(NamedTuple):
    """The Delaunay edges. Edge k has plane k."""

    sites: np.ndarray  # (sites, 3), about the centre
    edges: np.ndarray  # (edges, 2), the site on the plane's positive side first
    starts: np.ndarray  # (sites + 1,): where each site's run of `incident` begins
    incident: np.ndarray  # edge numbers
    delicate: np.ndarray  # (edges,): whether even CLEAR slacks would be too great an error


def cut_facets(
    space: Space, graph: Graph, boundary: np.ndarray, pieces: np.ndarray, top: int
) -> tuple[int, int]:
    """Fill in a piece for each `boundary` edge and orthant. Gives the count and the pool's top."""
    count, size = 0, space.dimension + 1
    front: Any = np.int64(1)  # for a literal, numba would compile `clip` once more
    for edge in boundary:
        site, other = graph.edges[edge, 0], graph.edges[edge, 1]
        starts = graph.starts
        if starts[other + 1] - starts[other] < starts[site + 1] - starts[site]:
            site = other
        for first in range(0, space.orthants * size, size):
            fresh, end = clip(space, first, first + size, size - 1, edge, front, 0.0, top)
            end = move(space.pool, fresh, end, top)
            for wall in graph.incident[starts[site] : starts[site + 1]]:
                if wall != edge and end > top:
                    side = 1 if graph.edges[wall, 0] == site else -1
                    cut = trim(space, top, end, size - 2, wall, side, 1.0)
                    end = end if cut < 0 else cut
            if end > top:
                if count == len(pieces):
                    raise BufferError
                pieces[count, START], pieces[count, END] = top, end
                pieces[count, EDGE], pieces[count, ACTIVE] = edge, 1
                count, top = count + 1, end
    return count, top


def nearest_site(space: Space, graph: Graph, vertex: int, site: int) -> int:
    """Walk from `site` to the one whose cell holds `vertex`."""
    at = graph.starts[site]
    for _ in range(len(graph.incident) * 4):
        if at == graph.starts[site + 1]:
            break
        edge = graph.incident[at]
        side = 1 if graph.edges[edge, 0] == site else -1
        at += 1
        if side * height(space, vertex, edge) < -slack(space, vertex, edge):
            site = graph.edges[edge, (1 + side) // 2]
            at = graph.starts[site]
    return site


def keep_convex(space: Space, walls: np.ndarray, starts: np.ndarray, convex: np.ndarray) -> None:
    """Clear `convex` for each region that has a piece outside the plane of another.

    A region's rows of `walls` begin at `starts`, and hold START, END, EDGE and its side.
    """
    for region in range(len(convex)):
        for wall in range(starts[region], starts[region + 1]):
            for piece in range(starts[region], starts[region + 1]):
                if not convex[region]:
                    break
                low, high = extent(space, walls[piece, START], walls[piece, END], walls[wall, EDGE])
                convex[region] = (low if walls[wall, 3] > 0 else -high) >= -CLEAR
