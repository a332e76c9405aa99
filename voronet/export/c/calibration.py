"""Calibrated probabilities, as `Calibration` defines them, with series for exp and log."""

import numpy as np

from voronet.core.vote import Calibration
from voronet.export.c.listing import Listing, largest, number
from voronet.export.c.nearest import Search


def write_calibrated(c: Listing, search: Search, calibration: Calibration) -> None:
    """Fill `probabilities` for a valid row, whose class is `best`."""
    work = search.work
    limits = np.finfo(work)

    def literal(value: float) -> str:
        return number(min(max(value, float(limits.tiny)), float(limits.max)), work)

    fields = search.start(c)
    real = c.type(work)
    ln2 = number(np.log(2), work)
    unit = search.storage.scale**2
    terms = []
    if calibration.quadratic:
        terms.append(f"{literal(calibration.quadratic / unit)} * (squares[c] - least)")
    if calibration.logarithmic:
        c.define(_LOG, 0, real=real, ln2=ln2, most=largest(work))
        floor = literal(calibration.floor * unit)
        ratio = f"(squares[c] + {floor}) / (least + {floor})"
        terms.append(f"{literal(calibration.logarithmic)} * {c.prefix}_log({ratio})")
    c.define(_DECAY, 0, real=real, ln2=ln2, last=-int(np.log(limits.smallest_subnormal)))
    c.step(_START, 0, real=real, classes=len(search.book.classes))
    square = "sums[i]" if search.power == 2 else "sums[i] * sums[i]"
    search.visit_all(c, fields, c.fill(_LEAST_OF_CLASS, real=real, square=square))
    penalty = "\n        + ".join(terms)
    c.step(_SOFTMAX, 0, real=real, output=c.type(c.real), penalty=penalty)


_LOG = """
/* The logarithm of a number from 1 up, by the series of atanh. */
static inline $real ${p}_log($real ratio)
{
    $real halvings = 0, series = 0;
    if (ratio > $most) return ratio;
    for (; ratio > 2; ratio /= 2) halvings++;
    const $real y = (ratio - 1) / (ratio + 1);
    for (int i = 33; i > 0; i -= 2) series = series * y * y + 1 / ($real)i;
    return halvings * $ln2 + 2 * y * series;
}
"""

_DECAY = """
/* exp(-t) for t from 0 up, by Taylor's series. */
static inline $real ${p}_decay($real t)
{
    $real power = 1, series = 1;
    if (!(t < $last)) return 0;
    for (; t > $ln2; t -= $ln2) power /= 2;
    for (int i = 17; i > 0; i--) series = 1 + series * t / ($real)i;
    return power / series;
}
"""

_START = """
$real squares[$classes]; /* to each class's nearest point, or -1 if it has none */
for (int32_t c = 0; c < $classes; c++) squares[c] = -1;
"""

_LEAST_OF_CLASS = """
const int32_t code = ${p}_codes(at);
const $real square = $square;
if (squares[code] < 0 || square < squares[code]) squares[code] = square;
"""

_SOFTMAX = """
const $real least = squares[best];
$output total = 0;
for (int32_t c = 0; c < ${p}_CLASSES; c++) {
    if (squares[c] < 0) continue;
    probabilities[c] = squares[c] <= least ? 1 : ($output)${p}_decay($penalty);
    total += probabilities[c];
}
for (int32_t c = 0; c < ${p}_CLASSES; c++) probabilities[c] /= total;
"""
