"""Descent on a soft nearest-prototype rule that has no scale.

A prototype at squared distance s gets the weight ``s ** -sharpness``, and p is the share of a
row's weight that its own class holds. Only ratios of distances count, so dense and sparse regions
are learnt alike, and far outliers pull on nothing. The cost ``(1 - p ** q) / q`` is bounded, so
that wrong labels cannot dominate it.
"""

import numpy as np

from voronet import simd
from voronet.jit import inline, kernel
from voronet.prototypes.data import Labelled
from voronet.prototypes.tiles import LANES, Tiles, closest, measure, tiled

BATCH = 128
_FAINT = 5.0  # weights below exp(-_FAINT) of the largest are left out


def descend(
    data: Labelled,
    start: Labelled,
    radii: np.ndarray,
    moments: np.ndarray,
    drawn: np.ndarray,
    rates: np.ndarray,
    sharpness: float,
    jitter: float,
    q: float,
    mix: float,
) -> Labelled:
    """One step of Adam for each of `rates`, on the next BATCH of `drawn`.

    Each (i, a, b) of `drawn` stands for the row ``x[i] + jitter * (x[a] - x[b])``. A prototype's
    steps are in proportion to its radius. `moments` (2, prototypes, d) is updated in place.
    """
    points, tiles = start.points.copy(), tiled(*start)
    real = points.dtype.type
    scratch = np.zeros_like(points), np.empty_like(points[:1]), np.empty_like(tiles.squares)
    settings = real(sharpness), real(jitter), real(q), real(mix)
    near = np.empty(len(tiles.codes), np.int64)
    radii, rates = radii.astype(real), rates.astype(real)
    _descend(*data, drawn, rates, tiles, points, radii, moments, *scratch, near, *settings)
    return Labelled(points, start.codes)


@kernel
def _descend(
    rows,
    codes,
    drawn,
    rates,
    tiles,
    points,
    radii,
    moments,
    pulls,
    x,
    weights,
    near,
    sharpness,
    jitter,
    q,
    mix,
):
    values, classes, squares = tiles
    n, d = points.shape
    real = rows.dtype.type
    reach = real(np.exp(_FAINT / sharpness))
    safe = real(np.exp(7 / sharpness))
    for t in range(len(rates)):
        for at in range(t * BATCH, (t + 1) * BATCH):
            i, u, v = drawn[at, 0], drawn[at, 1], drawn[at, 2]
            for j in range(d):
                x[0, j] = rows[i, j] + jitter * (rows[u, j] - rows[v, j])
            code = codes[i]
            measure(values, squares, x, 0)
            a = closest(squares, classes, code, True)[1]
            b = closest(squares, classes, code, False)[1]
            if not (b < a * safe and 0 < b and a * reach < np.inf and b * reach < np.inf):
                continue
            count, own, rival = 0, real(0), real(0)
            for first in range(0, len(squares), LANES):
                some = simd.load(squares, first, LANES)
                mine = simd.bits(simd.load(classes, first, LANES) == code)
                hits = simd.bits(some <= a * reach) & mine | simd.bits(some <= b * reach) & ~mine
                while hits:
                    k = first + simd.lowest_bit(hits)
                    hits &= hits - 1
                    if classes[k] == code:
                        weights[k] = (a / squares[k]) ** sharpness
                        own += weights[k]
                    else:
                        weights[k] = (b / squares[k]) ** sharpness
                        rival += weights[k]
                    near[count] = k
                    count += 1
            p = own / (own + rival * (a / b) ** sharpness)
            slope = (1 - p) * p**q
            for place in range(count):
                k = near[place]
                share = weights[k] / (own if classes[k] == code else -rival)
                force = real(slope * share * radii[k] / (squares[k] + 0.1 * radii[k] ** 2))
                for j in range(d):
                    pulls[k, j] += force * (x[0, j] - points[k, j])
        for k in range(n):
            total = real(0)
            for j in range(d):
                moments[0, k, j] += real(0.1) * (pulls[k, j] - moments[0, k, j])
                moments[1, k, j] += real(0.01) * (pulls[k, j] * pulls[k, j] - moments[1, k, j])
                pulls[k, j] = 0
            for j in range(d):
                total += moments[1, k, j]
            floor = real(mix * total / d + 1e-6 / d)
            size = real(rates[t] * radii[k] / np.sqrt(d))
            for j in range(d):
                points[k, j] += (
                    size * moments[0, k, j] / np.sqrt((real(1) - mix) * moments[1, k, j] + floor)
                )
            for j in range(d):
                values[k // LANES, j, k % LANES] = points[k, j]
