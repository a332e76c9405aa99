"""Bit-sliced evaluation of a network: 64 rows at once, each plane computed only on demand."""

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.kernels.binding import BoundArguments, unpack
from voronet.search.kernels.refine import outcome
from voronet.support import simd
from voronet.support.jit import kernel


@kernel
def classify(bound: BoundArguments, rows: np.ndarray, answers: np.ndarray) -> float:
    (origin, weights, bias), (starts, planes, flips), cell_class, default_class = unpack(bound)
    d = len(origin)
    columns = np.zeros((d, 64))
    # For each plane, the rows on its positive side, and which 64 rows those are.
    sides = np.full((len(bias), 2), -1, dtype=np.int64)
    for first in range(0, len(rows), 64):
        count = min(64, len(rows) - first)
        # Eight features at a time, so that the columns being written stay in the cache.
        for start in range(0, d, 8):
            for i in range(count):
                for j in range(start, min(start + 8, d)):
                    value = simd.get(rows, (first + i) * d + j) - simd.get(origin, j)
                    simd.put(columns, j * 64 + i, value)
        waiting = 0
        for half in range(0, count, 32):
            squares = simd.splat(0.0, 32)
            for j in range(d):
                squares = simd.add_square(squares, simd.load(columns, j * 64 + half, 32))
            waiting |= simd.bits(squares < np.inf) << half
        waiting &= ~(-2 << (count - 1))
        for i in range(count):
            answers[first + i] = default_class if waiting >> i & 1 else NO_CLASS
        for cell in range(len(cell_class)):
            firing = waiting
            link = starts[cell]
            while firing and link < starts[cell + 1]:
                plane = planes[link]
                if sides[plane, 1] != first:
                    side = 0
                    for half in range(0, count, 32):
                        sums = simd.splat(0.0, 32)
                        for j in range(d):
                            column = simd.load(columns, j * 64 + half, 32)
                            sums = simd.fma(column, simd.get(weights, plane * d + j), sums)
                        side |= simd.bits(sums + bias[plane] >= 0) << half
                    sides[plane, 0], sides[plane, 1] = side, first
                firing &= sides[plane, 0] ^ flips[link]
                link += 1
            waiting &= ~firing
            while firing:
                answers[first + simd.lowest_bit(firing)] = cell_class[cell]
                firing &= firing - 1
            if not waiting:
                break
    return outcome(answers, 0)
