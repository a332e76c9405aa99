"""The cells of a grown BSP tree: its leaves, or whole regions where those are convex."""

import numpy as np

from voronet.builder.bsp.facets import EDGE, DelaunayGraph, keep_convex
from voronet.builder.bsp.leaves import OWNER, PLANE, SIDE
from voronet.builder.bsp.links import CELL
from voronet.builder.bsp.merging import link_cells, merge_cells
from voronet.builder.bsp.polytopes import PolytopeStore
from voronet.builder.bsp.tree import merge_siblings
from voronet.builder.wiring import Switches, Wiring
from voronet.support.tiers import tiered
from voronet.tessellation.diagram import connected_regions


def wire_leaves(
    store: PolytopeStore,
    graph: DelaunayGraph,
    nodes: np.ndarray,
    facets: np.ndarray,
    codes: np.ndarray,
    switches: Switches,
) -> Wiring:
    """The wiring of the tree of `nodes`, which was grown from the pieces in `facets`."""
    regions = connected_regions(graph.edges, codes)
    mixed = np.zeros(len(nodes), bool)
    if switches.merge_cells:
        tiered(merge_siblings, store.compiled)(nodes, codes, regions, mixed)
    leaves = np.flatnonzero(nodes[:, OWNER] >= 0)
    default = int(np.bincount(codes[nodes[leaves, OWNER]]).argmax())
    if switches.default_class:
        leaves = leaves[codes[nodes[leaves, OWNER]] != default]
    walls = np.zeros((0, 3), np.int64)
    if switches.merge_cells:
        walls = _convex_region_walls(store, graph, facets, codes == default, regions)
        walls = walls[np.isin(regions[walls[:, 0]], regions[nodes[leaves, OWNER]])]
        covered = np.isin(regions[nodes[leaves, OWNER]], regions[walls[:, 0]])
        leaves = leaves[mixed[leaves] | ~covered]

    owners = nodes[leaves, OWNER]
    links = link_cells(store, nodes, leaves, switches.prune_links)
    if switches.merge_cells:
        links = merge_cells(store, links, codes[owners], switches.prune_links)
    left, cells = np.unique(links[:, CELL], return_inverse=True)
    pairs = graph.pairs[links[:, PLANE]]
    pairs = np.where(links[:, SIDE, None] > 0, pairs, pairs[:, ::-1])
    _, firsts, region = np.unique(regions[walls[:, 0]], return_index=True, return_inverse=True)
    cell_class = codes[np.r_[owners[left], walls[firsts, 0]]]
    order = np.argsort(cell_class, kind="stable")
    cells = np.argsort(order)[np.r_[cells, len(left) + region]]
    return Wiring(cells, np.r_[pairs, walls[:, 1:]], cell_class[order], default)


def _convex_region_walls(
    store: PolytopeStore,
    graph: DelaunayGraph,
    pieces: np.ndarray,
    is_default: np.ndarray,
    regions: np.ndarray,
) -> np.ndarray:
    """Rows (Voronoi cell, pair) that bound each convex region with the default class around it.

    One cell serves for such a region, since a query that rounding keeps out of it is at its edge,
    where the default class is as near.
    """
    edges, pairs = graph.edges[pieces[:, EDGE]], graph.pairs[pieces[:, EDGE]]
    inner, outer = np.r_[edges, edges[:, ::-1]].T
    walls = np.c_[np.tile(pieces[:, :3], (2, 1)), np.repeat([1, -1], len(pieces))]
    region = regions[inner]
    sizes = np.bincount(region, minlength=regions.max() + 1)
    convex = (sizes > 0) & (sizes <= 1024)
    convex[region[~is_default[outer]]] = False
    convex[region[graph.ill_conditioned[walls[:, EDGE]]]] = False
    order = np.argsort(region, kind="stable")
    tiered(keep_convex, store.compiled)(store, walls[order], np.r_[0, np.cumsum(sizes)], convex)
    return np.c_[inner, np.r_[pairs, pairs[:, ::-1]]][convex[region]]
