"""The wiring whose cells are the leaves of a BSP tree.

Whatever rounding does, a query takes some path through the tree, so no hole opens between cells.
"""

import numpy as np

from voronet import progress
from voronet.builder.bisectors import MOST_CONDITION, Bisectors
from voronet.builder.bsp.cells import wire_leaves
from voronet.builder.bsp.facets import DelaunayGraph, cut_facets
from voronet.builder.bsp.leaves import PLANE, SIDE
from voronet.builder.bsp.polytopes import PolytopeStore, orthant_simplices
from voronet.builder.bsp.tree import NODES, STEPS, WAITING, BspTree, grow
from voronet.builder.size import MOST_FACETS, too_big
from voronet.builder.wiring import Switches, Wiring, first_equals
from voronet.limits import MOST_CELLS, MOST_LINKS
from voronet.support.cancellation import checkpoint
from voronet.support.tiers import tiered
from voronet.tessellation.condensing import REMOTE
from voronet.tessellation.lp import safe_lengths
from voronet.tessellation.order_k import CellGraph
from voronet.tessellation.planes import bisector_planes

# By dimension: the most facets for which the interpreter is quicker than the compiler.
INTERPRETED_FACETS = {1: 2000, 2: 1000, 3: 250}

# Beyond this many times the points' spread, all of them are as near as the promise asks, and so
# are those that condensing dropped.
HORIZON = 2.0**23 * REMOTE

MOST_STEPS = 2**31


def wire_bsp(bisectors: Bisectors, cells: CellGraph, switches: Switches) -> Wiring:
    """The wiring for the `cells` of a Voronoi diagram, which have two classes at least."""
    n, width = bisectors.points.shape
    n_facets = len(cells.boundary)
    if n_facets > MOST_FACETS[width]:
        raise too_big(f"up to {n_facets:,} planes for {n:,} points")

    # The kernels raise BufferError when a table is full. Random labels fill about half of this.
    room = 32 * n_facets + 2**16
    while True:
        try:
            return _wire(bisectors, cells, switches, min(room, MOST_LINKS))
        except BufferError:
            if room >= MOST_LINKS:
                raise too_big(f"{n_facets:,} planes that cut space into too many cells") from None
            room *= 4


@np.errstate(over="ignore")
def _wire(bisectors: Bisectors, cells: CellGraph, switches: Switches, room: int) -> Wiring:
    """Cut the facets, grow the tree, and link its leaves, with `room` for as many vertices."""
    planes, sides = bisectors.planes(cells.pairs)
    edges = np.where(sides[:, None] > 0, cells.edges, cells.edges[:, ::-1])
    pairs = np.where(sides[:, None] > 0, cells.pairs, cells.pairs[:, ::-1])
    boundary = cells.boundary
    gaps = safe_lengths(bisectors.points[pairs[:, 0]] - bisectors.points[pairs[:, 1]])
    graph = _graph(bisectors, edges, pairs, gaps)
    store = _store(bisectors, _plane_table(bisectors, pairs, planes), len(boundary), room)

    exact = loose = store
    if bisectors.on_sphere:
        # The edges are those of the rounded points, whose own planes tilt the more, the closer
        # they are. Facets must overlap by that much to leave no gap.
        planes, sides = bisector_planes(bisectors.points, pairs, bisectors.centre)
        exact = store._replace(planes=_plane_table(bisectors, pairs, planes * sides[:, None]))
        loose = store._replace(planes=store.planes.copy())
        loose.planes[:, 4:] /= gaps.clip(1e-20, 1)[:, None]
    pieces = np.empty((room // 4, 4), np.int64)
    count, top = tiered(cut_facets, store.compiled)(loose, graph, boundary, pieces)
    facets = pieces[:count].copy()

    nodes, waiting = np.zeros((2, min(room // 2, 2 * MOST_CELLS), 4), np.int64)
    nodes[0, SIDE] = 1
    waiting[0] = 0, 0, count, top
    scratch = np.empty(len(nodes) + len(pieces), np.int64)
    counts = np.array([1, 1, 0])
    tree = BspTree(nodes, pieces, waiting, scratch, counts, exact, float(gaps[boundary].min()))
    stride = 2**20 if store.compiled else 2**9  # steps between checkpoints
    with progress.bar("Partitioning") as advance:
        while counts[WAITING]:
            if counts[STEPS] > MOST_STEPS:
                raise too_big(f"{len(boundary):,} planes that part space too unevenly")
            checkpoint()
            before = counts[NODES]
            tiered(grow, store.compiled)(store, graph, tree, counts[STEPS] + stride)
            advance((counts[NODES] - before) // 2)
    nodes = nodes[: counts[NODES]]

    if switches.merge_planes:
        firsts = boundary[first_equals(bisectors, pairs[boundary])]
        nodes[1:, PLANE] = firsts[np.searchsorted(boundary, nodes[1:, PLANE])]
    return wire_leaves(store, graph, nodes, facets, cells.codes, switches)


def _graph(
    bisectors: Bisectors, edges: np.ndarray, pairs: np.ndarray, gaps: np.ndarray
) -> DelaunayGraph:
    n, width = bisectors.points.shape
    return DelaunayGraph(
        points=np.c_[bisectors.points - bisectors.centre, np.zeros((n, 3 - width))],
        edges=edges,
        pairs=pairs,
        starts=np.r_[0, np.cumsum(np.bincount(edges.ravel()))],
        incident=np.lexsort((np.repeat(gaps, 2), edges.ravel())) // 2,
        ill_conditioned=bisectors.condition_numbers(pairs) > MOST_CONDITION / 2**10,
    )


def _store(bisectors: Bisectors, planes: np.ndarray, n_facets: int, room: int) -> PolytopeStore:
    width = bisectors.points.shape[1]
    dimension = width - 1 if bisectors.on_sphere else width
    radius = 1 if bisectors.on_sphere else HORIZON * abs(bisectors.points - bisectors.centre).max()
    simplices = orthant_simplices(width, radius, bisectors.on_sphere)
    pool = np.empty((room, 8))
    pool[: len(simplices)] = simplices
    return PolytopeStore(planes, pool, 2**width, dimension, n_facets > INTERPRETED_FACETS[width])


def _plane_table(bisectors: Bisectors, pairs: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """`planes` in the layout of `polytopes`."""
    width = bisectors.points.shape[1]
    table = np.zeros((len(pairs), 8))
    table[:, :width], table[:, 3] = planes[:, :-1], planes[:, -1]
    table[:, 4 : 4 + width] = abs(planes[:, :-1]) @ bisectors.fold_growth()
    table[:, 7] = bisectors.magnitudes(pairs, table[:, 4 : 4 + width])
    if bisectors.on_sphere:
        table[:, 4 : 4 + width] += 1
    return table
