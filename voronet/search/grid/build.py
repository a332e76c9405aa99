"""Builds the nested grids, a lookup table whose every entry is proved for its whole cell."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import power_of_two, round_origin
from voronet.search import layout
from voronet.search.grid.index import LANES, LONGEST, Grid
from voronet.support.arrays import lengths

_COORDINATE_BITS = 28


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


def search_budget(n: int, d: int, k: int = 1) -> Budget:
    """Dense enough to answer most rows from the top table, small enough to stay in the cache."""
    top_bits = min(n.bit_length() + 8, max(18, n.bit_length() + 1), 22)
    samples = min(64 * n, max(300_000, 2 * n))
    enough = 8 if k == 1 else (k + 14) // 8 * 8
    if d <= 3:
        return Budget(top_bits, {1: 4, 2: 2, 3: 1}[d], 28, samples, 1, enough, LANES, LONGEST)
    return Budget(top_bits, 1, 28, samples, 64, enough + 16, LANES, LONGEST)


def build_grid(
    points: np.ndarray,
    codes: np.ndarray,
    budget: Budget,
    sample: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    k: int = 1,
    quorum: int = 1,
) -> Grid:
    """Divide the box around the points and `sample` rows, where rows may fall and classes meet.

    A cell holds a class where a majority, `quorum` of the `k` nearest, surely have it.
    """
    from voronet.search.grid import subdivide

    n, d = points.shape
    weights = np.ones(d) if weights is None else weights
    frame = layout.IndexFrame(round_origin(points), weights, 1.0)
    steps = frame.steps(points)
    sample = steps[:0] if sample is None else frame.steps(sample)
    low, high = _box(np.vstack([steps, sample]))
    top_bits, side = _top_table(high - low, budget.top_bits)
    levels = min(budget.levels, (_COORDINATE_BITS - int(top_bits.max())) // budget.step)
    depth = levels * budget.step
    corner = (low + high - side * 2.0**top_bits) / 2
    origin = frame.origin + corner / weights
    scale = 2.0**depth / side

    # One halving a level: the axis, and the bit of its coordinate that tells the halves apart.
    bits = range(int(top_bits.max()) + depth - 1, -1, -1)
    cuts = np.array([(j, bit) for bit in bits for j in range(d) if bit < top_bits[j] + depth])
    likely = np.vstack([_likely_rows(steps, low, high, budget.samples), sample, sample])
    coords = np.floor((likely - corner) * scale)
    inside = ((coords >= 0) & (coords < 2.0 ** (top_bits + depth))).all(axis=1)
    coords = coords[inside].astype(np.int32)
    order = np.argsort(codes, kind="stable")
    nodes, lists = subdivide.halve(
        points[order],
        codes[order],
        origin,
        weights * scale,
        top_bits,
        depth,
        cuts,
        coords,
        budget,
        k,
        quorum,
    )
    entries, levels = subdivide.tabulate(nodes, cuts, top_bits, depth, budget.step)
    lists = np.append(order, n).astype(np.int32)[lists].reshape(-1, budget.lanes)

    unused = depth - levels * budget.step
    scale /= 2.0**unused
    placed = np.zeros((n + 1, LANES), dtype=np.float32)
    with np.errstate(over="ignore"):
        placed[:-1, :d] = (points - origin) * (weights * scale)
    placed[-1] = np.inf
    return Grid(origin, scale, top_bits, depth - unused, budget.step, entries, lists, placed)


def _box(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points' range with a margin, less any stragglers far beyond the rest."""
    sizes = lengths(points)
    bulk = points[sizes <= layout.bulk_radius(sizes)]
    least, low, high, most = np.quantile(bulk, [0, 0.005, 0.995, 1], axis=0)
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


def _likely_rows(points: np.ndarray, low: np.ndarray, high: np.ndarray, n: int) -> np.ndarray:
    """Rows such as users may ask about: most near a point, some anywhere in the box."""
    from scipy.spatial import KDTree

    rng = np.random.default_rng(0)
    d = points.shape[1]
    spacing = KDTree(points, balanced_tree=False).query(points, [min(4, len(points))])[0]
    near = np.arange(n - n // 8) * len(points) // (n - n // 8)
    noise = rng.standard_normal((len(near), d)) * rng.uniform(0.3, 1.5, (len(near), 1)) / d**0.5
    return np.vstack([points[near] + noise * spacing[near], rng.uniform(low, high, (n // 8, d))])
