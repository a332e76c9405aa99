"""The checks that stop a build whose options would change a header's answers."""

from voronet.export.c.listing import Listing


def static_checks(c: Listing) -> str:
    """What goes at the top of the finished listing."""
    return c.fill(_NEEDS_IEEE + _NEEDS_DOUBLE if c.needs_double else _NEEDS_IEEE)


def write_row_checks(c: Listing, n_features: int) -> None:
    """Start `predict` by refusing a row that is not finite, and a compiler that reorders sums.

    clang, and gcc before 12, have no macro for that. But only a compiler that does can take
    ``(x + 1) - x`` for a constant. Others emit no code for the check.
    """
    c.define(_REORDERED, 0)
    c.step(_ORDER_CHECK, 0)
    c.require_finite("x", c.dtype, n_features)


_NEEDS_IEEE = """
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "this model must see NaN and infinity: build this file without -ffast-math or -Ofast"
#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error "this model needs its arithmetic as written: add -fno-unsafe-math-optimizations"
#elif defined(_M_FP_FAST)
#error "this model needs its arithmetic as written: build this file with /fp:precise"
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

_REORDERED = """
#if defined(__has_attribute)
#if __has_attribute(__error__)
#define ${p}_CHECKED
void ${p}_reordered(void) __attribute__((__error__(
    "this model needs its arithmetic as written: add -fno-unsafe-math-optimizations")));
#endif
#endif
"""

_ORDER_CHECK = """
#ifdef ${p}_CHECKED
if (__builtin_constant_p((x[0] + 1) - x[0] >= 1) && !__builtin_constant_p(x[0] >= 1))
    ${p}_reordered();
#endif
"""
