"""The library routines that a Cortex-M0 program calls for its arithmetic, and their sizes.

The sizes are those of libgcc 12 and newlib 3 for ARMv6-M. A chip with a floating-point unit needs
fewer of them, or none.
"""

import numpy as np

from voronet.core.validation import FLOAT32, FLOAT64

_BYTES = {
    "float32 +": 772,
    "float32 -": 804,
    "float32 *": 636,
    "float32 /": 700,
    "float32 <": 512,
    "float32 from signed": 152,
    "float32 from unsigned": 132,
    "float32 from float64": 280,
    "float64 +": 1724,
    "float64 -": 1796,
    "float64 *": 1416,
    "float64 /": 1936,
    "float64 <": 720,
    "float64 from signed": 96,
    "float64 from unsigned": 76,
    "float64 from float32": 144,
    "int32 from float32": 64,
    "int32 from float64": 120,
    "int64 *": 92,
    "int64 <<": 24,
    "count leading zeros": 60,
    "memcpy": 144,
    "memset": 168,
}


def conversion(source: np.dtype, target: np.dtype) -> str:
    """The name of the routine that takes one type to another."""
    kind = {"i": "signed", "u": "unsigned"}.get(source.kind, source.name)
    return f"{target.name} from {kind}"


def linked_bytes(called: set[str]) -> int:
    """The flash that these routines take, with those that they call."""
    rounding = {f"{dtype.name} {sign}" for dtype in (FLOAT32, FLOAT64) for sign in "+-*/"}
    if called & rounding:
        called = called | {"count leading zeros"}
    return sum(_BYTES[name] for name in called)
