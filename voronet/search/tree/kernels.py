"""Branch and bound in the bounding-volume hierarchy: depth first, the nearest box first."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.base_points import NONE_EXCLUDED, Neighbours
from voronet.search.costs import TREE_VISIT, TREE_VISIT_AXIS
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import (
    FAR_SQUARE,
    INFINITY,
    LANE,
    LARGEST,
    NO_POINT,
    ZERO,
    is_padding,
    last_square,
    offer,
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
    index: Tree, node: int, work: np.ndarray, opened: np.ndarray, n_opened: int, height: int
) -> None:
    """Bound the node's children, list it, and push it on the stack."""
    d, width = index.basis.shape
    at = (node - len(index.leaves)) * d * 2 * LANES
    squares = simd.splat(np.float32(0), LANES)
    for j in range(d):
        low = simd.load(index.boxes, at + 2 * j * LANES, LANES)
        high = simd.load(index.boxes, at + (2 * j + 1) * LANES, LANES)
        squares = simd.add_square(squares, simd.outside(simd.get(work, j), low, high))
    simd.store(work, width + n_opened * LANES, squares)
    simd.put(opened, n_opened, node)
    simd.put(opened, len(index.boxes) + height, n_opened)


@inline_no_refcount
def _leaf_squares(leaves: np.ndarray, leaf: int, work: np.ndarray) -> simd.Vector:
    d = leaves.shape[1]
    squares = simd.splat(np.float32(0), LANES)
    for j in range(d):
        column = simd.load(leaves, (leaf * d + j) * LANES, LANES)
        squares = simd.add_square(squares, column - simd.get(work, j))
    return squares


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
                _open(index, item, work, opened, n_opened, height)
                n_opened += 1
                height += 1
            else:
                squares = _leaf_squares(leaves, item, work)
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
                            height = n_opened
                            for i in range(n_opened):
                                simd.put(opened, len(boxes) + i, i)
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


@kernel
def nearest(
    bound: BoundArguments, rows: np.ndarray, excluded: np.ndarray, found: Neighbours
) -> float:
    index, base = unpack(bound)
    _, basis, scale, boxes, leaves, members, classes, _ = index
    d = rows.shape[1]
    work = np.empty(basis.shape[1] + len(boxes) * LANES, dtype=np.float32)
    opened = np.empty(2 * len(boxes), dtype=np.int32)
    visits = 0
    for row in range(len(rows)):
        square = _project(index, rows, row, work)
        if not square < FAR_SQUARE:
            continue
        length = np.sqrt(square)
        limit = LARGEST
        item = len(members) - 1
        n_opened = height = ZERO
        while True:
            visits += 1
            if item >= len(leaves):
                _open(index, item, work, opened, n_opened, height)
                n_opened += 1
                height += 1
            else:
                allowed = simd.load(classes, item * LANES, LANES) != excluded[row]
                squares = simd.where(allowed, _leaf_squares(leaves, item, work), INFINITY)
                while simd.bits(squares <= limit):
                    lane = simd.lowest_bit(simd.bits(squares == simd.least(squares)))
                    squares = simd.where(simd.load(LANE, 0, LANES) == lane, INFINITY, squares)
                    point = np.int64(members[item, lane])
                    if not is_padding(members, item, lane) and offer(base, point, rows, row, found):
                        limit = min(reach(last_square(found, row, scale), length, d), LARGEST)
            item, height = _next(index, work, opened, height, limit, excluded[row])
            if not height:
                break
    return float(visits * (TREE_VISIT + TREE_VISIT_AXIS * d))
