"""Builds the grid, the certified lookup table for data of very few dimensions."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import power_of_two
from voronet.search.indexes import GRID_LANES, Grid

_TICK_BITS = 28


class Budget(NamedTuple):
    """How finely to divide. A cell's worth is its candidates times the sample rows inside it."""

    top_bits: int  # the top table has 2 ** top_bits entries, at most
    step: int  # a subtable splits each axis 2 ** step ways
    levels: int  # subtables below one another, at most
    samples: int
    worth: int  # a cell that is worth less is not divided
    enough: int  # nor, below the top table, is one with this few candidates
    lanes: int  # lists come in rows of this many
    longest: int  # a cell with more candidates is left unanswered


def build_grid(
    sites: np.ndarray, codes: np.ndarray, budget: Budget, typical: np.ndarray | None = None
) -> Grid:
    """Divide the box around the sites and `typical` rows, where rows may fall and classes meet."""
    from voronet.search.kernels import subdivide

    d = sites.shape[1]
    typical = sites[:0] if typical is None else typical
    low, high = _box(np.vstack([sites, typical]))
    top_bits, side = _top_table(high - low, budget.top_bits)
    depth = min(budget.levels, (_TICK_BITS - int(top_bits.max())) // budget.step) * budget.step
    origin = (low + high - side * 2.0**top_bits) / 2
    scale = 2.0**depth / side

    # One halving a level: the axis, and the bit of its tick that tells the halves apart.
    bits = range(int(top_bits.max()) + depth - 1, -1, -1)
    cuts = np.array([(j, bit) for bit in bits for j in range(d) if bit < top_bits[j] + depth])
    likely = np.vstack([_likely_rows(sites, low, high, budget.samples), typical, typical])
    ticks = np.floor((likely - origin) * scale)
    ticks = ticks[((ticks >= 0) & (ticks < 2.0 ** (top_bits + depth))).all(axis=1)].astype(np.int32)
    order = np.argsort(codes, kind="stable")
    nodes, lists = subdivide.halve(
        sites[order], codes[order], origin, scale, top_bits, depth, cuts, ticks, budget
    )
    entries, levels = subdivide.tabulate(nodes, cuts, top_bits, depth, budget.step)
    lists = np.append(order, len(sites)).astype(np.int32)[lists].reshape(-1, budget.lanes)

    unused = depth - levels * budget.step
    scale /= 2.0**unused
    points = np.zeros((len(sites) + 1, GRID_LANES), dtype=np.float32)
    with np.errstate(over="ignore"):
        points[:-1, :d], points[-1] = (sites - origin) * scale, np.inf
    return Grid(origin, scale, top_bits, depth - unused, budget.step, entries, lists, points)


def _box(sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sites' range with a margin, less any stragglers far beyond the rest."""
    least, low, high, most = np.quantile(sites, [0, 0.005, 0.995, 1], axis=0)
    spread = high - low
    low, high = np.maximum(least, low - spread), np.minimum(most, high + spread)
    margin = 0.08 * (high - low) + 0.01 * (high - low).max()
    return low - margin, high + margin


def _top_table(extent: np.ndarray, total_bits: int) -> tuple[np.ndarray, float]:
    """The bits for each axis, and the side of the cubes that then cover `extent`."""
    extent = extent if extent.any() else np.ones_like(extent)
    bits = np.zeros(len(extent), dtype=np.int64)
    for _ in range(total_bits):
        bits[(extent / 2.0**bits).argmax()] += 1
    side = (extent / 2.0**bits).max()
    bits = np.minimum(bits, np.ceil(np.log2(np.maximum(extent / side, 1))).astype(np.int64))
    return bits, max(side, power_of_two(extent.max()) * 2.0**-40)


def _likely_rows(sites: np.ndarray, low: np.ndarray, high: np.ndarray, n: int) -> np.ndarray:
    """Rows such as users may ask about: most near a site, some anywhere in the box."""
    from scipy.spatial import KDTree

    rng, d = np.random.default_rng(0), sites.shape[1]
    spacing = KDTree(sites, balanced_tree=False).query(sites, [min(4, len(sites))])[0]
    near = np.arange(n - n // 8) * len(sites) // (n - n // 8)
    noise = rng.standard_normal((len(near), d)) * rng.uniform(0.3, 1.5, (len(near), 1)) / d**0.5
    return np.vstack([sites[near] + noise * spacing[near], rng.uniform(low, high, (n // 8, d))])
