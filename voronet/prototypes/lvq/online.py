"""LVQ1, OLVQ1, LVQ2.1, LVQ3 and GLVQ, which learn from one row at a time.

Each moves a prototype w by ``step * (x - w)``; docs/prototypes.md states the steps. GLVQ descends
on ``sigmoid(STEEPNESS * (a - b) / (a + b))``, where a and b are the squared distances to the
nearest like and unlike prototypes. Its gradient is multiplied by a + b, which makes it free of
scale: with ``q = a / (a + b)`` and ``s = 2 * rate / cosh(STEEPNESS * (q - 1/2))²``, the steps are
s(1 - q) and -sq.

Where most rows are misclassified, repulsion wins and the plain rules diverge. So prototypes are
clipped to the rows' bounding box, widened all round by its longest side.

Kohonen, "The self-organizing map", 1990; Sato and Yamada, "Generalized learning vector
quantization", 1995.
"""

from itertools import pairwise

import numpy as np

from voronet.prototypes.cells import subsample
from voronet.prototypes.distances import LANES, Tiles, closest, correct, measure, tiled, untiled
from voronet.prototypes.frame import extent_of
from voronet.prototypes.lvq import Advance
from voronet.prototypes.lvq.options import RULES, LVQOptions
from voronet.prototypes.settings import CHECKPOINTS, LVQ3_RATE_SHARE, STEEPNESS, WINDOW
from voronet.support.arrays import LabelledRows
from voronet.support.jit import inline, kernel

_LVQ1, _OLVQ1, _LVQ21, _LVQ3, _GLVQ = range(len(RULES))
_CHUNK = 1 << 16
_UNUSED_CLASS = -2  # every prototype is unlike it


def train(
    data: LabelledRows,
    start: LabelledRows,
    options: LVQOptions,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> LabelledRows:
    """Apply the rule to rows drawn at random, at a rate that falls linearly to 0.

    The rules that repel can lose accuracy as they go, so this returns the best checkpoint.
    """
    sample = subsample(data, max(20_000, 20 * len(start.codes)), rng)
    best = now = start
    most = correct(sample, start).sum()
    own_rates = np.full(len(start.codes), options.rate)
    extent = extent_of(data.rows, start.rows)
    for first, last in pairwise(np.linspace(0, steps, CHECKPOINTS + 1).astype(int)):
        for at in range(first, last, _CHUNK):
            rates = options.rate * (1 - np.arange(at, min(at + _CHUNK, last)) / steps)
            drawn = rng.integers(len(data.codes), size=len(rates))
            now = options.constrained(follow(data, drawn, now, options, rates, own_rates, extent))
            advance(len(rates) / steps)
        if (count := correct(sample, now).sum()) >= most:
            best, most = now, count
    return best


def follow(
    data: LabelledRows,
    drawn: np.ndarray,
    start: LabelledRows,
    options: LVQOptions,
    rates: np.ndarray,
    own_rates: np.ndarray,
    extent: np.ndarray,
) -> LabelledRows:
    """One step for each of the rows `drawn`, at these `rates`; OLVQ1 has its `own_rates`.

    The clipping box is put around `extent`, that of the rows so far and the first prototypes.
    """
    tiles = tiled(*start)
    width = np.ptp(extent, axis=0).max()
    box = np.stack([extent[0] - width, extent[1] + width])
    _follow(data, drawn, tiles, RULES.index(options.method), rates, own_rates, options.rate, box)
    return LabelledRows(untiled(tiles), start.codes)


@inline
def _move(
    values: np.ndarray, k: int, rows: np.ndarray, row: int, step: float, box: np.ndarray
) -> None:
    tile, lane = np.uint64(k // LANES), np.uint64(k % LANES)
    narrow = values.dtype.type(step)
    for j in range(values.shape[1]):
        values[tile, j, lane] += narrow * (rows[row, j] - values[tile, j, lane])
    if step < 0:
        for j in range(values.shape[1]):
            values[tile, j, lane] = min(max(values[tile, j, lane], box[0, j]), box[1, j])


@kernel
def _follow(
    data: LabelledRows,
    drawn: np.ndarray,
    tiles: Tiles,
    rule: int,
    rates: np.ndarray,
    own_rates: np.ndarray,
    first_rate: float,
    box: np.ndarray,
) -> None:
    rows, codes = data
    values, classes, squares = tiles
    for t in range(len(drawn)):
        row, rate = drawn[t], rates[t]
        code = codes[row]
        measure(values, squares, rows, row)
        # GLVQ takes the nearest like and unlike prototypes; the others, the two nearest of all.
        among = code if rule == _GLVQ else np.int32(_UNUSED_CLASS)
        first, a = closest(squares, classes, among, rule == _GLVQ)
        if not a < np.inf:
            continue
        sign = 1.0 if classes[first] == code else -1.0
        if rule == _OLVQ1:
            rate = own_rates[first]
            own_rates[first] = min(rate / (1 + sign * rate), first_rate)
        step = sign * rate
        if rule >= _LVQ21:
            squares[first] = np.inf
            second, b = closest(squares, classes, among, False)
            if not 0 < b < np.inf:
                continue
            if rule == _GLVQ:
                q = a / (a + b)
                s = 2 * rate / np.cosh(STEEPNESS * (q - 0.5)) ** 2
                step, second_step = s * (1 - q), -s * q
            elif (classes[second] == code) != (sign > 0):
                if a <= b * ((1 - WINDOW) / (1 + WINDOW)) ** 2:
                    continue
                second_step = -step
            elif rule == _LVQ3 and sign > 0:
                step = second_step = LVQ3_RATE_SHARE * rate
            else:
                continue
            _move(values, second, rows, row, second_step, box)
        _move(values, first, rows, row, step, box)
