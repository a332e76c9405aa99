"""The kernel that answers each query from each kind of index. Importing this imports numba."""

from collections.abc import Callable
from functools import partial

import numpy as np

from voronet.search.base_points import BasePoints, VoteQuery
from voronet.search.engine import Stage
from voronet.search.filtered import kernels as filtered
from voronet.search.filtered.index import FilteredScan
from voronet.search.grid import kernels as grid
from voronet.search.grid.index import Grid
from voronet.search.indexes import Index
from voronet.search.kernels import binding
from voronet.search.scan import kernels as scan
from voronet.search.scan.index import Scan
from voronet.search.tree import kernels as tree
from voronet.search.tree.index import Tree

# Shortcuts for the commonest query, the class of the one nearest point.
_CLASSIFY = {
    Scan: scan.classify,
    Tree: tree.classify,
    Grid: grid.classify,
}
_NEAREST = {
    Scan: scan.nearest,
    Tree: tree.nearest,
    FilteredScan: filtered.nearest,
    Grid: grid.nearest,
}


def bind_labels(index: Index, base: BasePoints, query: VoteQuery, dtype: np.dtype) -> Stage:
    """The label query on this index, ready to run on rows of `dtype`."""
    if query.is_nearest_label(base) and type(index) in _CLASSIFY:
        return binding.bind_classify(_CLASSIFY[type(index)], (index, BasePoints.of(*base)), dtype)
    stage = bind_nearest(index, base, query, dtype)
    labels = partial(stage, None, None, None)
    vars(labels).update(vars(stage))
    return labels


def bind_nearest(
    index: Index, base: BasePoints, query: VoteQuery, dtype: np.dtype, **wanted: bool
) -> Callable[..., float]:
    """The k-nearest query on this index, with the optional arguments that are `wanted`."""
    fixed = index, BasePoints.of(*base), query
    return binding.bind_nearest(_NEAREST[type(index)], fixed, dtype, **wanted)
