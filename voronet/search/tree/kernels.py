"""Branch and bound in the bounding-volume hierarchy: depth first, the nearest box first."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.base_points import NONE_EXCLUDED, Neighbours
from voronet.search.costs import SELECT_POINT, TREE_VISIT, TREE_VISIT_AXIS
from voronet.search.kernels import selection
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import (
    FAR_SQUARE,
    INFINITY,
    LANE,
    LARGEST,
    NO_POINT,
    SQUARES,
    ZERO,
    add_term,
    as_square,
    outcome,
    precedes,
    reach,
)
from voronet.search.tree.index import LANES, Tree
from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

# A traversal has two arrays. `work` holds the row, then for each node opened the bounds of its
# children, infinite once visited. `opened` lists those nodes; its second half is a stack of the
# places in that list that may have children left to visit.


@inline_no_refcount
def _project(index: Tree, rows: np.ndarray, row: int, work: np.ndarray) -> float:
    """Put the row, in the tree's frame, at the start of `work`. Returns its squared length."""
    d, width = index.basis.shape
    sums = simd.splat(0.0, 8)
    for k in range(0, width, 8):
        values = simd.splat(0.0, 8)
        for j in range(d):
            step = simd.get(rows, row * d + j) - simd.get(index.origin, j)
            values = simd.fma(simd.load(index.basis, j * width + k, 8), step, values)
        sums = simd.add_square(sums, values)
        simd.store(work, k, simd.convert(values, np.float32))
    return simd.total(sums)


@inline_no_refcount
def _open(
    index: Tree,
    power: int,
    node: int,
    work: np.ndarray,
    opened: np.ndarray,
    n_opened: int,
    height: int,
) -> None:
    """Bound the node's children, list it, and push it on the stack."""
    d, width = index.basis.shape
    at = (node - len(index.leaves)) * d * 2 * LANES
    squares = simd.splat(np.float32(0), LANES)
    for j in range(d):
        low = simd.load(index.boxes, at + 2 * j * LANES, LANES)
        high = simd.load(index.boxes, at + (2 * j + 1) * LANES, LANES)
        squares = add_term(squares, simd.outside(simd.get(work, j), low, high), power)
    simd.store(work, width + n_opened * LANES, as_square(squares, power))
    simd.put(opened, n_opened, node)
    simd.put(opened, len(index.boxes) + height, n_opened)


@inline_no_refcount
def _leaf_squares(leaves: np.ndarray, power: int, leaf: int, work: np.ndarray) -> simd.Vector:
    d = leaves.shape[1]
    squares = simd.splat(np.float32(0), LANES)
    for j in range(d):
        column = simd.load(leaves, (leaf * d + j) * LANES, LANES)
        squares = add_term(squares, column - simd.get(work, j), power)
    return as_square(squares, power)


@inline_no_refcount
def _next(
    index: Tree, work: np.ndarray, opened: np.ndarray, height: int, limit: float, skipped: int
) -> tuple[int, int]:
    """The next child within `limit` that is not all of the `skipped` class, and the height of
    the stack, which is 0 if there is none."""
    while height:
        top = simd.get(opened, len(index.boxes) + height - 1)
        at = simd.get(opened, top) * LANES
        bounds = index.basis.shape[1] + top * LANES
        squares = simd.load(work, bounds, LANES)
        due = (squares <= limit) & (simd.load(index.classes, at, LANES) != skipped)
        if simd.bits(due):
            # The lane's number takes the place of the bound's last bits.
            lanes = simd.load(LANE, 0, LANES)
            keys = (simd.reinterpret(squares) & -LANES) | lanes
            lane = simd.least(simd.where(due, keys, 0x7FFFFFFF)) & (LANES - 1)
            simd.store(work, bounds, simd.where(lanes == lane, INFINITY, squares))
            return np.int64(simd.get(index.members, at + lane)), height  # type: ignore[return-value]
        height -= 1
    return 0, height


