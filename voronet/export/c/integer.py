"""An integer model in C: packed tables in flash, and int32 sums without division or floats."""

import numpy as np

from voronet.core.footprint import Footprint, packed_bytes, straddles
from voronet.core.integer_codebook import (
    INT16,
    LEAST_INPUT,
    MOST_BITS,
    MOST_INPUT,
    WHOLE_NUMBERS,
    Clipping,
    IntegerCodebook,
    Rounding,
)
from voronet.core.summary import Summary
from voronet.core.validation import FLOAT32
from voronet.export.c.header import Header, begin, finish
from voronet.export.c.listing import Listing, indented


def integer_header(book: IntegerCodebook, dtype: np.dtype, prefix: str, summary: Summary) -> Header:
    """The header for rows of `dtype`: the model's int16 input, or float32 to be rounded to it."""
    if dtype not in (INT16, FLOAT32):
        raise ValueError(f"an integer model's C takes dtype 'int16' or 'float32', not '{dtype}'")
    book.require_input_type(dtype)
    c = begin(book, dtype, prefix)
    _write(c, book)
    c.flash = Footprint.of(book, takes_floats=dtype == FLOAT32).flash_bytes
    return finish(c, book, summary, "")


def _write(c: Listing, book: IntegerCodebook) -> None:
    n, axes = book.prototypes.shape
    most_bits = max(n * book.bits, book.n_features * MOST_BITS) * axes
    is_small = max(most_bits, len(book.classes)) < 2**16
    sizes = {
        "index": "unsigned" if is_small else "uint32_t",
        "axes": axes,
        "features": book.n_features,
    }
    c.array("z", np.dtype(np.int32), axes)
    c.step("$index at = 0;", 0, **sizes)
    _write_coordinates(c, book, sizes)
    counts = book.counts.astype(np.min_scalar_type(book.counts.max()))
    c.step(
        _NEAREST,
        0,
        count=n,
        counts=_table(c, "counts", counts, "c"),
        prototype=_packed(c, "prototype", book.prototypes, book.bits),
        bits=book.bits,
        half_step=book.half_step,
        z=f"(z[k] >> {book.shift})" if book.shift else "z[k]",
        **sizes,
    )


def _write_coordinates(c: Listing, book: IntegerCodebook, sizes: dict[str, object]) -> None:
    """Fill z. Features that need work are taken one at a time, so that none is stored."""
    work = []
    if c.dtype != INT16:
        work.append(_rounding(c, book.rounding or WHOLE_NUMBERS))
    elif book.clipping or not book.projection:
        work.append("int32_t u = x[j];")
    if book.clipping:
        work.append(_clipping(c, book.clipping))
    if not book.projection:
        c.step(_FEATURES, 0, work=indented("\n".join([*work, "z[j] = u;"])), **sizes)
        return
    weights, bits, bias, bias_shift = book.projection
    fields = sizes | {
        "bias": _table(c, "bias", bias, "k"),
        "unit": 1 << bias_shift,
        "weight": _packed(c, "weight", weights.T if work else weights, bits),
        "bits": bits,
    }
    if work:
        c.step(_BIAS, 0, **fields)
        work.append(c.fill(_PROJECT_FEATURE, **fields))
        c.step(_FEATURES, 0, work=indented("\n".join(work)), **sizes)
    else:
        c.step(_PROJECT_INPUT, 0, **fields)
    c.step("at = 0;", 0)


def pack(values: np.ndarray, bits: int) -> np.ndarray:
    """Signed numbers as bytes, `bits` to each in two's complement, the highest bit first."""
    digits = np.unpackbits(values.astype(np.int8).reshape(-1, 1).view(np.uint8), axis=1)
    packed = np.packbits(digits[:, -bits:])
    return np.pad(packed, (0, packed_bytes(values.size, bits) - len(packed)))


def _table(c: Listing, word: str, values: np.ndarray, index: str) -> str:
    """Define a table in flash, and return the expression for its entry `index`."""
    return f"{c.table(word, values)}({index})"


