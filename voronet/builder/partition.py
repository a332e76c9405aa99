"""The construction for up to three dimensions: the cells are the leaves of a partition tree.

Whatever rounding does, a query takes some path through the tree, so no hole opens between cells.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from voronet import progress
from voronet.builder import facets, links, tree
from voronet.builder.facets import EDGE, Graph
from voronet.builder.frame import MOST_STRAIN, Frame
from voronet.builder.leaves import PLANE, SIDE, SITE
from voronet.builder.links import CELL
from voronet.builder.merging import link_cells, merge_cells
from voronet.builder.polytopes import Space, orthant_simplices
from voronet.builder.size import MOST_FACETS, too_big
from voronet.builder.switches import Switches
from voronet.builder.tree import NODES, STEPS, WAITING, Tree
from voronet.builder.wiring import Wiring, first_equals
from voronet.limits import MOST_CELLS, MOST_LINKS
from voronet.tessellation.diagram import connected_regions
from voronet.tessellation.linear import lengths
from voronet.tessellation.planes import bisectors

# By dimension: the most facets for which the interpreter is quicker than the compiler.
INTERPRETED_FACETS = {1: 2000, 2: 1000, 3: 250}

# Beyond this many times the sites' spread, all of them are as near as the promise asks.
HORIZON = 2.0**26

MOST_STEPS = 2**31


def wire_partition(
    frame: Frame, codes: np.ndarray, edges: np.ndarray, switches: Switches
) -> Wiring:
    """The wiring for sites of at least two classes, whose Delaunay `edges` are given."""
    n_facets = int(np.count_nonzero(codes[edges[:, 0]] != codes[edges[:, 1]]))
    if n_facets > MOST_FACETS[frame.sites.shape[1]]:
        raise too_big(f"up to {n_facets:,} planes for {len(codes):,} points")
    if n_facets <= INTERPRETED_FACETS[frame.sites.shape[1]]:
        kernels: Any = SimpleNamespace(**vars(facets) | vars(links) | vars(tree))
    else:
        from voronet.builder import compiled as kernels

    # The kernels raise BufferError when a table is full. Random labels fill about half of this.
    room = 32 * n_facets + 2**16
    while True:
        try:
            with np.errstate(over="ignore"):
                return _wire(frame, codes, edges, switches, kernels, min(room, MOST_LINKS))
        except BufferError:
            if room >= MOST_LINKS:
                raise too_big(f"{n_facets:,} planes that cut space into too many cells") from None
            room *= 4


def _table(frame: Frame, edges: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """`planes` in the layout of `polytopes`."""
    width = frame.sites.shape[1]
    table = np.zeros((len(edges), 8))
    table[:, :width], table[:, 3] = planes[:, :-1], planes[:, -1]
    table[:, 4 : 4 + width] = abs(planes[:, :-1]) @ frame.growth()
    table[:, 7] = frame.reach(edges, table[:, 4 : 4 + width])
    if frame.cosine:
        table[:, 4 : 4 + width] += 1
    return table


def _wire(
    frame: Frame, codes: np.ndarray, edges: np.ndarray, switches: Switches, kernels: Any, room: int
) -> Wiring:
    width = frame.sites.shape[1]
    planes, sides = frame.planes(edges)
    edges = np.where(sides[:, None] > 0, edges, edges[:, ::-1])
    boundary = np.flatnonzero(codes[edges[:, 0]] != codes[edges[:, 1]])
    gaps = lengths(frame.sites[edges[:, 0]] - frame.sites[edges[:, 1]])
    graph = Graph(
        np.c_[frame.sites - frame.centre, np.zeros((len(codes), 3 - width))],
        edges,
        np.r_[0, np.cumsum(np.bincount(edges.ravel(), minlength=len(codes)))],
        np.lexsort((np.repeat(gaps, 2), edges.ravel())) // 2,
        frame.strain(edges) > MOST_STRAIN / 2**10,
    )
    radius = 1 if frame.cosine else HORIZON * abs(frame.sites - frame.centre).max()
    simplices = orthant_simplices(width, radius, frame.cosine)
    pool = np.empty((room, 8))
    pool[: len(simplices)] = simplices
    space = Space(_table(frame, edges, planes), pool, 2**width, width - frame.cosine)

    exact = loose = space.planes
    if frame.cosine:
        # The edges are those of the rounded sites, whose own planes tilt the more, the closer
        # they are. Facets must overlap by that much to leave no gap.
        planes, sides = bisectors(frame.sites, edges, frame.centre)
        exact, loose = _table(frame, edges, planes * sides[:, None]), loose.copy()
        loose[:, 4:] /= gaps.clip(1e-20, 1)[:, None]
    pieces = np.empty((room // 4, 4), np.int64)
    count, top = kernels.cut_facets(
        space._replace(planes=loose), graph, boundary, pieces, len(simplices)
    )
    whole = pieces[:count].copy()

    nodes, waiting = np.zeros((2, min(room // 2, 2 * MOST_CELLS), 4), np.int64)
    nodes[0, SIDE], waiting[0] = 1, (0, 0, count, top)
    scratch, counts = np.empty(len(nodes) + len(pieces), np.int64), np.array([1, 1, 0])
    grown = Tree(nodes, pieces, waiting, scratch, counts, exact, float(gaps[boundary].min()))
    with progress.bar("Partitioning") as advance:
        while counts[WAITING]:
            if counts[STEPS] > MOST_STEPS:
                raise too_big(f"{len(boundary):,} planes that part space too unevenly")
            before = counts[NODES]
            kernels.grow(space, graph, grown, counts[STEPS] + 2**20)
            advance((counts[NODES] - before) // 2)
    nodes = nodes[: counts[NODES]]

    regions, mixed = connected_regions(edges, codes), np.zeros(len(nodes), bool)
    if switches.merge_cells:
        kernels.merge_siblings(nodes, codes, regions, mixed)
    ends = np.flatnonzero(nodes[:, SITE] >= 0)
    default = int(np.bincount(codes[nodes[ends, SITE]]).argmax())
    if switches.default_class:
        ends = ends[codes[nodes[ends, SITE]] != default]
    islands = np.zeros((0, 2), np.int64)
    if switches.merge_cells:
        islands = _islands(space, graph, whole, codes == default, regions, kernels)
        ends = ends[mixed[ends] | ~np.isin(regions[nodes[ends, SITE]], regions[islands[:, 0]])]

    if switches.merge_planes:
        nodes[1:, PLANE] = boundary[first_equals(frame, edges[boundary])][
            np.searchsorted(boundary, nodes[1:, PLANE])
        ]
    rows = link_cells(space, nodes, ends, switches.prune_links, kernels)
    sites = nodes[ends, SITE]
    if switches.merge_cells:
        rows = merge_cells(space, rows, codes[sites], switches.prune_links, kernels)
    left, cells = np.unique(rows[:, CELL], return_inverse=True)
    pairs = edges[rows[:, PLANE]]
    pairs = np.where(rows[:, SIDE, None] > 0, pairs, pairs[:, ::-1])
    _, firsts, island = np.unique(regions[islands[:, 0]], return_index=True, return_inverse=True)
    cell_class = codes[np.r_[sites[left], islands[firsts, 0]]]
    order = np.argsort(cell_class, kind="stable")
    cells = np.argsort(order)[np.r_[cells, len(left) + island]]
    return Wiring(cells, np.r_[pairs, islands], cell_class[order], default)


def _islands(
    space: Space,
    graph: Graph,
    pieces: np.ndarray,
    sea: np.ndarray,
    regions: np.ndarray,
    kernels: Any,
) -> np.ndarray:
    """The pairs that bound each convex region with only the default class, `sea`, around it.

    One cell serves for such a region, since a query that rounding keeps out of it is at its edge,
    where the default class is as near.
    """
    pairs = graph.edges[pieces[:, EDGE]]
    pairs, sides = np.r_[pairs, pairs[:, ::-1]], np.repeat([1, -1], len(pieces))
    walls, region = np.c_[np.tile(pieces[:, :3], (2, 1)), sides], regions[pairs[:, 0]]
    sizes = np.bincount(region, minlength=regions.max() + 1)
    convex = (sizes > 0) & (sizes <= 1024)
    convex[region[~sea[pairs[:, 1]]]] = False
    convex[region[graph.delicate[walls[:, EDGE]]]] = False
    order = np.argsort(region, kind="stable")
    kernels.keep_convex(space, walls[order], np.r_[0, np.cumsum(sizes)], convex)
    return pairs[convex[region]]
