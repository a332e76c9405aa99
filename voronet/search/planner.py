"""Chooses the indexes for base points, by counting the steps that each takes on trial rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from voronet import progress
from voronet.search import costs
from voronet.search.base_points import BasePoints, VoteQuery
from voronet.search.dispatch import bind_labels
from voronet.search.filtered.build import build_filtered_scan
from voronet.search.grid.build import build_grid, search_budget
from voronet.search.indexes import GeneralIndex, Index, Plan
from voronet.search.layout import IndexFrame
from voronet.search.scan import index as scan
from voronet.search.scan.build import build_scan
from voronet.search.tree.build import build_tree, with_safe_radii
from voronet.search.tree.index import Tree
from voronet.support.jit import has_wide_vectors

Builder = Callable[[BasePoints], GeneralIndex]


def make_plan(base: BasePoints, query: VoteQuery, sample: np.ndarray | None = None) -> Plan:
    """The indexes that label rows like these points, and like the `sample`, fastest."""
    n, d = base.points.shape
    general, cycles = general_index(base, query)
    has_safe_radii = base.power == 2 and query.quorum <= query.k and d > costs.GRID_DIMENSIONS
    if has_safe_radii and isinstance(general, Tree) and n * cycles < costs.SAFE_RADII:
        general = with_safe_radii(general, base, query.k)
    indexes = with_grid(general, base, query, sample)
    return Plan(indexes, costs.GRID_ROW * d * d if len(indexes) > 1 else cycles)


def with_grid(
    general: GeneralIndex, base: BasePoints, query: VoteQuery, sample: np.ndarray | None = None
) -> tuple[Index, ...]:
    """The index, behind a grid if that can answer many rows."""
    n, d = base.points.shape
    k = query.k
    is_tiny = d > costs.UNTRIED_DIMENSIONS and n <= scan.LANES
    suits_query = base.power == 2 and k <= costs.GRID_NEIGHBOURS
    if d > costs.GRID_DIMENSIONS or is_tiny or not suits_query:
        return (general,)
    budget = search_budget(n, d, k)
    return build_grid(
        base.points, base.codes, budget, sample, base.weights, k, query.quorum
    ), general


def _cycles(index: GeneralIndex, base: BasePoints, query: VoteQuery, rows: np.ndarray) -> float:
    """What labelling these rows takes."""
    stage = bind_labels(index, base, query, rows.dtype)
    answers = np.empty(len(rows), np.int64)
    if (cycles := stage(rows, answers)) >= 0:
        return cycles
    near = answers >= 0  # an outlier was held out, too far from the rest for any index
    return stage(rows[near], answers[near])


def _candidates(base: BasePoints) -> Iterator[Builder]:
    n, d = base.points.shape
    if base.power != 2:  # a rotation would change the distances, and a product cannot give them
        yield build_scan
        for by_class in (False, True) if d <= costs.MANHATTAN_TREE_DIMENSIONS else ():
            yield partial(build_tree, rotate=False, by_class=by_class)
        return
    if n <= scan.MOST_POINTS:
        yield build_scan
    if d <= costs.TREE_DIMENSIONS:
        for rotate in (False, True):
            for by_class in (False, True):
                yield partial(build_tree, rotate=rotate, by_class=by_class)
    if d > costs.UNROTATED_DIMENSIONS:
        yield partial(build_filtered_scan, basis=None, by_class=True, staged=False)
    if costs.GRID_DIMENSIONS < d <= costs.ROTATED_DIMENSIONS:
        # Rotating a row costs as much as meeting one point an axis.
        axes = min(d, max(16, n // 128 * 16))
        basis = IndexFrame.fit(base).principal_axes(base.points)[:, :axes]
        for by_class in (False, True):
            yield partial(build_filtered_scan, basis=basis, by_class=by_class)


def general_index(base: BasePoints, query: VoteQuery) -> tuple[GeneralIndex, float]:
    """The index that takes the fewest cycles on some points held out of it, and those a row."""
    n, d = base.points.shape
    if n <= costs.ALWAYS_SCANNED:
        return build_scan(base), costs.SCAN_ROW + n * d * costs.SCAN_COORDINATE
    if d <= costs.UNTRIED_DIMENSIONS:
        return build_tree(base, rotate=False, by_class=False), costs.TREE_ROW
    held = np.zeros(n, dtype=bool)
    held[np.random.default_rng(0).choice(n, costs.TRIAL_ROWS, replace=False)] = True
    rows, rest = base.points[held], base.take(~held)
    builders = list(_candidates(base))
    cycles = []
    with progress.bar("Choosing an index", len(builders)) as advance:
        for build in builders:
            index = build(rest)
            is_faster = has_wide_vectors() and not isinstance(index, Tree)
            pace = costs.WIDE_VECTOR_GAIN if is_faster else 1
            cycles.append(_cycles(index, rest, query, rows) / pace / len(rows))
            advance(1)
    del index, rest  # each is as large as the table
    return builders[int(np.argmin(cycles))](base), min(cycles)
