"""The network of a uniform vote, whose boundary lies in the order-k Voronoi diagram."""

from dataclasses import replace

import numpy as np

from voronet.builder.bisectors import IllConditionedError, choose_origin
from voronet.builder.bsp.partition import wire_bsp
from voronet.builder.intervals import build_intervals, is_a_line, thresholds_between
from voronet.builder.size import too_big
from voronet.builder.wiring import Switches, assemble, constant_network, from_cells
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.tessellation import order_k
from voronet.tessellation.delaunay.edges import delaunay_edges
from voronet.tessellation.order_k import CellGraph, Voters
from voronet.tessellation.span import affine_span

# Of n points in the plane: k n bounds the memory, and k**2 n the time.
MOST_KN = 250_000
MOST_KKN = 8_000_000

# Of k times the sum of the squares of the points' numbers of Delaunay neighbours.
MOST_CROWDING = 100_000_000


def build_vote(book: Codebook, switches: Switches) -> Network:
    """The network of a codebook with several neighbours and up to two dimensions."""
    k = book.vote.n_neighbors
    if k == len(book.codes) or (book.codes == book.codes[0]).all():
        return constant_network(book, int(np.bincount(book.codes).argmax()), switches)
    on_sphere = book.embedding.metric.normalises
    if is_a_line(book):
        voters = order_k.find_voters(book.points, book.codes)
        codes, _, pairs = order_k.cells_on_line(voters, k)
        lower, upper = voters.rows[pairs].T
        ties_go_down = book.codes[lower] < book.codes[upper]
        thresholds = thresholds_between(book.points[lower, 0], book.points[upper, 0], ties_go_down)
        return build_intervals(book, thresholds, codes, switches)

    voters = order_k.find_voters(book.sites, book.codes)
    _require_apart(book, voters)
    cells = _cells(book.sites[voters.rows], voters, k)
    boundary = cells.pairs[cells.boundary]
    if not len(boundary):
        return constant_network(book, int(cells.codes[0]), switches)
    bisectors = choose_origin(book, voters.rows, boundary)
    if not on_sphere:
        bisectors = replace(bisectors, handicaps=order_k.handicaps(bisectors.points, voters.codes))
    if on_sphere and book.sites.shape[1] == 1:
        # There are only two directions, and nothing between them.
        first, last = cells.codes[[0, -1]].tolist()
        if first == last:
            return constant_network(book, first, switches)
        count = 1 if switches.default_class else 2
        wiring = from_cells([boundary[:1], boundary[:1, ::-1]][:count], [first, last][:count], last)
    else:
        wiring = wire_bsp(bisectors, cells, switches)
    return assemble(bisectors, wiring, switches.merge_planes)


def _cells(points: np.ndarray, voters: Voters, k: int) -> CellGraph:
    distinct = points[np.diff(voters.places, prepend=-1) > 0]
    span = affine_span(distinct, 2)
    if span is None or span.rank < 2:
        return order_k.cells_on_line(voters, k)
    n = len(points)
    held = min(k, n)
    if held * n > MOST_KN or held * held * n > MOST_KKN:
        most = min(MOST_KN // held, MOST_KKN // held**2)
        raise too_big(f"a vote of {k} takes up to {most:,} distinct rows, not {n:,}")
    edges = delaunay_edges(span)
    assert edges is not None  # in the plane, there are under three a point
    degrees = np.bincount(edges.ravel())
    if held * (degrees @ degrees) > MOST_CROWDING:
        raise too_big(f"a vote of {k} among points with up to {degrees.max():,} Voronoi neighbours")
    return order_k.cells_in_plane(points, voters, edges, k)


def _require_apart(book: Codebook, voters: Voters) -> None:
    """Refuse distinct points of different classes that a diagonal map rounds onto each other."""
    if book.search_space.weights is None:
        return
    given = order_k.find_voters(np.c_[book.sites, book.points], book.codes)
    places = np.r_[0, np.diff(book.sites[given.rows], axis=0).any(axis=1).cumsum()]
    mixed = np.bincount(voters.places)[places[1:]] > 1
    lost = np.flatnonzero(mixed & (np.diff(places) < np.diff(given.places)))
    if len(lost):
        raise IllConditionedError(given.rows[lost[0] : lost[0] + 2])
