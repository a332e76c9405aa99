"""Bisects a box again and again, keeping for each part the points that can be neighbours in it."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.support import simd
from voronet.support.jit import inline, inline_no_refcount, kernel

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


class Leaders(NamedTuple):
    """The points nearest a box's centre, nearest first, in whole vectors."""

    numbers: np.ndarray  # int32; beyond all points in a spare lane
    squares: np.ndarray
    columns: np.ndarray  # (d, leaders)


@inline_no_refcount
def _find_leaders(
    points: np.ndarray,
    pool: np.ndarray,
    start: int,
    end: int,
    centre: np.ndarray,
    scales: np.ndarray,
    squares: np.ndarray,
    leaders: Leaders,
) -> None:
    """Fill in `leaders`, and the `squares` from the centre to each of `pool[start:end]`."""
    numbers, least, columns = leaders
    for lane in range(len(least)):
        least[lane] = np.inf
        numbers[lane] = len(points)
    for i in range(start, end):
        square = 0.0
        for j in range(len(centre)):
            square += ((points[pool[i], j] - centre[j]) * scales[j]) ** 2
        squares[i - start] = square
        lane = len(least) - 1
        if square < least[lane]:
            while lane and least[lane - 1] > square:
                least[lane] = least[lane - 1]
                numbers[lane] = numbers[lane - 1]
                lane -= 1
            least[lane] = square
            numbers[lane] = pool[i]
    for j in range(len(centre)):
        for lane in range(len(least)):
            columns[j, lane] = points[min(numbers[lane], len(points) - 1), j]


@inline_no_refcount
def _beaten_by(
    points: np.ndarray, point: int, square: float, widths: np.ndarray, leaders: Leaders
) -> int:
    """A bit for each leader that ranks before `point` all over the box.

    Over the box, the most by which a leader s can be further than p, in squared distance, is
    |c - s|² - |c - p|² + Σ width |p - s|, where c is the centre. Of two copies, the first ranks
    first.
    """
    numbers, least, columns = leaders
    lanes = 0
    for at in range(0, len(least), _LANES):
        swing = simd.splat(0.0, _LANES)
        for j in range(len(widths)):
            gap = simd.load(columns, j * len(least) + at, _LANES) - points[point, j]
            swing = simd.fma(simd.maximum(gap, 0.0 - gap), widths[j], swing)
        is_nearer = simd.load(least, at, _LANES) + swing < square * (1 - _ROUNDING)
        is_earlier_copy = (swing == 0) & (simd.load(numbers, at, _LANES) < point)
        lanes |= simd.bits(is_nearer | is_earlier_copy) << at
    return lanes


@inline_no_refcount
def _class_with_quorum(
    codes: np.ndarray, kept: np.ndarray, beaten: np.ndarray, leaders: np.ndarray, quorum: int
) -> int:
    """The class that `quorum` of the k nearest have all over the box, or NO_CLASS.

    The k `leaders` are the nearest at its centre, and the `kept` all that can be, each `beaten` by
    some leaders. Only a class with a majority among the leaders can do (Boyer and Moore's vote).
    """
    k = len(leaders)
    if quorum > k:
        return NO_CLASS
    if codes[kept[0]] == codes[kept[-1]]:
        return codes[kept[0]]
    if k == 1:
        return NO_CLASS
    code = lead = 0
    for point in leaders:
        code = code if lead else codes[point]
        lead += 1 if codes[point] == code else -1
    rivals = 0
    for point in kept:
        rivals += codes[point] != code
    # A leader is sure to be among the k nearest if it beats all but k, itself included.
    sure = 0
    for lane in range(k if quorum < k and len(kept) <= 4 * k else 0):
        if codes[leaders[lane]] == code:
            unbeaten = 0
            for i in range(len(kept)):
                unbeaten += ~beaten[i] >> lane & 1
            sure += unbeaten <= k
    return code if max(k - rivals, sure) >= quorum else NO_CLASS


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
    k: int,
    quorum: int,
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
    beaten = np.empty(n + 1, dtype=np.int64)
    centre, widths = np.empty(d), np.empty(d)
    n_leaders = (k + 2 * _LANES - 2) // _LANES * _LANES
    leaders = Leaders(np.empty(n_leaders, np.int32), np.empty(n_leaders), np.empty((d, n_leaders)))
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
            half = (high - low) / 2 + 2.0**-50 * (abs(centre[j]) * scales[j] + high)
            widths[j] = 2 * half * scales[j]
        pool = _with_room(pool, 2 * end - start + 1)
        _find_leaders(points, pool, start, end, centre, scales, squares, leaders)
        count = 0
        for i in range(start, end):
            pool[end + count] = pool[i]
            beaten[count] = _beaten_by(points, pool[i], squares[i - start], widths, leaders)
            count += simd.count_bits(beaten[count]) < k
        kept = end + count
        child = 0
        entry = NO_CLASS
        if leaders.numbers[k - 1] < n:  # or else their squares have overflowed
            entry = _class_with_quorum(codes, pool[end:kept], beaten, leaders.numbers[:k], quorum)
        if entry == NO_CLASS and (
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
        elif entry == NO_CLASS and count <= longest:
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
