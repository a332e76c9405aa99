"""Bisects a box again and again, keeping for each part the points that can be nearest in it."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.support import simd
from voronet.support.jit import inline, kernel

_LANES = 8
_ROUNDING = 2.0**-44  # far above the few float64 roundings that it has to cover


@inline
def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, dtype=array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@inline
def _keep_possible(
    points: np.ndarray,
    pool: np.ndarray,
    start: int,
    end: int,
    centre: np.ndarray,
    half: np.ndarray,
    scales: np.ndarray,
    squares: np.ndarray,
    leaders: np.ndarray,
    ranking: np.ndarray,
) -> int:
    """Copy to `pool[end:]` those of `pool[start:end]` that no leader beats all over the box.

    The leaders are the points nearest the centre c. Over the box, the most by which a leader s can
    be further than p, in squared distance, is |c - s|² - |c - p|² + 2 Σ half |p - s|.
    Differences are multiplied by `scales`, as `half` has been.
    """
    d = len(centre)
    for lane in range(_LANES):
        leaders[d, lane], ranking[lane] = np.inf, pool[start]
    for i in range(start, end):
        square = 0.0
        for j in range(d):
            square += ((points[pool[i], j] - centre[j]) * scales[j]) ** 2
        squares[i - start] = square
        if square < leaders[d, _LANES - 1]:
            lane = _LANES - 1
            while lane and leaders[d, lane - 1] > square:
                leaders[d, lane], ranking[lane] = leaders[d, lane - 1], ranking[lane - 1]
                lane -= 1
            leaders[d, lane], ranking[lane] = square, pool[i]
    for j in range(d):
        for lane in range(_LANES):
            leaders[j, lane] = points[ranking[lane], j]
    kept = end
    for i in range(start, end):
        point = pool[i]
        worst = simd.load(leaders, d * _LANES, _LANES)
        for j in range(d):
            gap = simd.load(leaders, j * _LANES, _LANES) - points[point, j]
            worst = simd.fma(simd.maximum(gap, 0.0 - gap), 2 * half[j] * scales[j], worst)
        pool[kept] = point
        kept += simd.bits(worst < squares[i - start] * (1 - _ROUNDING)) == 0
    return kept


@inline
def _sort_by_bit(coords: np.ndarray, start: int, end: int, axis: int, bit: int) -> int:
    """Move the rows whose bit is clear to the front, and return where they end."""
    for i in range(start, end):
        if not coords[i, axis] >> bit & 1:
            for j in range(coords.shape[1]):
                coords[i, j], coords[start, j] = coords[start, j], coords[i, j]
            start += 1
    return start


@kernel
def halve(
    points: np.ndarray,
    codes: np.ndarray,
    origin: np.ndarray,
    scales: np.ndarray,
    top_bits: np.ndarray,
    depth: int,
    cuts: np.ndarray,
    coords: np.ndarray,
    budget: tuple[int, ...],
) -> tuple[np.ndarray, np.ndarray]:
    """A binary tree over the box, and its lists. `points` are sorted by class.

    `nodes[2 * i]` is the first of node i's two children, or 0 for a leaf, whose grid entry is
    then `nodes[2 * i + 1]`.
    """
    n, d = points.shape
    _, _, _, _, worth, enough, lanes, longest = budget
    nodes, n_nodes = np.empty(64, dtype=np.int32), 1
    lists, n_listed = np.empty(64, dtype=np.int32), 0
    pool = np.empty(2 * n, dtype=np.int32)
    squares = np.empty(n)
    centre, half = np.empty(d), np.empty(d)
    leaders, ranking = np.empty((d + 1, _LANES)), np.empty(_LANES, dtype=np.int32)
    top_levels = len(cuts) - depth * d
    for i in range(n):
        pool[i] = i
    # A task: node, level, its parent's span of the pool, its span of `coords`.
    tasks = [(0, 0, 0, n, 0, len(coords))]
    corners = np.empty((len(cuts) + 2, 2, d))
    for j in range(d):
        corners[0, 0, j], corners[0, 1, j] = 0, 1 << (top_bits[j] + depth)
    while tasks:
        node, level, start, end, first, last = tasks.pop()
        box = len(tasks)
        for j in range(d):
            low, high = corners[box, 0, j], corners[box, 1, j]
            centre[j] = origin[j] + (low + high) / 2 / scales[j]
            # Widened to hold every row whose rounded coordinates say that it is inside.
            half[j] = (high - low) / 2 + 2.0**-50 * (abs(centre[j]) * scales[j] + high)
        pool = _with_room(pool, 2 * end - start + 1)
        kept = _keep_possible(
            points, pool, start, end, centre, half, scales, squares, leaders, ranking
        )
        count = kept - end
        entry = NO_CLASS
        child = 0
        if codes[pool[end]] == codes[pool[kept - 1]]:
            entry = codes[pool[end]]
        elif (
            level < len(cuts)
            and count * (last - first) >= worth
            and (level < top_levels or (count > enough and last - first > 1))
        ):
            axis, bit = cuts[level, 0], cuts[level, 1]
            middle = _sort_by_bit(coords, first, last, axis, bit)
            child = n_nodes
            n_nodes += 2
            nodes = _with_room(nodes, 2 * n_nodes)
            for j in range(d):
                corners[box + 1, 0, j] = corners[box, 0, j]
                corners[box + 1, 1, j] = corners[box, 1, j]
            corners[box, 1, axis] -= 1 << bit
            corners[box + 1, 0, axis] += 1 << bit
            tasks.append((child, level + 1, end, kept, first, middle))
            tasks.append((child + 1, level + 1, end, kept, middle, last))
        elif count <= longest:
            rows = (count + lanes - 1) // lanes
            entry = -2 - (n_listed // lanes * 16 + rows)
            lists = _with_room(lists, n_listed + rows * lanes)
            for i in range(rows * lanes):
                lists[n_listed + i] = pool[end + i] if i < count else n
            n_listed += rows * lanes
        nodes[2 * node], nodes[2 * node + 1] = child, entry
    return nodes[: 2 * n_nodes], lists[:n_listed]


@kernel
def tabulate(
    nodes: np.ndarray, cuts: np.ndarray, top_bits: np.ndarray, depth: int, step: int
) -> tuple[np.ndarray, int]:
    """The binary tree as a grid's entries, and the number of levels of subtables among them."""
    d = len(top_bits)
    top_levels = len(cuts) - depth * d
    entries = np.empty(64, dtype=np.int32)
    size = n_subtables = levels = 0
    places = np.empty(d, dtype=np.int64)  # where each axis's bits lie in a slot's number
    tables = [(0, 0)]
    for root, below in tables:
        first = top_levels + (below - 1) * step * d if below else 0
        last = top_levels + below * step * d
        levels = below
        n_bits = 0
        for j in range(d - 1, -1, -1):
            places[j] = n_bits - (depth - below * step)
            n_bits += step if below else top_bits[j]
        entries = _with_room(entries, size + (1 << n_bits))
        for slot in range(1 << n_bits):
            node, level = root, first
            while nodes[2 * node] and level < last:
                node = nodes[2 * node] + (slot >> (places[cuts[level, 0]] + cuts[level, 1]) & 1)
                level += 1
            entries[size + slot] = nodes[2 * node + 1]
            if nodes[2 * node]:
                entries[size + slot] = -2 - 16 * n_subtables
                n_subtables += 1
                tables.append((int(node), below + 1))
        size += 1 << n_bits
    return entries[:size], levels
