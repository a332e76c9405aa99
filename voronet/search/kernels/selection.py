"""Top-k selection from rounded squares, and the vote of the points selected."""

from typing import NamedTuple

import numpy as np

from voronet.search.base_points import BasePoints, Neighbours, VoteQuery
from voronet.search.kernels.refine import INFINITY, LARGEST, NO_POINT, ZERO, offer, reach
from voronet.search.layout import FAR
from voronet.support import simd
from voronet.support.jit import inline, inline_no_refcount

_LANES = 8
TRUSTED = np.float32((100 * FAR) ** 2)  # a point seen beyond this may have been clipped


class Selection(NamedTuple):
    """Room for the work on some rows."""

    least: np.ndarray  # float32: one row's k least squares so far, sorted, in whole vectors
    voters: Neighbours
    totals: np.ndarray  # (classes,)


@inline
def allocate(query: VoteQuery, n_rows: int) -> Selection:
    """One allocation serves for all, since each costs as much as a row may."""
    k = query.k
    size = n_rows * k
    room = np.empty(2 * size + query.n_classes + (k + _LANES - 1) // _LANES * _LANES // 2)
    squares = room[:size].reshape(n_rows, k)
    indices = room[size : 2 * size].view(np.int64).reshape(n_rows, k)
    totals = room[2 * size : 2 * size + query.n_classes]
    least = room[2 * size + query.n_classes :].view(np.float32)
    return Selection(least, Neighbours(squares, indices), totals)


@inline_no_refcount
def clear(least: np.ndarray) -> None:
    for at in range(0, len(least), _LANES):
        simd.store(least, at, simd.splat(INFINITY, _LANES))


@inline_no_refcount
def insert(least: np.ndarray, squares: np.ndarray, start: int, count: int) -> None:
    """Sort into `least` so many `squares`, a multiple of 8, from `start` on."""
    if len(least) == _LANES:
        head = simd.load(least, 0, _LANES)
        for at in range(start, start + count, _LANES):
            head = simd.keep_least(head, simd.load(squares, at, _LANES))
        simd.store(least, 0, head)
        return
    for place in range(start, start + count):
        square = simd.get(squares, place)
        if square < simd.get(least, len(least) - 1):
            # Each lane takes the median of itself, the lane before and the new square.
            before = np.float32(0)
            for at in range(0, len(least), _LANES):
                block = simd.load(least, at, _LANES)
                moved = simd.maximum(simd.shift_in(block, before), square)
                simd.store(least, at, simd.minimum(block, moved))
                before = simd.last(block)


@inline_no_refcount
def limit_of(square: float, length: float, d: int, power: int) -> np.float32:
    """`reach` in either norm. A sum of d sizes rounds twice as much as the root of d squares."""
    if not square < TRUSTED:
        return LARGEST
    return reach(square, length, d) if power == 2 else reach(square, length * np.sqrt(d), 2 * d)


@inline_no_refcount
def forget(voters: Neighbours, slot: int) -> None:
    k = voters.indices.shape[1]
    for at in range(slot * k, slot * k + k):
        simd.put(voters.squares, at, np.inf)
        simd.put(voters.indices, at, NO_POINT)


@inline_no_refcount
def needs_distances(query: VoteQuery, found: Neighbours | None) -> bool:
    if found is not None:
        return True
    return query.falloff > 0 or query.max_square < np.inf


@inline_no_refcount
def _within(squares: np.ndarray, start: int, end: int, limit: float) -> int:
    """A bit for each of up to 64 squares."""
    lanes = ZERO
    for at in range(start, min(start + 64, end), _LANES):
        lanes |= simd.bits(simd.load(squares, at, _LANES) <= limit) << (at - start)
    return lanes


@inline_no_refcount
def select(
    base: BasePoints,
    selection: Selection,
    squares: np.ndarray,
    points: np.ndarray | None,
    first: int,
    count: int,
    limit: float,
    rows: np.ndarray,
    row: int,
    must_measure: bool,
) -> None:
    """Make the row's k nearest its voters: all are among the `count` points seen within `limit`.

    If those are just k, they are measured and ranked only if they `must_measure`. The `squares`
    are of the `points` from `first` on; or without those, they start at `first` and are of all.
    """
    least, voters, _ = selection
    k = voters.indices.shape[1]
    offset = first if points is None else ZERO
    end = offset + count
    n_close = 0
    for start in range(offset, end, 64):
        n_close += simd.count_bits(_within(squares, start, end, limit))
    # Offered in their rounded order, the points seldom move, and no branch is mispredicted.
    is_presorted = must_measure and n_close == k and k <= _LANES
    is_offered = n_close != k or (must_measure and not is_presorted)
    if is_offered:
        forget(voters, ZERO)
    head = simd.load(least, 0, _LANES)
    free = ~ZERO
    place = ZERO
    for start in range(offset, end, 64):
        lanes = _within(squares, start, end, limit)
        while lanes:
            at = start + simd.lowest_bit(lanes)
            lanes &= lanes - 1
            point = at - first if points is None else np.int64(simd.get(points, first + at))
            if is_offered:
                offer(base, point, rows, row, voters, ZERO, k)
                continue
            if is_presorted:
                place = simd.lowest_bit(free & ~simd.bits(head < simd.get(squares, at)))
                free &= ~(1 << place)
            simd.put(voters.indices, place, point)
            place += 1
    for place in range(k if is_presorted else 0):
        point = simd.get(voters.indices, place)
        simd.put(voters.squares, place, np.inf)
        simd.put(voters.indices, place, NO_POINT)
        offer(base, point, rows, row, voters, ZERO, place + 1)


@inline_no_refcount
def _tally(
    query: VoteQuery,
    codes: np.ndarray,
    selection: Selection,
    start: int,
    shares: np.ndarray | None,
    row: int,
) -> int:
    """As `Vote.shares`; returns the winner, or the number of classes for an outlier."""
    _, (squares, indices), totals = selection
    nearest = simd.get(squares, start)
    if nearest > query.max_square:
        return query.n_classes
    end = start + query.k
    for at in range(start, end):
        code = simd.get(codes, simd.get(indices, at))
        simd.put(indices, at, code)
        simd.put(totals, code, 0.0)
    total = 0.0
    for at in range(start, end):
        square = simd.get(squares, at)
        vote = 1.0
        if query.falloff and square > nearest:
            vote = np.sqrt(nearest) / np.sqrt(square) if query.falloff == 1 else nearest / square
        code = simd.get(indices, at)
        simd.put(totals, code, simd.get(totals, code) + vote)
        total += vote
    winner = ZERO
    most = -1.0
    for at in range(start, end):
        code = simd.get(indices, at)
        share = simd.get(totals, code) / total
        if shares is not None:
            simd.put(shares, row * query.n_classes + code, share)
        wins = (share > most) | ((share == most) & (code < winner))
        winner = code if wins else winner
        most = max(most, share)
    return winner


@inline_no_refcount
def conclude(
    query: VoteQuery,
    codes: np.ndarray,
    selection: Selection,
    slot: int,
    shares: np.ndarray | None,
    found: Neighbours | None,
    row: int,
) -> int:
    """Write what is wanted of the voters in `slot`, and return the row's answer."""
    start = slot * query.k
    if found is None:
        if simd.get(selection.voters.indices, start + query.k - 1) < 0:
            return NO_POINT  # only a damaged index shows fewer than k points
        return _tally(query, codes, selection, start, shares, row)
    square = 0.0
    for at in range(query.k):
        # Bisectors order points whose rounded squares may say otherwise.
        square = max(square, simd.get(selection.voters.squares, start + at))
        simd.put(found.squares, row * query.k + at, square)
        simd.put(found.indices, row * query.k + at, simd.get(selection.voters.indices, start + at))
    return ZERO


@inline_no_refcount
def carry(query: VoteQuery, code: int, shares: np.ndarray | None, row: int) -> int:
    """The answer of a row at which this class has the quorum."""
    if shares is not None:
        simd.put(shares, row * query.n_classes + code, 1.0)
    return code
