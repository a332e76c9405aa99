"""The explicit threshold network: planes, AND cells, and one OR for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from voronet import limits
from voronet.core import validation
from voronet.core.validation import Names, as_parameter, frozen

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Network:
    """A partially connected threshold network, as frozen arrays.

    Plane ``k`` is on when ``weights[k] @ (x - origin) + bias[k] >= 0``. A cell fires when all its
    +1 planes are on and all its -1 planes are off. The first cell that fires gives its class; if
    none does, the answer is `default_class`.

    Parameters
    ----------
    weights : array of shape (planes, features)
    bias : array of shape (planes,)
    links : array or sparse array of shape (cells, planes), holding +1, -1 and 0
        Stored as a `scipy.sparse.csr_array`.
    cell_class : array of shape (cells,)
        Indices into `classes`. A class's cells stand together.
    default_class : int
        An index into `classes`.
    origin : array of shape (features,), optional
    classes : array, optional
        The labels, sorted. By default 0, 1, ...
    feature_names : sequence of str, optional
    dtype : float32 or float64
        The input type of exported files.

    Examples
    --------
    >>> quadrant = Network(np.eye(2), [0, 0], [[1, 1]], [0], 1, classes=["in", "out"])
    >>> quadrant.depth, quadrant.n_units
    (1, 3)
    """

    weights: np.ndarray
    bias: np.ndarray
    links: "csr_array"
    cell_class: np.ndarray
    default_class: int
    origin: np.ndarray
    classes: np.ndarray
    feature_names: Names
    dtype: np.dtype

    def __init__(
        self,
        weights: ArrayLike,
        bias: ArrayLike,
        links: Any,
        cell_class: ArrayLike,
        default_class: int,
        *,
        origin: ArrayLike | None = None,
        classes: Any = None,
        feature_names: Sequence[str] | None = None,
        dtype: DTypeLike = "float64",
    ) -> None:
        shape = np.shape(weights)
        if len(shape) != 2 or not shape[1]:
            raise ValueError(f"weights must have shape (planes, features), not {shape}")
        limits.check_network(shape[0], shape[1], np.size(cell_class), links=0)
        origin = np.zeros(shape[1]) if origin is None else origin
        vars(self).update(
            weights=as_parameter("weights", weights, shape),
            bias=as_parameter("bias", bias, shape[:1]),
            origin=as_parameter("origin", origin, shape[1:]),
            feature_names=validation.as_names(feature_names, shape[1]),
            dtype=validation.as_dtype(dtype),
        )
        self._set_classes(cell_class, default_class, classes)
        self._set_links(links)

    def _set_classes(self, cell_class: ArrayLike, default_class: int, classes: Any) -> None:
        if np.ndim(cell_class) != 1 or np.ndim(default_class):
            raise ValueError("cell_class must have shape (cells,), and default_class be one index")
        used = np.append(cell_class, default_class)
        if used.dtype.kind not in "iuf" or (used % 1).any() or used.min() < 0:
            raise ValueError("cell_class and default_class must be indices into classes")
        used = used.astype(np.int64)
        limits.check_classes(used.max() + 1)
        classes = np.arange(used.max() + 1) if classes is None else classes
        if used.max() >= len(classes):
            raise ValueError(f"class index {used.max()} is beyond the {len(classes)} classes")
        cells = used[:-1]
        if np.count_nonzero(np.diff(cells)) >= max(len(np.unique(cells)), 1):
            raise ValueError("in cell_class, the cells of a class must stand together")
        vars(self).update(
            cell_class=frozen(cells),
            default_class=int(used[-1]),
            classes=validation.as_classes(classes),
        )

    def _set_links(self, given: Any) -> None:
        from scipy import sparse

        links = sparse.csr_array(given, copy=True)
        if links.shape != (shape := (self.n_cells, self.n_planes)):
            raise ValueError(f"links has shape {links.shape}, not (cells, planes) = {shape}")
        limits.check_network(self.n_planes, self.n_features, self.n_cells, links.nnz)
        links.check_format()
        links.sum_duplicates()
        links.eliminate_zeros()
        if (abs(links.data) != 1).any():
            raise ValueError("links must be +1, -1 or 0")
        links = links.astype(np.int8)
        for part in (links.data, links.indices, links.indptr):
            part.flags.writeable = False
        vars(self).update(links=links)

    def __repr__(self) -> str:
        size = f"{self.n_planes} planes, {self.n_cells} cells, {self.n_links} links"
        return f"<Network: {size}, depth {self.depth}>"

    @property
    def n_features(self) -> int:
        return int(self.weights.shape[1])

    @property
    def n_planes(self) -> int:
        return len(self.weights)

    @property
    def n_cells(self) -> int:
        return len(self.cell_class)

    @property
    def n_links(self) -> int:
        return int(self.links.nnz)

    @property
    def n_units(self) -> int:
        """Planes and cells together."""
        return self.n_planes + self.n_cells

    @property
    def needs_and_layer(self) -> bool:
        """Whether some cell joins several planes."""
        return bool((np.diff(self.links.indptr) > 1).any())

    @property
    def needs_or_layer(self) -> bool:
        """Whether some class joins several cells."""
        return len(np.unique(self.cell_class)) < self.n_cells

    @property
    def depth(self) -> int:
        """Hidden layers: 0 for half-spaces, 1 for convex regions or their complements, else 2."""
        return self.needs_and_layer + self.needs_or_layer

    def to_networkx(self) -> "networkx.DiGraph":
        """The wiring, as a directed graph with a `weight` on each edge.

        Nodes are ``("input", j)``, ``("plane", k)``, ``("cell", c)`` and ``("class", i)``. Each
        has its `layer`, 0 to 3. Inputs have a `name` and an `origin`, planes a `bias`, and classes
        a `label` and whether they are the `default`.
        """
        import networkx

        graph = networkx.DiGraph()
        for j, origin in enumerate(self.origin.tolist()):
            name = self.feature_names[j] if self.feature_names else j
            graph.add_node(("input", j), layer=0, name=name, origin=origin)
        for k, bias in enumerate(self.bias.tolist()):
            graph.add_node(("plane", k), layer=1, bias=bias)
        graph.add_nodes_from((("cell", c) for c in range(self.n_cells)), layer=2)
        for i, label in enumerate(self.classes.tolist()):
            graph.add_node(("class", i), layer=3, label=label, default=i == self.default_class)
        planes, inputs = np.nonzero(self.weights)
        links, cells = self.links.tocoo(), np.arange(self.n_cells)
        for tail, head, columns in (
            ("input", "plane", (inputs, planes, self.weights[planes, inputs])),
            ("plane", "cell", (links.col, links.row, links.data)),
            ("cell", "class", (cells, self.cell_class, np.ones_like(cells))),
        ):
            edges = zip(*(column.tolist() for column in columns), strict=True)
            graph.add_weighted_edges_from(((tail, a), (head, b), w) for a, b, w in edges)
        return graph