def _by_feature(c: Listing, word: str, values: np.ndarray) -> str:
    """The expression for feature j's entry of `values`, which may be one for all."""
    return _table(c, word, values, "j") if len(values) > 1 else f"({values[0]})"


def _packed(c: Listing, word: str, values: np.ndarray, bits: int) -> str:
    """Define a packed table, and return the expression for the number at bit `at`."""
    byte = _table(c, f"{word}s", pack(values, bits), "at >> 3")
    if bits == 8:
        return f"(int8_t){byte}"
    if not straddles(bits):
        top = f"{byte} << (at & 7)"
    else:
        following = byte.replace("at >> 3", "(at >> 3) + 1")
        top = f"((unsigned){byte} << 8 \\\n        | {following}) << (at & 7) >> 8"
    c.define(_UNPACK, 0, word=word, top=top, rest=8 - bits)
    return f"{c.prefix}_{word}(at)"


def _rounding(c: Listing, rounding: Rounding) -> str:
    lines = [c.fill(_ROUND, exponent=_by_feature(c, "exponents", rounding.exponent))]
    if rounding.origin.any():
        lines.append(f"u -= {_by_feature(c, 'origins', rounding.origin)};")
    return "\n".join([*lines, c.fill(_CLIP, least=LEAST_INPUT, most=MOST_INPUT)])


def _clipping(c: Listing, clipping: Clipping) -> str:
    centre = _table(c, "centres", clipping.centre, "j")
    gain = _table(c, "gains", clipping.gain, "j")
    clip = c.fill(_CLIP, least=-clipping.limit, most=clipping.limit)
    return f"u = (u - {centre}) * {gain};\n{clip}"


_UNPACK = """
/* The signed number that starts at this bit. */
#define ${p}_$word(at) \\
    ((int8_t)($top) >> $rest)
"""

# A float is its 24 digits times 2^(field - 150). With the digits at the top of 31 bits, a shift
# by 156 - field - exponent leaves twice the scaled value, whose last bit rounds it. Where that
# shift is negative, a shift by 0 leaves 2^29 at least, which saturates as well.
_ROUND = """
union { float value; uint32_t bits; } number;
number.value = x[j];
int field = (uint8_t)(number.bits >> 23);
if (field == 255) return -1;
int down = 156 - field - (int)$exponent;
if (down < 0) down = 0;
if (down > 31) down = 31;
uint32_t digits = (number.bits << 8 | UINT32_C(1) << 31) >> 1;
int32_t u = (int32_t)(((digits >> down) + 1) >> 1);
if (number.bits >> 31) u = -u;
"""

_CLIP = """
if (u < $least) u = $least;
if (u > $most) u = $most;
"""

_BIAS = """
for ($index k = 0; k < $axes; k++) z[k] = $bias * INT32_C($unit);
"""

_PROJECT_FEATURE = """
for ($index k = 0; k < $axes; k++, at += $bits) z[k] += $weight * u;
"""

_FEATURES = """
for ($index j = 0; j < $features; j++) {
$work
}
"""

_PROJECT_INPUT = """
for ($index k = 0; k < $axes; k++) {
    int32_t sum = $bias * INT32_C($unit);
    for ($index j = 0; j < $features; j++, at += $bits) sum += $weight * (int32_t)x[j];
    z[k] = sum;
}
"""

_NEAREST = """
int32_t least = INT32_MAX;
$index nearest = 0;
for ($index i = 0; i < $count; i++) {
    int32_t score = 0;
    for ($index k = 0; k < $axes; k++, at += $bits) {
        int32_t point = $prototype;
        score += point * (point * $half_step - $z);
    }
    if (score < least) {
        least = score;
        nearest = i;
    }
}
$index c = 0;
for ($index count; nearest >= (count = $counts); c++)
    nearest -= count;
return (int32_t)c;
"""
