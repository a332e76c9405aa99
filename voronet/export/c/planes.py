"""The side of a network's plane on which a row lies.

Rows of floats are summed in float. A sum too near 0 for its sign to be sure is done again without
any rounding, in a long fixed-point (Kulisch) accumulator. For that, each double of the network is
stored as the floats that add up to it, so a chip needs no double.
"""

import numpy as np

from voronet.core.network import Network
from voronet.core.precision import ROUNDOFF32, narrowed
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c.listing import Listing, number, unroll
from voronet.export.c.storage import sum_error

_MOST_PRODUCTS = 2**15 - 1  # each adds up to 16 bits to a limb of 32
_LIMBS = 36  # a product of floats is 48 bits, shifted by up to 508
_LARGEST_WEIGHT = 2.0**100  # below this, the bound on a float sum's error is itself a finite float
_LARGEST_FLOAT = 2.0**127


def write_planes(c: Listing, network: Network, planes: np.ndarray) -> str:
    """Write what computes these planes, and return the expression for the side of plane `k`."""
    d = network.n_features
    weights = np.pad(network.weights[planes], [(0, 0), (0, -d % _count_lanes(d))])
    # Adding the opposite of the origin spares a chip the routine that subtracts.
    numbers = weights, network.bias[planes], 0 - network.origin
    if c.real == FLOAT32 and _fits_floats(network):
        parts = [_float_parts(values) for values in numbers]
        is_exact = all(map(np.array_equal, (part.sum(axis=0) for part in parts), numbers))
        if is_exact and len(parts[0]) * (1 + len(parts[2])) * d + 3 <= _MOST_PRODUCTS:
            return _write_in_floats(c, *parts)
    _write_sum(c, FLOAT64, d, *map(narrowed, numbers))
    return f"{c.prefix}_sum(k, q) >= 0"


@np.errstate(over="ignore")
def _fits_floats(network: Network) -> bool:
    weights, origin = abs(network.weights), abs(network.origin)
    bias = abs(network.bias) + ROUNDOFF32 * weights @ origin
    return bool(weights.max() < _LARGEST_WEIGHT and max(bias.max(), origin.max()) < _LARGEST_FLOAT)


def _count_lanes(d: int) -> int:
    """The number of separate sums, which a compiler may keep in one vector."""
    return 4 if d >= 8 else 1


def _float_parts(values: np.ndarray) -> np.ndarray:
    """Up to three arrays of floats, the largest first, whose sum is `values` if none underflows."""
    parts: list[np.ndarray] = []
    while not parts or (len(parts) < 3 and values.any()):
        parts.append(values.astype(FLOAT32).astype(FLOAT64))
        values = values - parts[-1]
    return np.array(parts)


def _write_sum(
    c: Listing, work: np.dtype, d: int, weights: np.ndarray, bias: np.ndarray, offset: np.ndarray
) -> None:
    """Write `q`, and the function that sums it. Of tables in parts, it reads the first."""
    width = weights.shape[-1]
    lanes = _count_lanes(d)
    value = c.cast("x[j]", c.dtype, work)
    if offset.any():
        value += f" + {c.entry('offset', offset, 'j', work)}"
    c.array("q", work, width, zeroed=width > d)
    c.assign("q", d, value)
    c.table("weights", weights)
    weight = c.read(weights.dtype, "weight", "j + i", opaque=weights.shape[-2] == 1)
    c.uses(work, "+ * <")
    c.clears(lanes * work.itemsize if lanes > 1 else 0)
    c.define(
        _SUM,
        144,
        real=c.type(work),
        stored=c.type(weights.dtype),
        weight=c.cast(weight, weights.dtype, work),
        bias=c.entry("bias", bias, "k", work),
        width=width,
        lanes=lanes,
        total="(sums[0] + sums[2]) + (sums[1] + sums[3])" if lanes > 1 else "sums[0]",
        unroll=unroll(1),
    )


