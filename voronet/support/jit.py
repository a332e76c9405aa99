"""The one place where numba's options are set. Importing this module imports numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

_SHARED = ("support/jit.py", "support/simd.py", "core/precision.py", "search/indexes.py")


@cache
def _fingerprint(folder: Path) -> str:
    """A digest of all the source that a kernel in `folder` may have compiled into it."""
    here = Path(__file__)
    shared = [here.parents[1] / name for name in _SHARED]
    texts = [path.read_bytes() for path in shared + sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(texts)).hexdigest()[:12]


@cache
def has_wide_vectors() -> bool:
    """Whether kernels are compiled for 512-bit vectors."""
    return "+avx512bw" in (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, to run without the GIL, and cache it where possible.

    It may use code and constants from its own package, and from the files in `_SHARED`.
    """
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError, OSError):  # no folder is writable: compile anew in each process
        # numba names the cache after the function, and watches only the function's own file.
        function.__qualname__ += "_" + _fingerprint(Path(function.__code__.co_filename).parent)
        dispatcher.enable_caching()
    return dispatcher


def inline(function: Callable[..., Any], **options: bool) -> Any:
    """Compile `function` into the kernels that call it."""
    private = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", forceinline=True, **private, **options)


def borrowing(function: Callable[..., Any]) -> Any:
    """As `inline`, for a function that neither makes nor returns an array.

    It counts no references to its arguments, which in a hot loop costs more than the arithmetic.
    """
    return inline(function, _nrt=False)
