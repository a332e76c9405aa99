"""Measures every site, four rows at a time: the fastest way through a small codebook."""

import numpy as np

from voronet.search.indexes import SCAN_LANES, UNANSWERED
from voronet.search.kernels.binding import Held, unpack
from voronet.search.kernels.settle import FAR, closer, exact_square, only_within, outcome, reach
from voronet.support import simd
from voronet.support.jit import kernel


@kernel
def classify(held: Held, rows: np.ndarray, answers: np.ndarray) -> float:
    index, sites, codes = unpack(held)
    origin, scale, panels = index
    d, width = rows.shape[1], len(panels) * SCAN_LANES
    # Four rows' squares, their minima, their squared lengths, then the rows themselves.
    minima, sizes = 4 * width, 4 * width + 4
    work, q = np.empty(sizes + 4 + 4 * d, dtype=np.float32), sizes + 4
    for first in range(0, len(rows), 4):
        for i in range(4):
            row, sums, rest = min(first + i, len(rows) - 1), simd.splat(0.0, 8), 0.0
            for j in range(0, d - 7, 8):
                values = simd.convert(simd.load(rows, row * d + j, 8), np.float64)
                values = (values - simd.load(origin, j, 8)) * scale
                sums = simd.fma(values, values, sums)
                simd.store(work, q + i * d + j, simd.convert(values, np.float32))
            for j in range(d - d % 8, d):
                value = (rows[row, j] - origin[j]) * scale
                work[q + i * d + j], rest = value, rest + value * value
            work[sizes + i] = simd.total(sums) + rest
        m0 = m1 = m2 = m3 = simd.splat(np.float32(np.inf), SCAN_LANES)
        for at in range(0, width, SCAN_LANES):
            s0 = s1 = s2 = s3 = simd.splat(np.float32(0), SCAN_LANES)
            for j in range(d):
                column = simd.load(panels, at * d + j * SCAN_LANES, SCAN_LANES)
                s0 = simd.add_square(s0, column - simd.get(work, q + j))
                s1 = simd.add_square(s1, column - simd.get(work, q + d + j))
                s2 = simd.add_square(s2, column - simd.get(work, q + 2 * d + j))
                s3 = simd.add_square(s3, column - simd.get(work, q + 3 * d + j))
            simd.store(work, at, s0)
            simd.store(work, width + at, s1)
            simd.store(work, 2 * width + at, s2)
            simd.store(work, 3 * width + at, s3)
            m0, m1 = simd.minimum(m0, s0), simd.minimum(m1, s1)
            m2, m3 = simd.minimum(m2, s2), simd.minimum(m3, s3)
        work[minima], work[minima + 1] = simd.least(m0), simd.least(m1)
        work[minima + 2], work[minima + 3] = simd.least(m2), simd.least(m3)
        for i in range(min(4, len(rows) - first)):
            code = UNANSWERED
            if work[sizes + i] < FAR:
                limit = reach(work[minima + i], np.sqrt(work[sizes + i]), d)
                site = only_within(work, i * width, width, limit)
                if site >= 0:
                    code = codes[site]
                else:
                    best = np.inf
                    for site in range(len(sites)):
                        if work[i * width + site] <= limit:
                            square = exact_square(sites, site, rows, first + i)
                            if closer(square, codes[site], best, code):
                                best, code = square, codes[site]
            answers[first + i] = code
    return outcome(answers, len(rows) * (60 + d + width * (d + 4) / 14))
