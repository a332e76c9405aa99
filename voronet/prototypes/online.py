"""The LVQ rules that learn from one row at a time. Each moves w by ``step * (x - w)``.

lvq1     The nearest prototype: +rate if its class is the row's, otherwise -rate.
olvq1    The same, but each prototype has a rate of its own, which then becomes
         ``rate / (1 ± rate)`` and never exceeds its first value.
lvq2.1   If just one of the two nearest has the row's class, and the row is in the window (the
         ratio of their distances exceeds ``(1 - WINDOW) / (1 + WINDOW)``): +rate and -rate.
lvq3     As lvq2.1; and if both have the row's class, ``+EPSILON * rate`` for both.
glvq     Descent on ``sigmoid(STEEPNESS * (a - b) / (a + b))``, where a and b are the squared
         distances to the nearest own and rival prototypes. The gradient is multiplied by a + b,
         which makes it free of scale: with ``q = a / (a + b)`` and
         ``s = 2 * rate / cosh(STEEPNESS * (q - 1/2))²``, the steps are s(1 - q) and -sq.

Where most rows are misclassified, repulsion wins and the plain rules diverge. So prototypes stop
at a fence, which stands as far outside the rows as the rows are wide.

Kohonen, "The self-organizing map", 1990; Sato and Yamada, "Generalized learning vector
quantization", 1995.
"""

from itertools import pairwise

import numpy as np

from voronet.prototypes.data import Advance, Labelled, right
from voronet.prototypes.frame import extent_of
from voronet.prototypes.tiles import LANES, Tiles, closest, measure, tiled, untiled
from voronet.support.jit import inline, kernel

RULES = ("lvq1", "olvq1", "lvq2.1", "lvq3", "glvq")
FIRST_RATES = {"lvq1": 0.03, "olvq1": 0.1, "lvq2.1": 0.02, "lvq3": 0.02, "glvq": 0.1}
WINDOW = 0.2
EPSILON = 0.1
STEEPNESS = 8.0

_LVQ1, _OLVQ1, _LVQ21, _LVQ3, _GLVQ = range(len(RULES))
_STAGES = 10
_CHUNK = 1 << 16


def train(
    data: Labelled,
    start: Labelled,
    rule: str,
    rate: float,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> Labelled:
    """Apply `rule` to rows drawn at random, at a rate that falls linearly from `rate` to 0.

    The rules that repel can lose accuracy as they go, so this returns the best of ten stages.
    """
    judged = data.sample(max(20_000, 20 * len(start.codes)), rng)
    best, most = start, right(judged, start).sum()
    now, own_rates = start, np.full(len(start.codes), rate)
    extent = extent_of(data.points, start.points)
    ends = np.linspace(0, steps, _STAGES + 1).astype(int)
    for first, last in pairwise(ends):
        for at in range(first, last, _CHUNK):
            rates = rate * (1 - np.arange(at, min(at + _CHUNK, last)) / steps)
            drawn = rng.integers(len(data.codes), size=len(rates))
            now = follow(data, drawn, now, rule, rates, own_rates, rate, extent)
            advance(len(rates) / steps)
        if (count := right(judged, now).sum()) >= most:
            best, most = now, count
    return best


def follow(
    data: Labelled,
    drawn: np.ndarray,
    start: Labelled,
    rule: str,
    rates: np.ndarray,
    own_rates: np.ndarray,
    ceiling: float,
    extent: np.ndarray,
) -> Labelled:
    """One step for each of the rows `drawn`, at these `rates`; olvq1 has its `own_rates`.

    The fence is put around `extent`, which is that of the rows so far and the first prototypes.
    """
    tiles, width = tiled(*start), np.ptp(extent, axis=0).max()
    fence = np.stack([extent[0] - width, extent[1] + width])
    _follow(*data, drawn, tiles, RULES.index(rule), rates, own_rates, ceiling, fence)
    return Labelled(untiled(tiles), start.codes)


@inline
def _move(
    values: np.ndarray, k: int, rows: np.ndarray, row: int, step: float, fence: np.ndarray
) -> None:
    tile, lane = np.uint64(k // LANES), np.uint64(k % LANES)
    narrow = values.dtype.type(step)
    for j in range(values.shape[1]):
        values[tile, j, lane] += narrow * (rows[row, j] - values[tile, j, lane])
    if step < 0:
        for j in range(values.shape[1]):
            values[tile, j, lane] = min(max(values[tile, j, lane], fence[0, j]), fence[1, j])


@kernel
def _follow(
    rows: np.ndarray,
    codes: np.ndarray,
    drawn: np.ndarray,
    tiles: Tiles,
    rule: int,
    rates: np.ndarray,
    own_rates: np.ndarray,
    ceiling: float,
    fence: np.ndarray,
) -> None:
    values, classes, squares = tiles
    for t in range(len(drawn)):
        row, rate = drawn[t], rates[t]
        code = codes[row]
        measure(values, squares, rows, row)
        # No prototype has class -2, so that its rivals are all of them.
        among = code if rule == _GLVQ else np.int32(-2)
        first, a = closest(squares, classes, among, rule == _GLVQ)
        if not a < np.inf:
            continue
        sign = 1.0 if classes[first] == code else -1.0
        if rule == _OLVQ1:
            rate = own_rates[first]
            own_rates[first] = min(rate / (1 + sign * rate), ceiling)
        second, step, other_step = first, sign * rate, 0.0
        if rule >= _LVQ21:
            squares[first] = np.inf
            second, b = closest(squares, classes, among, False)
            if not 0 < b < np.inf:
                continue
            if rule == _GLVQ:
                own = a / (a + b)
                slope = rate / np.cosh(STEEPNESS * (own - 0.5)) ** 2
                step, other_step = 2 * slope * (1 - own), -2 * slope * own
            elif (classes[second] == code) != (sign > 0):
                if a <= b * ((1 - WINDOW) / (1 + WINDOW)) ** 2:
                    continue
                other_step = -step
            elif rule == _LVQ3 and sign > 0:
                step = other_step = EPSILON * rate
            else:
                continue
        _move(values, first, rows, row, step, fence)
        if other_step:
            _move(values, second, rows, row, other_step, fence)
