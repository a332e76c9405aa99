"""From the leaves of a partition to cells, joining neighbours whose union is convex.

Two cells on opposite sides of a plane become one with the other links of both. Whatever fires that
cell fires one of the two. The converse holds, even under rounding, if each lies clear inside the
links that only the other has.
"""

from typing import Any

import numpy as np

from voronet.builder.leaves import PLANE, SIDE
from voronet.builder.links import CELL, HIGH, NO_FACET
from voronet.builder.polytopes import Space


def link_cells(
    space: Space, nodes: np.ndarray, ends: np.ndarray, prune: bool, kernels: Any
) -> np.ndarray:
    """The rows of `links.link_leaves` for the cells that end at these nodes."""
    links, walls = np.empty((len(space.pool), 5), np.int32), np.empty(len(nodes), np.int64)
    return links[: kernels.link_leaves(space, nodes, ends, prune, walls, links)].copy()


def merge_cells(
    space: Space, links: np.ndarray, cell_class: np.ndarray, prune: bool, kernels: Any
) -> np.ndarray:
    """The `links` after merging. A merged cell keeps the number of one of its parts."""
    fresh = np.ones(len(cell_class), bool)
    while len(pairs := _facing(links, cell_class, fresh)):
        involved = np.zeros(len(cell_class), bool)
        involved[pairs[:, :2]] = True
        nodes, ends = _as_paths(links[involved[links[:, CELL]]], len(cell_class))
        into, between = np.arange(len(cell_class)), np.full(len(cell_class), -1)
        kernels.match_cells(space, nodes, ends, pairs, into, between, np.empty_like(nodes[:, 0]))
        fresh, merged = between >= 0, between[links[:, CELL]] >= 0
        parts = links[merged & (links[:, PLANE] != between[links[:, CELL]])]
        parts[:, CELL] = into[parts[:, CELL]]
        nodes, ends = _as_paths(np.unique(parts[:, :3], axis=0), len(cell_class))
        cells = np.unique(into[fresh])
        joined = link_cells(space, nodes, ends[cells], prune, kernels)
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
    nodes[1:, :3] = np.c_[np.arange(len(links)) * follows, links[:, PLANE], links[:, SIDE]]
    np.maximum.at(ends, links[:, CELL], np.arange(len(links)) + 1)
    return nodes, ends
