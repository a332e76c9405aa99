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
def insert(least: np.ndarray, squares: np.ndarray, start: int, lanes: int) -> None:
    """Sort into `least` the `squares` from `start` on whose bits are set in `lanes`.

    Each place takes the median of itself, the place before and the new value, with no branch.
    """
    head = simd.load(least, 0, _LANES)
    while lanes:
        square = simd.get(squares, start + simd.lowest_bit(lanes))
        lanes &= lanes - 1
        before = head
        head = simd.minimum(head, simd.maximum(simd.shift_in(head, 0), square))
        for at in range(_LANES, len(least), _LANES):
            block = simd.load(least, at, _LANES)
            moved = simd.shift_in(block, simd.last(before))
            simd.store(least, at, simd.minimum(block, simd.maximum(moved, square)))
            before = block
    simd.store(least, 0, head)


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
    squares: np.ndarray,
    points: np.ndarray | None,
    limit: float,
    rows: np.ndarray,
    row: int,
    voters: Neighbours,
    must_measure: bool,
) -> None:
    """Make the row's k nearest its `voters`: all are among the `points` seen within `limit`.

    If those are just k, they are measured and ranked only if they `must_measure`. Without
    `points`, a square's place is its point.
    """
    count = len(squares)
    n_close = 0
    for start in range(0, count, 64):
        n_close += simd.count_bits(_within(squares, start, count, limit))
    must_measure |= n_close != voters.indices.shape[1]
    if must_measure:
        forget(voters, ZERO)
    place = 0
    for start in range(0, count, 64):
        lanes = _within(squares, start, count, limit)
        while lanes:
            point = start + simd.lowest_bit(lanes)
            lanes &= lanes - 1
            if points is not None:
                point = np.int64(simd.get(points, point))
            if must_measure:
                offer(base, point, rows, row, voters, ZERO)
            else:
                simd.put(voters.indices, place, point)
                place += 1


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