@inline_no_refcount
def _reopen(index: Tree, opened: np.ndarray, n_opened: int) -> int:
    """Put every node opened back on the stack, and return its height."""
    for i in range(n_opened):
        simd.put(opened, len(index.boxes) + i, i)
    return n_opened


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    """Skips the boxes that hold only the leading class. If a rival then comes too close to call,
    a second pass skips nothing, and ranks exactly."""
    index, base = unpack(bound)
    _, basis, _, boxes, leaves, members, classes, safe_squares = index
    d = rows.shape[1]
    root = len(members) - 1
    work = np.empty(basis.shape[1] + len(boxes) * LANES, dtype=np.float32)
    opened = np.empty(2 * len(boxes), dtype=np.int32)
    visits = 0
    for row in range(len(rows)):
        square = _project(index, rows, row, work)
        if not square < FAR_SQUARE:
            answers[row] = NO_CLASS
            continue
        length = np.sqrt(square)
        best = rival = INFINITY
        limit = LARGEST
        code = skipped = NONE_EXCLUDED
        is_close_call = False
        leader = NO_POINT
        item = root
        n_opened = height = ZERO
        while True:
            visits += 1
            if item >= len(leaves):
                _open(index, SQUARES, item, work, opened, n_opened, height)
                n_opened += 1
                height += 1
            else:
                squares = _leaf_squares(leaves, SQUARES, item, work)
                safe = simd.bits(squares < simd.load(safe_squares, item * LANES, LANES))
                if safe:
                    code = simd.get(classes, item * LANES + simd.lowest_bit(safe))
                    break
                near = simd.bits(squares <= limit)
                if near and not is_close_call:
                    least = simd.least(squares)
                    if least < best:
                        lane = simd.lowest_bit(simd.bits(squares == least))
                        if simd.get(classes, item * LANES + lane) != code:
                            # What was skipped is now a rival: every opened node is due again.
                            code = skipped = simd.get(classes, item * LANES + lane)
                            rival = best
                            height = _reopen(index, opened, n_opened)
                        best = least
                        limit = reach(least, length, d)
                    others = simd.load(classes, item * LANES, LANES) != code
                    rival = min(rival, simd.least(simd.where(others, squares, INFINITY)))
                while near and is_close_call:
                    point = np.int64(members[item, simd.lowest_bit(near)])
                    near &= near - 1
                    if precedes(base, point, leader, rows, row):
                        leader = point  # type: ignore[assignment]
                        code = simd.get(base.codes, point)
            item, height = _next(index, work, opened, height, limit, skipped)
            if not height:
                if is_close_call or rival > limit:
                    break
                is_close_call = True
                skipped = NONE_EXCLUDED
                item = root
                n_opened = 0
        answers[row] = code
    return outcome(answers, visits * (TREE_VISIT + TREE_VISIT_AXIS * d))


@inline_no_refcount
def _count_sides(
    seen: np.ndarray, kinds: np.ndarray, count: int, code: int, inner: float, horizon: float
) -> tuple[int, int]:
    """How many points seen within `inner` have this class, and how many within `horizon` not."""
    own = others = ZERO
    for at in range(0, count, LANES):
        squares = simd.load(seen, at, LANES)
        classes = simd.load(kinds, at, LANES)
        own += simd.count_bits(simd.bits((squares <= inner) & (classes == code)))
        others += simd.count_bits(simd.bits((squares <= horizon) & (classes != code)))
    return own, others


