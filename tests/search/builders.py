"""A way to force each index, whatever the planner would choose."""

from functools import partial

from voronet.search import Plan, Searcher
from voronet.search.filtered.build import build_filtered_scan
from voronet.search.grid.build import build_grid, search_budget
from voronet.search.layout import IndexFrame
from voronet.search.scan.build import build_scan
from voronet.search.tree.build import build_tree, with_safe_radii


def grid(base, k=1, quorum=1):
    budget = search_budget(*base.points.shape, k)
    return build_grid(base.points, base.codes, budget, None, base.weights, k, quorum)


def filtered(base, axes, by_class):
    basis = IndexFrame.fit(base).principal_axes(base.points)[:, :axes] if axes else None
    return build_filtered_scan(base, basis=basis, by_class=by_class)


def tree_with_safe_radii(base):
    return with_safe_radii(build_tree(base, rotate=True, by_class=False), base)


# Each builder takes `BasePoints`, and comes with a number of features that suits it.
GENERAL_INDEXES = {
    **{f"scan {d}-d": (build_scan, d) for d in (3, 19)},
    "tree": (partial(build_tree, rotate=False, by_class=False), 2),
    "tree, rotated, by class": (partial(build_tree, rotate=True, by_class=True), 9),
    "tree with safe radii": (tree_with_safe_radii, 3),
    "filtered": (partial(filtered, axes=0, by_class=False), 45),
    "filtered, rotated, by class": (partial(filtered, axes=27, by_class=True), 27),
    "filtered, leading axes": (partial(filtered, axes=48, by_class=True), 150),
}
INDEXES = {**{f"grid {d}-d": (grid, d) for d in (1, 2, 3, 5)}, **GENERAL_INDEXES}


def force(searcher: Searcher, build):
    """Make a searcher that has not yet loaded its kernels use this builder's index alone."""
    query = searcher.query
    index = grid(searcher.base, query.k, query.quorum) if build is grid else build(searcher.base)
    searcher.plan = Plan((index,), 1.0)
    searcher._general = searcher.plan.general
    return searcher
