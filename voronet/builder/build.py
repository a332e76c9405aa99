"""The network of a codebook (Murphy 1990; Bose and Garga 1993): choose a construction, assemble."""

from dataclasses import replace
from typing import Any

import numpy as np

from voronet.builder import priority
from voronet.builder.bisectors import Bisectors, IllConditionedError, choose_origin
from voronet.builder.bsp.partition import wire_bsp
from voronet.builder.convex import wire_convex
from voronet.builder.intervals import build_intervals, is_a_line, thresholds_between
from voronet.builder.size import BSP_DIMENSIONS, too_big, why_no_network
from voronet.builder.votes import build_vote
from voronet.builder.wiring import Switches, Wiring, assemble, constant_network
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import distinct_points
from voronet.support.arrays import row_keys
from voronet.tessellation.condensing import remote
from voronet.tessellation.delaunay.edges import edges_if_cheap
from voronet.tessellation.order_k import CellGraph


def build_network(
    codebook: Any,
    y: Any = None,
    *,
    merge_planes: bool = True,
    prune_links: bool = True,
    merge_cells: bool = True,
    default_class: bool = True,
) -> Network:
    """The threshold network that gives the codebook's label everywhere in space.

    Each switch turns on a pass that makes the network smaller and keeps the whole boundary.

    Parameters
    ----------
    codebook : Codebook, Model, or array or data frame of shape (n, features)
    y : array of shape (n,), optional
        The labels, if `codebook` is a table.
    merge_planes : bool
        Pairs of points with the same plane between them share one unit.
    prune_links : bool
        A cell is linked only to the planes that bound it.
    merge_cells : bool
        Cells of a class become one where their union is convex. Above three dimensions, only
        whole classes do.
    default_class : bool
        One class has no cells, and answers when no cell fires.

    Raises
    ------
    ValueError
        If the network would be too big, float64 could not place its planes, or the codebook
        has none: see `has_exact_network`.

    Examples
    --------
    >>> build_network([[0, 0], [0, 1], [2, 0], [2, 1]], list("aabb"))
    <Network: 1 planes, 1 cells, 1 links, depth 0>
    """
    source = getattr(codebook, "codebook", codebook)
    if source is None:
        raise ValueError("codebook holds no base points; a model made from a Network has none")
    if isinstance(source, Codebook) != (y is None):
        raise ValueError("pass either a Codebook or Model alone, or a table with its labels y")
    book = source if y is None else Codebook(source, y)
    if reason := why_no_network(book):
        raise ValueError(
            f"no exact threshold network is built for this model: {reason}. "
            "Model.minimize fits one to it"
        )
    switches = Switches(merge_planes, prune_links, merge_cells, default_class)
    try:
        return _construct(book, switches)
    except IllConditionedError as error:
        if book.search_space.weights is None:
            raise
        # Distances do not depend on the shift, and the map rounds least near it.
        return _construct(replace(book, shift=book.points[error.row], offset=None), switches)


def _construct(book: Codebook, switches: Switches) -> Network:
    if book.vote.n_neighbors > 1:
        return build_vote(book, switches)
    rows, codes, _ = distinct_points(book.search_space.points, book.codes)
    if (codes == codes[0]).all():
        return constant_network(book, int(codes[0]), switches)
    if is_a_line(book):
        order = np.argsort(book.points[rows, 0])
        values = book.points[rows[order], 0]
        thresholds = thresholds_between(values[:-1], values[1:])
        return build_intervals(book, thresholds, codes[order], switches)

    width = book.sites.shape[1]
    if width > BSP_DIMENSIONS or (book.embedding.metric.normalises and width == 1):
        bisectors, wiring = _by_priority(book, *_apart(book, rows, codes), switches)
    else:
        bisectors, wiring = _by_bsp(book, *_apart(book, rows, codes), switches)
    return assemble(bisectors, wiring, switches.merge_planes)


def _apart(book: Codebook, rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct `rows` and their `codes`, less those that the map rounds onto another."""
    if book.search_space.weights is None:
        return rows, codes
    keys = row_keys(book.sites[rows])
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    lost = np.flatnonzero(codes != codes[firsts[groups]])
    if len(lost):
        raise IllConditionedError(rows[[lost[0], firsts[groups[lost[0]]]]])
    firsts.sort()
    return rows[firsts], codes[firsts]


def _by_bsp(
    book: Codebook, rows: np.ndarray, codes: np.ndarray, switches: Switches
) -> tuple[Bisectors, Wiring]:
    edges = _all_edges(book.sites[rows])
    relevant = np.unique(edges[codes[edges[:, 0]] != codes[edges[:, 1]]])
    kept = np.union1d(relevant, remote(book.sites[rows], relevant))
    if len(kept) < len(rows):
        rows, codes = rows[kept], codes[kept]
        edges = _all_edges(book.sites[rows])
    boundary = edges[codes[edges[:, 0]] != codes[edges[:, 1]]]
    bisectors = choose_origin(book, rows, boundary)
    wiring = wire_bsp(bisectors, CellGraph(codes, edges, edges), switches)
    # The tests for convex classes overlook a facet that only a remote point could notice.
    if len(kept) == len(relevant):
        wiring = wire_convex(bisectors, codes, wiring, switches, boundary)
    return bisectors, wiring


def _all_edges(points: np.ndarray) -> np.ndarray:
    if (edges := edges_if_cheap(points)) is None:
        raise too_big(f"{len(points):,} points along curves, each with a great many neighbours")
    return edges


def _by_priority(
    book: Codebook, rows: np.ndarray, codes: np.ndarray, switches: Switches
) -> tuple[Bisectors, Wiring]:
    boundary = edges_if_cheap(book.sites[rows], codes)
    if boundary is None:
        priority.check_pairs(codes, book.n_features)
    elif not len(remote(book.sites[rows], relevant := np.unique(boundary))):
        rows, codes = rows[relevant], codes[relevant]
    order = priority.last_to_first(book.sites[rows], codes)
    rows, codes = rows[order], codes[order]
    rivals = priority.find_rivals(book.sites[rows], codes, book.n_features, switches.prune_links)
    others, all_earlier = map(priority.rival_pairs, rivals)
    bisectors = choose_origin(book, rows, np.concatenate(others))
    wiring = priority.wire_by_priority(bisectors, codes, others, all_earlier, switches)
    return bisectors, wire_convex(bisectors, codes, wiring, switches)
