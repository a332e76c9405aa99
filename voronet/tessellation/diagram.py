"""The Voronoi diagram of a labelled table, for study."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from voronet.core.codebook import Codebook
from voronet.core.precision import distinct_points, round_origin
from voronet.core.validation import frozen
from voronet.support.arrays import chunks
from voronet.tessellation.neighbours import find_edges
from voronet.tessellation.planes import bisector_planes

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, eq=False, repr=False)
class Tessellation:
    """Which Voronoi cells share a facet. A cell is named by the first row that has its point.

    Attributes
    ----------
    points : array of shape (n, features)
        All rows of the table.
    classes : array
        The labels, sorted.
    rows : array of shape (cells,)
        The first row of each distinct point, ascending.
    codes : array of shape (cells,)
        Each cell's index into `classes`. A repeated point takes its majority, then the first.
    conflicts : int
        How many points occur with more than one label.
    edges : array of shape (edges, 2)
        The rows i < j whose cells share a facet. Touching at a corner is not enough.
    method : "delaunay" or "lp"
    """

    points: np.ndarray
    classes: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    conflicts: int
    edges: np.ndarray
    method: str

    def __repr__(self) -> str:
        size = (
            f"{len(self.rows)} cells, {len(self.edges)} edges, {len(self.boundary)} on a boundary"
        )
        return f"<Tessellation: {size}>"

    @cached_property
    def _crossing(self) -> np.ndarray:
        first, second = self.codes[np.searchsorted(self.rows, self.edges)].T
        return first != second

    @cached_property
    def boundary(self) -> np.ndarray:
        """The `edges` between cells of different classes."""
        return frozen(self.edges[self._crossing])

    @cached_property
    def relevant(self) -> np.ndarray:
        """The rows that draw the boundary, or the first row if there is only one class."""
        return frozen(np.unique(self.boundary) if len(self.boundary) else self.rows[:1])

    @cached_property
    def origin(self) -> np.ndarray:
        """The point from which `bias` is measured."""
        return frozen(round_origin(self.points[self.relevant]))

    @cached_property
    def _planes(self) -> np.ndarray:
        planes = np.empty((len(self.boundary), self.points.shape[1] + 1))
        for part in chunks(*planes.shape):
            rows, sides = bisector_planes(self.points, self.boundary[part], self.origin)
            planes[part] = rows * sides[:, None] + 0.0
        planes.flags.writeable = False
        return planes

    @property
    def weights(self) -> np.ndarray:
        """``weights[k] @ (x - origin) + bias[k]`` is positive on the side of ``boundary[k, 0]``."""
        return self._planes[:, :-1]

    @property
    def bias(self) -> np.ndarray:
        return self._planes[:, -1]

    @cached_property
    def _regions(self) -> np.ndarray:
        return connected_regions(np.searchsorted(self.rows, self.edges), self.codes)

    @property
    def regions(self) -> dict[Any, list[np.ndarray]]:
        """For each label, the rows of each of its connected regions."""
        labels = self.classes.tolist()
        found: dict[Any, list[np.ndarray]] = {label: [] for label in labels}
        order = np.argsort(self._regions, kind="stable")
        for cells in np.split(order, np.flatnonzero(np.diff(self._regions[order])) + 1):
            found[labels[self.codes[cells[0]]]].append(self.rows[cells])
        return found

    @cached_property
    def graph(self) -> "networkx.Graph":
        """The frozen adjacency graph: nodes have `label`, `pos` and `region`, edges `boundary`."""
        import networkx

        graph = networkx.Graph()
        columns = self.rows, self.classes[self.codes], self.points[self.rows], self._regions
        for row, label, point, region in zip(*(part.tolist() for part in columns), strict=True):
            graph.add_node(row, label=label, pos=tuple(point), region=region)
        for edge, crossing in zip(self.edges.tolist(), self._crossing.tolist(), strict=True):
            graph.add_edge(*edge, boundary=crossing)
        return networkx.freeze(graph)


def connected_regions(edges: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A number for each cell, shared by those that a path within their class joins."""
    inner = edges[codes[edges[:, 0]] == codes[edges[:, 1]]]
    joined = sparse.coo_array((np.ones(len(inner)), tuple(inner.T)), shape=(len(codes),) * 2)
    return connected_components(joined, directed=False)[1].astype(np.int64)


def tessellate(X: Any, y: Any = None, *, method: str = "auto") -> Tessellation:
    """Find which Voronoi cells of a labelled table touch, and so where its classes meet.

    Parameters
    ----------
    X : array or data frame of shape (n, features)
    y : array of shape (n,), optional
        By default each row is a class of its own.
    method : "auto", "delaunay" or "lp"
        "auto" is "delaunay" if the points span up to five dimensions, otherwise "lp".

    Examples
    --------
    >>> found = tessellate([[-5], [0], [1], [2], [3]], list("baabb"))
    >>> found.boundary.tolist(), found.relevant.tolist(), len(found.regions["b"])
    ([[0, 1], [2, 3]], [0, 1, 2, 3], 2)
    """
    book = Codebook(X, y)
    rows, codes, conflicts = distinct_points(book.sites, book.codes)
    edges, method = find_edges(book.sites[rows], method)
    return Tessellation(
        book.sites,
        book.classes,
        frozen(rows),
        frozen(codes),
        conflicts,
        frozen(rows[edges]),
        method,
    )