def _write_in_floats(c: Listing, weights: np.ndarray, bias: np.ndarray, offset: np.ndarray) -> str:
    """Each array has its parts along the first axis."""
    _, n, width = weights.shape
    d = offset.shape[1]
    whole = weights.sum(axis=0)[:, :d]
    first_bias = 0
    if len(offset) > 1:
        # The estimate adds only the offset's first part, so its bias takes in the others.
        folded = bias.sum(axis=0) + whole @ offset[1:].sum(axis=0)
        bias = np.vstack([folded.astype(FLOAT32), bias])
        first_bias = n
    weights, bias, offset = narrowed(weights), narrowed(bias), narrowed(offset)
    _write_sum(c, FLOAT32, d, weights, bias, offset)
    shift = ""
    if offset.any():
        entry = c.entry("offset", offset, "i", FLOAT32)
        shift = "\n" + c.fill(_SHIFT, d=d, size=offset.size, offset=entry)
        c.flash += 48
    c.called |= {"int64 *", "int64 <<", "memset"}
    c.stack += 4 * _LIMBS + 48
    c.define(_ACCUMULATE, 112)
    c.define(
        _SIDE,
        176,
        d=d,
        n=n,
        width=width,
        limbs=_LIMBS,
        parts=len(weights),
        weight=c.entry("weights", weights, f"(part * {n} + k) * {width} + j", FLOAT32),
        value=c.cast("x[j]", c.dtype, FLOAT32),
        shift=shift,
        first_bias=first_bias,
        biases=bias.size,
        bias=c.entry("bias", bias, "i", FLOAT32),
    )
    reach = abs(whole).max(axis=0)
    c.table("reach", reach.astype(FLOAT32))
    share = number(sum_error(d), FLOAT32)
    underflow = number((d + reach.sum()) * 2.0**-120, FLOAT32)
    c.step(_ERROR_BOUND, 80, d=d, share=share, underflow=underflow)
    return f"{c.prefix}_side(k, x, q, bound)"


_SUM = """
static inline $real ${p}_sum(int32_t k, const $real *q)
{
    const $stored *weight = ${p}_weights + k * $width;
    $real sums[$lanes];
    for (int32_t i = 0; i < $lanes; i++) sums[i] = 0;
    for (int32_t j = 0; j < $width; j += $lanes) {
$unroll
        for (int32_t i = 0; i < $lanes; i++) sums[i] += $weight * q[j + i];
    }
    return $total + $bias;
}
"""

_ACCUMULATE = """
/* Add a * b, exactly, to a number in base 65536 whose carries are put off. */
static inline void ${p}_accumulate(int32_t *limbs, float a, float b)
{
    uint64_t product = 1;
    uint32_t place = 0, signs = 0;
    for (int i = 0; i < 2; i++) {
        union { float value; uint32_t bits; } factor;
        factor.value = i ? a : b;
        const uint32_t exponent = factor.bits >> 23 & 255, digits = factor.bits & 0x7FFFFF;
        product *= exponent ? digits | 0x800000 : digits << 1;
        place += exponent;
        signs ^= factor.bits;
    }
    product <<= place & 15;
    for (limbs += place >> 4; product; product >>= 16) {
        const int32_t digit = (int32_t)(product & 0xFFFF);
        *limbs++ += signs >> 31 ? -digit : digit;
    }
}
"""

_SIDE = """
static inline int ${p}_side(int32_t k, const ${p}_input *x, const float *q, float bound)
{
    const float estimate = ${p}_sum(k, q);
    if (estimate * estimate > bound * bound) return estimate > 0;
    int32_t limbs[$limbs], carry = 0;
    for (int32_t i = 0; i < $limbs; i++) limbs[i] = 0;
    for (int32_t i = $first_bias + k; i < $biases; i += $n) ${p}_accumulate(limbs, $bias, 1);
    for (int32_t part = 0; part < $parts; part++) {
        for (int32_t j = 0; j < $d; j++) {
            const float weight = $weight;
            ${p}_accumulate(limbs, weight, $value);$shift
        }
    }
    for (int32_t i = 0; i < $limbs; i++) carry = (carry + limbs[i]) >> 16;
    return carry >= 0;
}
"""

_SHIFT = """
            for (int32_t i = j; i < $size; i += $d) ${p}_accumulate(limbs, weight, $offset);
"""

_ERROR_BOUND = """
/* More than rounding can do to a sum near 0. It overflows before any plane's products can. */
float bound = 0;
for (int32_t j = 0; j < $d; j++) bound += ${p}_reach(j) * (q[j] < 0 ? -q[j] : q[j]);
bound = bound * 4 * $share + $underflow;
"""
