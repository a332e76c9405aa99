"""The one place where numba's options are set. Importing this module imports numba."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding

from voronet.support.kernel_cache import TolerantCache, fingerprint

if numba.config.DISABLE_JIT:
    raise ValueError(
        "NUMBA_DISABLE_JIT is set, but this job needs voronet's compiled kernels, "
        "which cannot be interpreted; unset it"
    )


@cache
def has_wide_vectors() -> bool:
    """Whether kernels are compiled for 512-bit vectors."""
    return "+avx512bw" in (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use, to run without the GIL, and cache it where possible.

    It may use any code and constants that its own module, or the caller's, imports.
    """
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    caller = inspect.currentframe().f_back  # type: ignore[union-attr]
    files = Path(inspect.getfile(function)), Path(inspect.getfile(caller))  # type: ignore[arg-type]
    with suppress(RuntimeError, OSError):  # no folder is writable: compile anew in each process
        # numba names the cache after the function, and watches only the function's own file.
        function.__qualname__ += "_" + fingerprint(*files)
        dispatcher._cache = TolerantCache(function)
    return dispatcher


def inline(function: Callable[..., Any], **options: bool) -> Any:
    """Compile `function` into the kernels that call it."""
    private = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", forceinline=True, **private, **options)


def inline_no_refcount(function: Callable[..., Any]) -> Any:
    """As `inline`, for a function that neither makes nor returns an array.

    It counts no references to its arguments, which in a hot loop costs more than the arithmetic.
    """
    return inline(function, _nrt=False)
