"""The kernel that answers each query from each kind of index. Importing this imports numba."""

import numpy as np

from voronet.search.base_points import BasePoints
from voronet.search.engine import Stage
from voronet.search.filtered import kernels as filtered
from voronet.search.filtered.index import FilteredScan
from voronet.search.grid import kernels as grid
from voronet.search.grid.index import Grid
from voronet.search.indexes import GeneralIndex, Index
from voronet.search.kernels.binding import NeighbourStage, bind_classify, bind_nearest
from voronet.search.scan import kernels as scan
from voronet.search.scan.index import Scan
from voronet.search.tree import kernels as tree
from voronet.search.tree.index import Tree

_CLASSIFY = {
    Scan: scan.classify,
    Tree: tree.classify,
    FilteredScan: filtered.classify,
    Grid: grid.classify,
}
_NEAREST = {Scan: scan.nearest, Tree: tree.nearest, FilteredScan: filtered.nearest}


def bind_index(index: Index, base: BasePoints, dtype: np.dtype) -> Stage:
    """The label query on this index, ready to run on rows of `dtype`."""
    return bind_classify(_CLASSIFY[type(index)], (index, BasePoints.of(*base)), dtype)


def bind_neighbours(index: GeneralIndex, base: BasePoints) -> NeighbourStage:
    """The k-nearest query on this index, ready to run."""
    return bind_nearest(_NEAREST[type(index)], (index, BasePoints.of(*base)))
