"""From the leaves of the BSP tree to cells, joining neighbours whose union is convex.

Two cells on opposite sides of a plane become one with the other links of both. Whatever fires that
cell fires one of the two. The converse holds, even under rounding, if each lies clear inside the
links that only the other has.
"""

import numpy as np

from voronet.builder.bsp.leaves import PLANE, SIDE
from voronet.builder.bsp.links import CELL, HIGH, NO_FACET, link_leaves, match_cells
from voronet.builder.bsp.polytopes import PolytopeStore
from voronet.support.cancellation import checkpoint
from voronet.support.tiers import tiered


def link_cells(
    store: PolytopeStore, nodes: np.ndarray, ends: np.ndarray, prune: bool
) -> np.ndarray:
    """The rows of `links.link_leaves` for the cells that end at these nodes."""
    links = np.empty((len(store.pool), 5), np.int32)
    walls = np.empty(len(nodes), np.int64)
    count = tiered(link_leaves, store.compiled)(store, nodes, ends, prune, walls, links)
    return links[:count].copy()


def merge_cells(
    store: PolytopeStore, links: np.ndarray, cell_class: np.ndarray, prune: bool
) -> np.ndarray:
    """The `links` after merging. A merged cell keeps the number of one of its parts."""
    fresh = np.ones(len(cell_class), bool)
    while len(pairs := _facing(links, cell_class, fresh)):
        checkpoint()
        involved = np.zeros(len(cell_class), bool)
        involved[pairs[:, :2]] = True
        nodes, ends = _as_paths(links[involved[links[:, CELL]]], len(cell_class))
        into, between = np.arange(len(cell_class)), np.full(len(cell_class), -1)
        walls = np.empty(len(nodes), np.int64)
        tiered(match_cells, store.compiled)(store, nodes, ends, pairs, into, between, walls)
        fresh = between >= 0
        merged = between[links[:, CELL]] >= 0
        parts = links[merged & (links[:, PLANE] != between[links[:, CELL]])]
        parts[:, CELL] = into[parts[:, CELL]]
        nodes, ends = _as_paths(np.unique(parts[:, :3], axis=0), len(cell_class))
        cells = np.unique(into[fresh])
        joined = link_cells(store, nodes, ends[cells], prune)
        joined[:, CELL] = cells[joined[:, CELL]]
        links = np.r_[links[~merged], joined]
    return links


def _facing(links: np.ndarray, cell_class: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """Rows (cell, cell, plane) where two of a class, one of them `fresh`, may share a facet."""
    on_fresh = np.zeros(links[:, PLANE].max(initial=0) + 1, bool)
    on_fresh[links[fresh[links[:, CELL]], PLANE]] = True
    links = links[on_fresh[links[:, PLANE]] & (links[:, HIGH] != NO_FACET)]
    keys = np.c_[cell_class[links[:, CELL]], np.delete(links, [CELL, SIDE], axis=1)]
    order = np.lexsort(keys.T)
    first, second = links[order[:-1]], links[order[1:]]
    facing = ~np.diff(keys[order], axis=0).any(axis=1) & (first[:, SIDE] != second[:, SIDE])
    facing &= fresh[first[:, CELL]] | fresh[second[:, CELL]]
    return np.c_[first[facing, CELL], second[facing, CELL], first[facing, PLANE]].astype(np.int64)


def _as_paths(links: np.ndarray, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes that chain each cell's links, which stand together, and each cell's last node."""
    nodes, ends = np.zeros((len(links) + 1, 4), np.int64), np.zeros(n_cells, np.int64)
    follows = np.diff(links[:, CELL], prepend=-1) == 0
    parents = np.where(follows, np.arange(len(links)), 0)
    nodes[1:, :3] = np.c_[parents, links[:, PLANE], links[:, SIDE]]
    np.maximum.at(ends, links[:, CELL], np.arange(len(links)) + 1)
    return nodes, ends
