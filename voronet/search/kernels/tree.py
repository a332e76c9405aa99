"""Searches the tree, nearest box first, skipping boxes that hold only the leading class."""

import numpy as np

from voronet.search.indexes import HAVEN_UNIT, UNANSWERED
from voronet.search.indexes import TREE_LANES as LANES
from voronet.search.kernels.binding import Held, unpack
from voronet.search.kernels.settle import FAR, LANE, closer, exact_square, outcome, reach
from voronet.support import simd
from voronet.support.jit import kernel

_NO_CLASS = -2
_INFINITY, _LARGEST = np.float32(np.inf), np.float32(3e38)


@kernel
def classify(held: Held, rows: np.ndarray, answers: np.ndarray) -> float:
    index, sites, codes = unpack(held)
    origin, basis, _, boxes, leaves, members, classes, havens = index
    d, n_leaves, n_nodes = rows.shape[1], len(leaves), len(boxes)
    # The row, then for each node opened the bounds of its children, infinite once visited.
    bounds = basis.shape[1]
    work = np.empty(bounds + n_nodes * LANES, dtype=np.float32)
    # The nodes opened, then a stack of those that may have children left to visit.
    opened, stack = np.empty(2 * n_nodes, dtype=np.int32), n_nodes
    cycles, measuring = 0, not len(havens)
    for row in range(len(rows)):
        sums = simd.splat(0.0, 8)
        for k in range(0, bounds, 8):
            values = simd.splat(0.0, 8)
            for j in range(d):
                axis = simd.load(basis, j * bounds + k, 8)
                values = simd.fma(axis, rows[row, j] - origin[j], values)
            sums = simd.add_square(sums, values)
            simd.store(work, k, simd.convert(values, np.float32))
        if not simd.total(sums) < FAR:
            answers[row] = UNANSWERED
            continue
        length = np.sqrt(simd.total(sums))
        best, rival, limit, code = _INFINITY, _INFINITY, _LARGEST, _NO_CLASS
        # A close call is searched again, skipping nothing and measuring in float64.
        exactly, exact_best, skipped = False, np.inf, _NO_CLASS
        item, n_opened, height = n_leaves + n_nodes - 1, 0, 0
        if measuring:
            best, code, skipped = np.float32(0), codes[row], codes[row]
        while True:
            cycles += 50 + 3 * d
            squares = simd.splat(np.float32(0), LANES)
            if item >= n_leaves:
                at = (item - n_leaves) * d * 2 * LANES
                for j in range(d):
                    low = simd.load(boxes, at + 2 * j * LANES, LANES)
                    high = simd.load(boxes, at + (2 * j + 1) * LANES, LANES)
                    squares = simd.add_square(squares, simd.outside(work[j], low, high))
                simd.store(work, bounds + n_opened * LANES, squares)
                simd.put(opened, n_opened, item)
                simd.put(opened, stack + height, n_opened)
                n_opened, height = n_opened + 1, height + 1
            else:
                for j in range(d):
                    column = simd.load(leaves, (item * d + j) * LANES, LANES)
                    squares = simd.add_square(squares, column - work[j])
                if not measuring:
                    haven = simd.load(havens, item * LANES, LANES)
                    safe = simd.bits(squares < haven)
                    if safe:
                        code = simd.get(classes, item * LANES + simd.lowest_bit(safe))
                        break
                near = simd.bits(squares <= limit)
                if near and not exactly:
                    least = simd.least(squares)
                    if least < best:
                        lane = simd.lowest_bit(simd.bits(squares == least))
                        if simd.get(classes, item * LANES + lane) != code:
                            # What was skipped is now a rival: every opened node is due again.
                            code = skipped = simd.get(classes, item * LANES + lane)
                            rival, height = best, n_opened
                            for i in range(n_opened):
                                simd.put(opened, stack + i, i)
                        best, limit = least, reach(least, length, d)
                    others = simd.load(classes, item * LANES, LANES) != code
                    rival = min(rival, simd.least(simd.where(others, squares, _INFINITY)))
                    limit = min(rival, limit) if measuring else limit
                while near and exactly:
                    site, near = members[item, simd.lowest_bit(near)], near & (near - 1)
                    square = exact_square(sites, site, rows, row)
                    if closer(square, codes[site], exact_best, code):
                        exact_best, code = square, codes[site]
            while height:
                top = simd.get(opened, stack + height - 1)
                at = simd.get(opened, top) * LANES
                squares = simd.load(work, bounds + top * LANES, LANES)
                due = (squares <= limit) & (simd.load(classes, at, LANES) != skipped)
                if simd.bits(due):
                    # The lane's number takes the place of the bound's last bits.
                    keys = (simd.reinterpret(squares) & -LANES) | simd.load(LANE, 0, LANES)
                    lane = simd.least(simd.where(due, keys, 0x7FFFFFFF)) & (LANES - 1)
                    squares = simd.where(simd.load(LANE, 0, LANES) == lane, _INFINITY, squares)
                    simd.store(work, bounds + top * LANES, squares)
                    item = simd.get(members, at + lane)
                    break
                height -= 1
            else:
                if exactly or measuring or rival > limit:
                    break
                exactly, skipped = True, _NO_CLASS
                item, n_opened = n_leaves + n_nodes - 1, 0
        answers[row] = int(min(float(rival), 4.0) / HAVEN_UNIT) if measuring else code
    return outcome(answers, cycles)
