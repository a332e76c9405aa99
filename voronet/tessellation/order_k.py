"""The order-k Voronoi diagram (Lee 1982) on a line or in the plane, and who wins each cell's vote.

Equally near points rank by class. That is a symbolic perturbation: each squared distance grows by
an infinitesimal times the class. So cells of no width appear where only ties give their vote.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from voronet.core.precision import power_of_two
from voronet.tessellation.circles import CircleWalk
from voronet.tessellation.delaunay.predicates import lattice_unit


class CellGraph(NamedTuple):
    """The cells of a diagram, and the facets between them."""

    codes: np.ndarray  # (cells,): each one's class
    edges: np.ndarray  # (facets, 2): the cells on either side
    pairs: np.ndarray  # (facets, 2): the points that it bisects, each the nearer in its cell

    @property
    def boundary(self) -> np.ndarray:
        """The numbers of the facets between classes."""
        return np.flatnonzero(self.codes[self.edges[:, 0]] != self.codes[self.edges[:, 1]])


class Voters(NamedTuple):
    """The distinct (point, class) of a table, in that order."""

    rows: np.ndarray  # where each first occurs
    codes: np.ndarray
    copies: np.ndarray
    places: np.ndarray  # the number of its point among the distinct points


def find_voters(points: np.ndarray, codes: np.ndarray) -> Voters:
    order = np.lexsort((codes, *points.T[::-1]))
    moves = np.r_[False, np.diff(points[order], axis=0).any(axis=1)]
    starts = np.flatnonzero(moves | (np.diff(codes[order], prepend=-1) != 0))
    rows = order[starts]
    return Voters(rows, codes[rows], np.diff(starts, append=len(order)), moves.cumsum()[starts])


def handicaps(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A real value of the perturbation for each of `points`, so that float64 planes settle ties.

    In units of the points' lattice, an in-circle determinant is whole, and this moves it by under
    1/2. No two points are nearer than 1, so a tied distance moves by under 2**-21 of itself.
    Where the lattice is very fine, as that of measured values is, rounding swallows it.
    """
    unit = lattice_unit(points)
    share = min(2.0**-22, (unit / power_of_two(np.ptp(points, axis=0).max())) ** 2 / 4)
    ranks = np.unique(codes, return_inverse=True)[1]
    return unit * unit * share * ranks / ranks.max()


def winner(votes: Counter[int]) -> int:
    return max(sorted(votes), key=votes.__getitem__)


def cells_on_line(voters: Voters, k: int) -> CellGraph:
    """The cells of collinear points from first to last: a window of k rows slides along them."""
    voter = np.repeat(np.arange(len(voters.rows)), voters.copies)
    places = voters.places[voter]
    steps = np.flatnonzero(places[:-k] != places[k:])
    # The rows of a point join in the order of their classes, and leave in the reverse order.
    starts, ends = (np.searchsorted(places, places[steps], side) for side in ("left", "right"))
    pairs = np.c_[voter[starts + ends - 1 - steps], voter[steps + k]]

    votes = Counter(voters.codes[voter[:k]].tolist())
    winners = [winner(votes)]
    for leaving, joining in voters.codes[pairs].tolist():
        votes[joining] += 1
        votes[leaving] -= 1
        if not votes[leaving]:
            del votes[leaving]
        winners.append(winner(votes))
    cells = np.arange(len(winners))
    return CellGraph(np.array(winners), np.c_[cells[:-1], cells[1:]], pairs)


def cells_in_plane(points: np.ndarray, voters: Voters, edges: np.ndarray, k: int) -> CellGraph:
    """The cells of the voters' `points`, given the Delaunay `edges` between their places.

    The points are not collinear, and `k` is less than the number of rows.
    """
    codes, copies = voters.codes.tolist(), voters.copies.tolist()
    walk = CircleWalk(points, codes, copies, voters.places, edges)
    numbers: dict[int, int] = {}
    winners = list[int]()
    facets = []
    for inside, p, q, cells in walk.facets(k):
        for cell, nearer, further in (cells[0], p, q), (cells[1], q, p):
            if cell not in numbers:
                numbers[cell] = len(winners)
                votes = Counter[int]()
                left = k
                for voter in (*inside, nearer, further):
                    votes[codes[voter]] += min(copies[voter], left)
                    left -= min(copies[voter], left)
                winners.append(winner(votes))
        facets.append((numbers[cells[0]], numbers[cells[1]], p, q))
    table = np.array(facets)
    return CellGraph(np.array(winners), table[:, :2], table[:, 2:])