@kernel
def nearest(
    bound: BoundArguments,
    shares: np.ndarray | None,
    found: Neighbours | None,
    excluded: np.ndarray | None,
    rows: np.ndarray,
    answers: np.ndarray,
) -> float:
    """Puts off the boxes that hold only the nearest point's class, since they can only add to its
    votes, and those beyond its quorum. They are searched only if it then lacks the quorum."""
    index, base, query = unpack(bound)
    _, basis, _, boxes, leaves, members, classes, safe_squares = index
    k, quorum, _, _, _ = query
    d = rows.shape[1]
    power = base.power
    # The traversal's arrays, then the squares, points and classes of the leaves that came close.
    n_bounds = basis.shape[1] + len(boxes) * LANES
    n_lanes = len(leaves) * LANES
    words = np.empty(n_bounds + 3 * n_lanes + 2 * len(boxes), dtype=np.int32)
    work = words[:n_bounds].view(np.float32)
    seen = words[n_bounds : n_bounds + n_lanes].view(np.float32)
    points = words[n_bounds + n_lanes :]
    kinds = points[n_lanes:]
    opened = kinds[n_lanes:]
    room = selection.allocate(query, 1)
    least = room.least
    must_measure = selection.needs_distances(query, found)
    visits = 0
    for row in range(len(rows)):
        square = _project(index, rows, row, work)
        if not square < FAR_SQUARE:
            answers[row] = NO_CLASS
            continue
        length = np.sqrt(square)
        banned = np.int64(NONE_EXCLUDED)
        if excluded is not None:
            banned = excluded[row]
        skipped = banned
        may_stop = quorum <= k
        selection.clear(least)
        inner = INFINITY  # the leading class may have its quorum within this
        limit = horizon = LARGEST  # of the points that are kept, and of the boxes that are due
        item = len(members) - 1
        n_opened = height = n_seen = n_rivals = ZERO
        while True:
            visits += 1
            if item >= len(leaves):
                _open(index, power, item, work, opened, n_opened, height)
                n_opened += 1
                height += 1
            else:
                numbers = simd.load(members, item * LANES, LANES)
                codes = simd.load(classes, item * LANES, LANES)
                # A short leaf repeats its last point.
                allowed = (numbers != simd.shift_in(numbers, -1)) & (codes != banned)
                squares = simd.where(allowed, _leaf_squares(leaves, power, item, work), INFINITY)
                safe = simd.bits(squares < simd.load(safe_squares, item * LANES, LANES))
                if safe and may_stop:
                    skipped = np.int64(simd.get(classes, item * LANES + simd.lowest_bit(safe)))
                    break
                if simd.bits(squares <= limit):
                    simd.store(seen, n_seen, squares)
                    simd.store(points, n_seen, numbers)
                    simd.store(kinds, n_seen, codes)
                    if may_stop and simd.bits(squares < simd.get(least, 0)):
                        lane = simd.lowest_bit(simd.bits(squares == simd.least(squares)))
                        if simd.get(kinds, n_seen + lane) != skipped:
                            skipped = np.int64(simd.get(kinds, n_seen + lane))
                            n_rivals = k if n_seen else ZERO
                            inner = INFINITY
                            height = _reopen(index, opened, n_opened)
                    selection.insert(least, seen, n_seen, LANES)
                    n_seen += LANES
                    kth = simd.get(least, k - 1)
                    limit = horizon = selection.limit_of(kth, length, d, power)
                    if may_stop:
                        n_rivals += simd.count_bits(
                            simd.bits((squares <= kth) & (codes != skipped))
                        )
                        inner = min(inner, simd.get(least, min(quorum + n_rivals, k) - 1))
                        horizon = selection.limit_of(inner, length, d, power)
            item, height = _next(index, work, opened, height, horizon, skipped)
            if not height and may_stop:
                own, others = _count_sides(seen, kinds, n_seen, skipped, inner, horizon)
                if inner < selection.TRUSTED and own >= quorum and others <= k - quorum:
                    break
                may_stop = False
                skipped = banned
                horizon = limit
                height = _reopen(index, opened, n_opened)
                item, height = _next(index, work, opened, height, horizon, skipped)
            if not height:
                break
        if may_stop:
            answers[row] = selection.carry(query, skipped, shares, row)
            continue
        selection.select(base, room, seen, points, ZERO, n_seen, limit, rows, row, must_measure)
        answers[row] = selection.conclude(query, base.codes, room, ZERO, shares, found, row)
    cycles = visits * (TREE_VISIT + TREE_VISIT_AXIS * d) + len(rows) * k * SELECT_POINT
    return outcome(answers, cycles)
