"""Which side of each plane each row is on, as bits, and the questions asked of them."""

import numpy as np

from voronet.support import simd
from voronet.support.jit import kernel


@kernel
def record(
    columns: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    first: int,
    by_plane: np.ndarray,
    by_row: np.ndarray,
) -> None:
    """Set the bits of the planes numbered from `first`. `columns` is (words, d, 64 rows)."""
    words, d = columns.shape[:2]
    for word in range(words):
        for group in range(first // 64, (first + len(bias) + 63) // 64):
            start, end = max(first, group * 64), min(first + len(bias), group * 64 + 64)
            turned = simd.splat(np.int64(0), 64)
            for k in range(start, end):
                sums = simd.splat(bias[k - first], 64)
                for j in range(d):
                    column = simd.load(columns, (word * d + j) * 64, 64)
                    sums = simd.fma(column, simd.get(weights, (k - first) * d + j), sums)
                by_plane[k, word] = simd.bits(sums >= 0)
                turned = simd.where(sums >= 0, turned | 1 << k % 64, turned)
            others = ~(-1 << start % 64 & ~(-2 << (end - 1) % 64))
            at = (group * words + word) * 64
            simd.store(by_row, at, simd.load(by_row, at, 64) & others | turned)


@kernel
def near(
    by_plane: np.ndarray, links: np.ndarray, wanted: np.ndarray, beside: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The `wanted` rows inside a cell and, if `beside`, those that just one link keeps out.

    Returns their numbers, and for each 0 if it is inside, or else 1 + that link's place.
    """
    planes = np.flatnonzero(links)
    words = len(wanted)
    inside = wanted.copy()
    once = np.zeros(words, np.int64)
    for k in planes:
        flip = np.int64(links[k] >> 1)
        for word in range(words):
            kept = by_plane[k, word] ^ flip
            once[word] = once[word] & kept | inside[word] & ~kept
            inside[word] &= kept
    rows = np.empty(64 * words, np.int64)
    groups = np.empty(64 * words, np.int64)
    n = 0
    for group in range(1 + len(planes) if beside else 1):
        k = planes[group - 1] if group else np.int64(0)
        for word in range(words):
            bits = once[word] & ~(by_plane[k, word] ^ links[k] >> 1) if group else inside[word]
            while bits:
                rows[n] = 64 * word + simd.lowest_bit(bits)
                groups[n] = group
                bits &= bits - 1
                n += 1
    return rows[:n], groups[:n]


@kernel
def critical(
    rows: np.ndarray,
    groups: np.ndarray,
    priority: int,
    priorities: np.ndarray,
    own_cover: np.ndarray,
    earlier_cover: np.ndarray,
    row_weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the rows `near` a cell, those that are right or wrong by its firing alone.

    Returns them and their groups, in the arrays given, and what firing gains for each.
    """
    gains = np.empty(len(rows))
    n = 0
    for i in range(len(rows)):
        row, group = rows[i], groups[i]
        own = priorities[row] == priority
        inside = group == 0
        rows[n], groups[n] = row, group
        gains[n] = row_weights[row] if own else -row_weights[row]
        no_other_earlier = earlier_cover[row] == int(inside and not own)
        no_other_own = own_cover[row] == int(inside and own)
        # Each row is written, and kept by advancing: a branch here would be mispredicted.
        n += int(no_other_earlier & (no_other_own == own))
    return rows[:n], groups[:n], gains[:n]


@kernel
def add_up(
    by_row: np.ndarray, rows: np.ndarray, groups: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """Set `sums[g, k]` to the values of group g's rows that turn plane k on. Groups ascend."""
    width = sums.shape[1]
    start = 0
    while start < len(rows):
        end = start + np.searchsorted(groups[start:], groups[start] + 1)
        for word in range(width // 64):
            total = simd.splat(np.float32(0), 64)
            for i in range(start, end):
                on = simd.flags(simd.get(by_row, word * by_row.shape[1] + simd.get(rows, i)))
                total = simd.where(on, total + simd.get(values, i), total)
            simd.store(sums, groups[start] * width + 64 * word, total)
        start = end
