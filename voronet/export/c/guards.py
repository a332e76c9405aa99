"""What fits a header to its platform, and stops a build that would change its answers."""

from voronet.core.validation import FLOAT64
from voronet.export.c.listing import Listing

_MOST_AVR_BYTES = 60_000  # pgm_read_byte reaches 64 kB, of which a program has other uses too


def platform(c: Listing) -> str:
    """The macros that keep tables in flash and read them there."""
    return c.fill(_PLATFORM)


def size_check(flash_bytes: int) -> str:
    return _TOO_LARGE if flash_bytes > _MOST_AVR_BYTES else ""


def static_checks(c: Listing) -> str:
    """What goes at the top of the finished listing."""
    if not c.needs_double:
        return c.fill(_NEEDS_IEEE)
    other = "export it with dtype float32" if c.dtype == FLOAT64 else "use voronet fit --max-bytes"
    return c.fill(_NEEDS_IEEE + _NEEDS_DOUBLE, cure=other)


_PLATFORM = """
#if (-2 >> 1) != -1
#error "this model needs >> to keep the sign of a number: build this file with gcc or clang"
#endif

#ifdef __AVR__
#include <avr/pgmspace.h>
#define ${p}_FLASH PROGMEM
#define ${p}_OPAQUE(type, table) table
#define ${p}_READ8(table, at) pgm_read_byte(&table[at])
#define ${p}_READ16(table, at) pgm_read_word(&table[at])
#define ${p}_READ32(table, at) pgm_read_dword(&table[at])
#define ${p}_READF(table, at) pgm_read_float(&table[at])
#define ${p}_READ64(table, at, type) \\
    (__extension__({ type copy; memcpy_P(&copy, &table[at], sizeof copy); copy; }))
#else
#define ${p}_FLASH
#define ${p}_OPAQUE(type, table) ((const volatile type *)table)
#define ${p}_READ8(table, at) table[at]
#define ${p}_READ16(table, at) table[at]
#define ${p}_READ32(table, at) table[at]
#define ${p}_READF(table, at) table[at]
#define ${p}_READ64(table, at, type) table[at]
#endif
"""

_TOO_LARGE = """
#ifdef __AVR__
#error "an AVR reads tables only in its first 64 kB of flash: use voronet fit --max-bytes"
#endif
"""

_NEEDS_IEEE = """
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "this model must see NaN and infinity: build this file without -ffast-math or -Ofast"
#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "this model needs its arithmetic as written: add -fno-unsafe-math-optimizations"
#elif defined(_M_FP_FAST)
#error "this model needs its arithmetic as written: build this file with /fp:precise"
#elif defined(__has_attribute)
#if __has_attribute(__error__)
/* Some compilers have no macro for these options. Under them alone, these tests are constant. */
void ${p}_unsafe(void) __attribute__((__error__(
    "this model needs IEEE arithmetic: add -fno-unsafe-math-optimizations -fno-finite-math-only")));
__attribute__((__used__)) static void ${p}_probe(float x)
{
    if (__builtin_constant_p((x + 1) - x >= 1)) ${p}_unsafe();
    if (__builtin_constant_p(__builtin_isnan(x))) ${p}_unsafe();
    if (__builtin_constant_p(__builtin_isinf(x))) ${p}_unsafe();
}
#endif
#endif
"""

_NEEDS_DOUBLE = """\
#if DBL_MANT_DIG < 53
#error "this model needs a 64-bit double: add -mdouble=64 (avr-gcc 10 on), or $cure"
#endif
typedef struct {
    char build_this_file_without_fsingle_precision_constant[sizeof 1.0 == sizeof(double) ? 1 : -1];
} ${p}_check;
"""
