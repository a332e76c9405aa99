"""Chooses the indexes for base points, by counting the steps that each takes on trial rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from voronet import progress
from voronet.search import costs
from voronet.search.base_points import NONE_EXCLUDED, BasePoints, Neighbours
from voronet.search.dispatch import bind_index, bind_neighbours
from voronet.search.filtered.build import build_filtered_scan
from voronet.search.grid.build import build_grid, search_budget
from voronet.search.indexes import GeneralIndex, Plan
from voronet.search.layout import IndexFrame
from voronet.search.scan import index as scan
from voronet.search.scan.build import build_scan
from voronet.search.tree.build import build_tree, with_safe_radii
from voronet.search.tree.index import Tree
from voronet.support.jit import has_wide_vectors

Builder = Callable[[BasePoints], GeneralIndex]
# The cycles that a query on an index of these points takes for some rows.
Meter = Callable[[GeneralIndex, BasePoints, np.ndarray], float]


def make_plan(base: BasePoints, sample: np.ndarray | None = None) -> Plan:
    """The indexes that label rows like these points, and like the `sample`, fastest."""
    n, d = base.points.shape
    general, cycles = _build_cheapest(base, _label_cycles)
    if d > costs.GRID_DIMENSIONS:
        if isinstance(general, Tree) and n * cycles < costs.SAFE_RADII:
            general = with_safe_radii(general, base)
        return Plan((general,), cycles)
    if d > costs.UNTRIED_DIMENSIONS and n <= scan.LANES:
        return Plan((general,), cycles)
    grid = build_grid(base.points, base.codes, search_budget(n, d), sample, base.weights)
    return Plan((grid, general), costs.GRID_ROW * d * d)


def index_for_neighbours(base: BasePoints, k: int) -> GeneralIndex:
    """The index that finds the `k` nearest of these points fastest."""
    return _build_cheapest(base, partial(_neighbour_cycles, k=k))[0]


def _label_cycles(index: GeneralIndex, base: BasePoints, rows: np.ndarray) -> float:
    stage = bind_index(index, base, rows.dtype)
    answers = np.empty(len(rows), np.int64)
    if (cycles := stage(rows, answers)) >= 0:
        return cycles
    near = answers >= 0  # an outlier was held out, too far from the rest for any index
    return stage(rows[near], answers[near])


def _neighbour_cycles(index: GeneralIndex, base: BasePoints, rows: np.ndarray, k: int) -> float:
    search = bind_neighbours(index, base)
    return search(rows, np.full(len(rows), NONE_EXCLUDED), Neighbours.empty(len(rows), k))


def _candidates(base: BasePoints) -> Iterator[Builder]:
    n, d = base.points.shape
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


def _build_cheapest(base: BasePoints, meter: Meter) -> tuple[GeneralIndex, float]:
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
            cycles.append(meter(index, rest, rows) / pace / len(rows))
            advance(1)
    del index, rest  # each is as large as the table
    return builders[int(np.argmin(cycles))](base), min(cycles)
