"""Chooses the indexes for a set of sites, by counting the steps that each takes on trial rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from voronet import progress
from voronet.search import layout
from voronet.search.grid import Budget, build_grid
from voronet.search.indexes import (
    GRID_LANES,
    GRID_LONGEST,
    SCAN_LANES,
    SCAN_SITES,
    Index,
    Plan,
    Scan,
    Tree,
)
from voronet.search.searcher import bind_index
from voronet.search.sieve import build_sieve
from voronet.search.tree import build_tree, with_havens
from voronet.support.jit import has_wide_vectors

Builder = Callable[[np.ndarray, np.ndarray], Index]

_GRID_DIMENSIONS = 6
_TREE_DIMENSIONS = 32
_ROTATED_DIMENSIONS = 2048
_ALWAYS_SCANNED = 400
_TRIAL_ROWS = 128
_HAVEN_CYCLES = 3e9


def build_scan(sites: np.ndarray, codes: np.ndarray) -> Scan:
    origin, scale = layout.frame(sites)
    points = ((sites - origin) * scale).astype(np.float32)
    return Scan(origin, scale, layout.in_panels(points, SCAN_LANES, np.inf))


def grid_budget(n: int, d: int) -> Budget:
    """Dense enough to answer most rows from the top table, small enough to stay in the cache."""
    top_bits = min(n.bit_length() + 8, max(18, n.bit_length() + 1), 22)
    samples = min(64 * n, max(300_000, 2 * n))
    if d <= 3:
        return Budget(top_bits, {1: 4, 2: 2, 3: 1}[d], 28, samples, 1, 8, GRID_LANES, GRID_LONGEST)
    return Budget(top_bits, 1, 28, samples, 64, 24, GRID_LANES, GRID_LONGEST)


def _candidates(sites: np.ndarray) -> Iterator[Builder]:
    n, d = sites.shape
    if n <= SCAN_SITES:
        yield build_scan
    if d <= _TREE_DIMENSIONS:
        for rotate in (False, True)[: 1 + (d > 3)]:
            for by_class in (False, True)[: 1 + (d > 3)]:
                yield partial(build_tree, rotate=rotate, by_class=by_class)
    if d <= _GRID_DIMENSIONS:
        return
    basis = layout.principal_axes(sites, sites[0]) if d <= _ROTATED_DIMENSIONS else None
    if d > 20:
        yield partial(build_sieve, basis=None, by_class=True, staged=False)
    if basis is not None:
        # Rotating a row costs as much as meeting one site an axis.
        axes = min(d, max(16, n // 128 * 16))
        for by_class in (False, True):
            yield partial(build_sieve, basis=basis[:, :axes], by_class=by_class)


def _cheapest(sites: np.ndarray, codes: np.ndarray) -> tuple[Builder, float]:
    """The builder whose index takes the fewest cycles on some sites held out of it."""
    held = np.zeros(len(sites), dtype=bool)
    held[np.random.default_rng(0).choice(len(sites), _TRIAL_ROWS, replace=False)] = True
    rows, rest, rest_codes = sites[held], sites[~held], codes[~held]
    rest.flags.writeable = False
    builders, cycles = list(_candidates(sites)), []
    with progress.bar("Choosing an index", len(builders)) as advance:
        for build in builders:
            index, answers = build(rest, rest_codes), np.empty(len(rows), np.int64)
            stage = bind_index(index, rest, rest_codes, rows.dtype)
            if (spent := stage(rows, answers)) < 0:
                # An outlier was held out, too far from the rest for any index: try without it.
                near = answers >= 0
                spent = stage(rows[near], answers[near])
            # The tree waits on branches; the others on arithmetic, which wide vectors speed up.
            pace = 1.8 if has_wide_vectors() and not isinstance(index, Tree) else 1
            cycles.append(spent / pace / len(rows))
            advance(1)
    return builders[int(np.argmin(cycles))], min(cycles)


def make_plan(sites: np.ndarray, codes: np.ndarray, typical: np.ndarray | None = None) -> Plan:
    """The indexes that answer rows like these sites, and like the `typical` ones, fastest."""
    n, d = sites.shape
    build: Builder
    if n <= _ALWAYS_SCANNED:
        build, cycles = build_scan, 60 + n * d / 14
    elif d <= 3:
        build, cycles = partial(build_tree, rotate=False, by_class=False), 500
    else:
        build, cycles = _cheapest(sites, codes)
    general = build(sites, codes)
    if isinstance(general, Tree) and d > _GRID_DIMENSIONS and n * cycles < _HAVEN_CYCLES:
        general = with_havens(general, sites, codes)
    if d > _GRID_DIMENSIONS or n <= SCAN_LANES * (d > 3):
        return Plan((general,), cycles)
    return Plan((build_grid(sites, codes, grid_budget(n, d), typical), general), 4.0 * d * d)
