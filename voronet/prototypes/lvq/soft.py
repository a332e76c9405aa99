"""Adam on the generalised cross-entropy of a softmax over log distances: the default rule.

A prototype at squared distance s gets the weight ``s ** -beta``, for an inverse temperature beta,
and p is the share of a row's weight that its own class holds. Only ratios of distances count, so
dense and sparse regions are learnt alike, and far outliers hardly pull. The cost
``(1 - p ** q) / q`` (Zhang and Sabuncu 2018) is bounded, so that wrong labels cannot dominate it.
"""

from typing import Any, NamedTuple

import numpy as np

from voronet.prototypes import settings
from voronet.prototypes.distances import LANES, Tiles, closest, measure, tiled
from voronet.prototypes.settings import BATCH, SHARED_VARIANCE
from voronet.support import simd
from voronet.support.arrays import LabelledRows
from voronet.support.jit import inline, kernel


class _SoftState(NamedTuple):
    points: np.ndarray  # (n, d)
    radii: np.ndarray  # (n,)
    mean: np.ndarray  # (n, d) Adam's moments
    variance: np.ndarray
    downhill: np.ndarray  # (n, d) minus this batch's gradient, times the radii


def descend(
    data: LabelledRows,
    drawn: np.ndarray,
    start: LabelledRows,
    radii: np.ndarray,
    moments: np.ndarray,
    rates: np.ndarray,
    beta: float,
    jitter: float,
) -> LabelledRows:
    """One step of Adam for each of `rates`, on the next BATCH columns of `drawn` (3, rows).

    A column (i, a, b) stands for the row ``x[i] + jitter * (x[a] - x[b])``. A prototype's steps
    are in proportion to its radius. `moments` (2, prototypes, d) is updated in place.
    """
    points = start.rows.copy()
    real = points.dtype.type
    radii = radii.clip(min=np.finfo(real).tiny ** 0.4).astype(real)
    state = _SoftState(points, radii, moments[0], moments[1], np.zeros_like(points))
    _descend(data, drawn, rates, tiled(*start), state, real(beta), real(jitter))
    return LabelledRows(points, start.codes)


@kernel
def _descend(
    data: LabelledRows,
    drawn: np.ndarray,
    rates: np.ndarray,
    tiles: Tiles,
    state: _SoftState,
    beta: Any,
    jitter: Any,
) -> None:
    rows, codes = data
    values, classes, squares = tiles
    points, radii, _, _, downhill = state
    real = rows.dtype.type
    x = np.empty((1, rows.shape[1]), real)  # the jittered row
    near = np.empty(len(points), np.int64)  # the prototypes that count for it
    weights = np.empty(len(points), real)
    reach = real(np.exp(settings.FAINT_LOG_WEIGHT / beta))
    safe = real(np.exp(settings.SAFE_LOG_WEIGHT / beta))
    for t in range(len(rates)):
        for at in range(t * BATCH, (t + 1) * BATCH):
            i, u, v = drawn[0, at], drawn[1, at], drawn[2, at]
            for j in range(rows.shape[1]):
                x[0, j] = rows[i, j] + jitter * (rows[u, j] - rows[v, j])
            code = codes[i]
            measure(values, squares, x, 0)
            a = closest(squares, classes, code, True)[1]
            b = closest(squares, classes, code, False)[1]
            if not (0 < b < a * safe and (a + b) * reach < np.inf):
                continue
            count = 0
            like_total = unlike_total = 0.0
            for first in range(0, len(squares), LANES):
                some = simd.load(squares, first, LANES)
                own = simd.bits(simd.load(classes, first, LANES) == code)
                hits = simd.bits(some <= a * reach) & own | simd.bits(some <= b * reach) & ~own
                while hits:
                    k = first + simd.lowest_bit(hits)
                    hits &= hits - 1
                    like = classes[k] == code
                    weight = ((a if like else b) / squares[k]) ** beta
                    like_total += weight if like else 0.0
                    unlike_total += 0.0 if like else weight
                    near[count], weights[count] = k, weight
                    count += 1
            p = like_total / (like_total + unlike_total * (a / b) ** beta)
            derivative = (1 - p) * p**settings.GCE_Q
            for place in range(count):
                k = near[place]
                total = like_total if classes[k] == code else -unlike_total
                share = derivative * weights[place] / total
                # The radius below bounds the gradient of a row that lies on a prototype.
                factor = real(share * radii[k] / (squares[k] + 0.1 * radii[k] * radii[k]))
                for j in range(rows.shape[1]):
                    downhill[k, j] += factor * (x[0, j] - points[k, j])
        _adam_step(values, state, rates[t])


@inline
def _adam_step(values: np.ndarray, state: _SoftState, rate: float) -> None:
    points, radii, mean, variance, downhill = state
    real = points.dtype.type
    n, d = points.shape
    for k in range(n):
        for j in range(d):
            m = real(0.9) * mean[k, j] + real(0.1) * downhill[k, j]
            v = real(0.99) * variance[k, j] + real(0.01) * downhill[k, j] * downhill[k, j]
            # An idle prototype's moments would decay to subnormal numbers, which are slow.
            mean[k, j] = m if abs(m) > real(1e-15) else real(0)
            variance[k, j] = v if v > real(1e-30) else real(0)
            downhill[k, j] = 0
        total = 1e-6
        for j in range(d):
            total += variance[k, j]
        shared = real(SHARED_VARIANCE * total / d)
        size = real(rate * radii[k] / np.sqrt(d))
        for j in range(d):
            deviation = np.sqrt(shared + real(1 - SHARED_VARIANCE) * variance[k, j])
            points[k, j] += size * mean[k, j] / deviation
        for j in range(d):
            values[k // LANES, j, k % LANES] = points[k, j]
