"""A network as a branching program, which computes only the planes that a row's path meets.

A class's cells may be tried in any order, and so may a cell's links. With the most used planes
first, cells that start alike share their first tests, and one failed test skips them all.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import narrowed
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c.listing import Listing, number, unroll
from voronet.export.c.storage import sum_error

_MOST_REMEMBERED = 512  # planes whose side is kept during a call, at a byte of stack each
# Within these limits, the bound on a float sum's error holds and is itself a finite float.
_MOST_FLOAT_TERMS = 2**20
_LARGEST_FLOAT_WEIGHT = 2.0**100


class Program(NamedTuple):
    """Test ``2 k + s`` passes, to the next, if ``planes[k]`` is on (s = 1) or off (s = 0).

    A test that fails moves on by its skip. Test ``2 len(planes) + c`` gives class ``c``.
    """

    planes: np.ndarray  # the most used first
    tests: np.ndarray
    skips: np.ndarray


def make_program(network: Network) -> Program:
    links = network.links
    uses = np.bincount(links.indices, minlength=network.n_planes)
    planes = np.argsort(-uses, kind="stable")
    literals = 2 * np.argsort(planes)[links.indices] + np.where(links.data > 0, 1, 0)
    planes = planes[: np.count_nonzero(uses)]
    cells = [sorted(cell.tolist()) for cell in np.split(literals, links.indptr[1:-1])]
    turns = np.cumsum(np.diff(network.cell_class, prepend=-1) != 0).tolist()
    ends = (2 * len(planes) + network.cell_class).tolist()
    paths = sorted(zip(turns, cells[: network.n_cells], ends, strict=True))
    tests: list[int] = []
    skips: list[int] = []
    passed: list[int] = []  # where the tests of the last path stand
    for _, cell, end in [*paths, (0, [], 2 * len(planes) + network.default_class)]:
        shared = 0
        while shared < min(len(cell), len(passed)) and tests[passed[shared]] == cell[shared]:
            shared += 1
        for at in passed[shared:]:
            skips[at] = len(tests) - at
        passed[shared:] = range(len(tests), len(tests) + len(cell) - shared)
        tests += [*cell[shared:], end]
        skips += [0] * (len(tests) - len(skips))
    return Program(planes, np.array(tests), np.array(skips))


def write_network(c: Listing, network: Network) -> None:
    planes, tests, skips = make_program(network)
    if not len(planes):
        c.step(f"return {tests[0]};", 8)
        return
    side = _write_planes(c, network, planes)
    c.table("tests", narrowed(tests))
    c.table("skips", narrowed(skips))
    kept = min(len(planes), _MOST_REMEMBERED)
    c.array("known", np.dtype(np.uint8), kept, zeroed=True)
    c.step(_WALK, 144, ends=2 * len(planes), kept=kept, side=side)


def _write_planes(c: Listing, network: Network, planes: np.ndarray) -> str:
    """Write what computes a plane, and return the expression for the side of plane `k`.

    Float rows and weights are summed in float. Only a sum too near 0 for its sign to be sure is
    done again in double, so the answer is that of double arithmetic.
    """
    d = network.n_features
    lanes = 4 if d >= 8 else 1  # separate sums, which a compiler may keep in one vector
    width = d + -d % lanes
    weights = narrowed(np.pad(network.weights[planes], [(0, 0), (0, width - d)]))
    reach = abs(network.weights[planes]).max(axis=0)
    bounded = d <= _MOST_FLOAT_TERMS and reach.max() < _LARGEST_FLOAT_WEIGHT
    in_float = c.dtype == FLOAT32 and weights.itemsize <= 4 and bounded
    work = FLOAT32 if in_float else FLOAT64
    real = c.type(work)
    origin = narrowed(network.origin)
    c.table("weights", weights)
    c.table("bias", narrowed(network.bias[planes]))
    exact = f"({c.type(FLOAT64)})x[j]"
    value = f"({real})x[j]"
    if origin.any():
        exact = f"({exact} - (double){c.table('origin', origin)}[j])"
        fits = in_float and np.can_cast(origin.dtype, FLOAT32)
        value = f"{value} - (float){c.prefix}_origin[j]" if fits else f"({real}){exact}"
    c.array("q", work, width, zeroed=width > d)
    c.step(f"for (int32_t j = 0; j < {d}; j++) q[j] = {value};", 56)
    total = "(sums[0] + sums[2]) + (sums[1] + sums[3])" if lanes > 1 else "sums[0]"
    stored = c.type(weights.dtype)
    c.define(
        _SUM, 144, real=real, stored=stored, width=width, lanes=lanes, total=total, unroll=unroll(1)
    )
    if not in_float:
        return f"{c.prefix}_sum(k, q) >= 0"
    c.table("reach", reach.astype(FLOAT32))
    c.define(_SIDE, 160, d=d, width=width, exact=exact)
    share = number(sum_error(d), FLOAT32)
    underflow = number((d + reach.sum()) * 2.0**-120, FLOAT32)
    c.step(_ERROR_BOUND, 112, d=d, share=share, underflow=underflow)
    return f"{c.prefix}_side(k, x, q, bound)"


_SUM = """
static inline $real ${p}_sum(int32_t k, const $real *q)
{
    const $stored *weight = ${p}_weights + k * $width;
    $real sums[$lanes];
    for (int32_t i = 0; i < $lanes; i++) sums[i] = 0;
    for (int32_t j = 0; j < $width; j += $lanes) {
$unroll
        for (int32_t i = 0; i < $lanes; i++) sums[i] += ($real)weight[j + i] * q[j + i];
    }
    return $total + ($real)${p}_bias[k];
}
"""

_SIDE = """
static inline int ${p}_side(int32_t k, const float *x, const float *q, float bound)
{
    const float estimate = ${p}_sum(k, q);
    if (estimate * estimate > bound * bound) return estimate > 0;
    double sum = 0;
    for (int32_t j = 0; j < $d; j++) sum += (double)${p}_weights[k * $width + j] * $exact;
    return sum + (double)${p}_bias[k] >= 0;
}
"""

_ERROR_BOUND = """
/* More than rounding can do to a sum near 0. It overflows before any plane's products can. */
float bound = 0;
for (int32_t j = 0; j < $d; j++) bound += ${p}_reach[j] * (q[j] < 0 ? -q[j] : q[j]);
bound = bound * 4 * $share + $underflow;
"""

_WALK = """
for (int32_t at = 0;;) {
    const int32_t test = ${p}_tests[at], k = test >> 1;
    if (test >= $ends) return test - $ends;
    int32_t side = k < $kept ? known[k] : 0; /* 0 until computed, then 2 for off and 3 for on */
    if (!side) {
        side = 2 + ($side);
        if (k < $kept) known[k] = (uint8_t)side;
    }
    at += (side ^ test) & 1 ? ${p}_skips[at] : 1;
}
"""
