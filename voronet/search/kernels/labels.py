"""Turns class indices into whole-number labels, in place. NumPy's `take` would copy them twice."""

from collections.abc import Callable

import numba
import numpy as np

from voronet.support import simd
from voronet.support.jit import kernel


@kernel
def _relabel(codes: np.ndarray, labels: np.ndarray) -> None:
    for i in range(len(codes)):
        codes[i] = simd.get(labels, codes[i])


def bind_relabel() -> Callable[[np.ndarray, np.ndarray], None]:
    """The kernel without numba's dispatch. Both arrays must be contiguous int64."""
    return _relabel.compile((numba.int64[::1], numba.types.Array(numba.int64, 1, "C", True)))
