"""The checks that stop a build whose options would change a header's answers."""

from voronet.export.c.listing import Listing


def static_checks(c: Listing) -> str:
    """What goes at the top of the finished listing."""
    return c.fill(_NEEDS_IEEE + _NEEDS_DOUBLE if c.needs_double else _NEEDS_IEEE)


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
#error "this model needs a 64-bit double"
#endif
typedef struct {
    char build_this_file_without_fsingle_precision_constant[sizeof 1.0 == sizeof(double) ? 1 : -1];
} ${p}_check;
"""
