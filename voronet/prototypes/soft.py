"""Descent on a soft nearest-prototype rule that has no scale.

A prototype at squared distance s gets the weight ``s ** -sharpness``, and p is the share of a
row's weight that its own class holds. Only ratios of distances count, so dense and sparse regions
are learnt alike, and far outliers hardly pull. The cost ``(1 - p ** Q) / Q`` is bounded, so that
wrong labels cannot dominate it.
"""

from typing import Any, NamedTuple

import numpy as np

from voronet.prototypes.data import Labelled
from voronet.prototypes.tiles import LANES, Tiles, closest, measure, tiled
from voronet.support import simd
from voronet.support.jit import inline, kernel

BATCH = 128
Q = 0.3

_FAINT = 5.0  # weights below exp(-_FAINT) of the largest on their side are left out
_SAFE = 7.0  # so are rows whose nearest rival weighs exp(-_SAFE) of their own prototype
_SHARED = 0.9  # the part of Adam's variance that a prototype's features have in common


class Recipe(NamedTuple):
    """How closely training follows the rows."""

    sharpness: float
    jitter: float


# In order of preference when the evidence is weak. Noise and few rows favour a low sharpness.
RECIPES = (
    Recipe(14, 0.4),
    Recipe(28, 0.4),
    Recipe(6, 0.6),
    Recipe(14, 0.7),
    Recipe(7, 0.3),
    Recipe(20, 0.1),
    Recipe(56, 0.2),
    Recipe(4, 0.6),
)


class _State(NamedTuple):
    points: np.ndarray  # (n, d)
    radii: np.ndarray  # (n,)
    mean: np.ndarray  # (n, d) Adam's moments
    variance: np.ndarray
    pulls: np.ndarray  # (n, d) minus this batch's gradient, times the radii
    row: np.ndarray  # (1, d) the jittered row
    near: np.ndarray  # (n,) the prototypes that count for this row
    weights: np.ndarray  # (n,) and their weights


def descend(
    data: Labelled,
    drawn: np.ndarray,
    start: Labelled,
    radii: np.ndarray,
    moments: np.ndarray,
    rates: np.ndarray,
    recipe: Recipe,
) -> Labelled:
    """One step of Adam for each of `rates`, on the next BATCH columns of `drawn` (3, rows).

    A column (i, a, b) stands for the row ``x[i] + jitter * (x[a] - x[b])``. A prototype's steps
    are in proportion to its radius. `moments` (2, prototypes, d) is updated in place.
    """
    points, n, real = start.points.copy(), len(radii), start.points.dtype.type
    radii = radii.clip(min=np.finfo(real).tiny ** 0.4).astype(real)
    scratch = np.zeros_like(points), points[:1].copy(), np.empty(n, np.int64), np.empty(n, real)
    state = _State(points, radii, moments[0], moments[1], *scratch)
    _descend(*data, drawn, rates, tiled(*start), state, *map(real, recipe))
    return Labelled(points, start.codes)


@kernel
def _descend(
    rows: np.ndarray,
    codes: np.ndarray,
    drawn: np.ndarray,
    rates: np.ndarray,
    tiles: Tiles,
    state: _State,
    sharpness: Any,
    jitter: Any,
) -> None:
    values, classes, squares = tiles
    points, radii, _, _, pulls, x, near, weights = state
    real = rows.dtype.type
    reach, safe = real(np.exp(_FAINT / sharpness)), real(np.exp(_SAFE / sharpness))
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
            count, own, rival = 0, 0.0, 0.0
            for first in range(0, len(squares), LANES):
                some = simd.load(squares, first, LANES)
                mine = simd.bits(simd.load(classes, first, LANES) == code)
                hits = simd.bits(some <= a * reach) & mine | simd.bits(some <= b * reach) & ~mine
                while hits:
                    k = first + simd.lowest_bit(hits)
                    hits &= hits - 1
                    ally = classes[k] == code
                    weight = ((a if ally else b) / squares[k]) ** sharpness
                    own, rival = own + weight * ally, rival + weight * (not ally)
                    near[count], weights[count] = k, weight
                    count += 1
            p = own / (own + rival * (a / b) ** sharpness)
            slope = (1 - p) * p**Q
            for place in range(count):
                k = near[place]
                share = slope * weights[place] / (own if classes[k] == code else -rival)
                # The radius below keeps a row that lies on a prototype from pulling without bound.
                force = real(share * radii[k] / (squares[k] + 0.1 * radii[k] * radii[k]))
                for j in range(rows.shape[1]):
                    pulls[k, j] += force * (x[0, j] - points[k, j])
        _step(values, state, rates[t])


@inline
def _step(values: np.ndarray, state: _State, rate: float) -> None:
    points, radii, mean, variance, pulls, _, _, _ = state
    real, d = points.dtype.type, points.shape[1]
    for k in range(len(points)):
        for j in range(d):
            m = real(0.9) * mean[k, j] + real(0.1) * pulls[k, j]
            v = real(0.99) * variance[k, j] + real(0.01) * pulls[k, j] * pulls[k, j]
            # An idle prototype's moments would decay to subnormal numbers, which are slow.
            mean[k, j] = m if abs(m) > real(1e-15) else real(0)
            variance[k, j] = v if v > real(1e-30) else real(0)
            pulls[k, j] = 0
        total = 1e-6
        for j in range(d):
            total += variance[k, j]
        shared, size = real(_SHARED * total / d), real(rate * radii[k] / np.sqrt(d))
        for j in range(d):
            points[k, j] += size * mean[k, j] / np.sqrt(shared + real(1 - _SHARED) * variance[k, j])
        for j in range(d):
            values[k // LANES, j, k % LANES] = points[k, j]
