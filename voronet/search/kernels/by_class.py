"""Every point's distance, in float64, keeping the least of each class."""

import numpy as np

from voronet.search.base_points import BasePoints
from voronet.search.kernels.refine import exact_square
from voronet.support import simd
from voronet.support.jit import kernel


@kernel
def least_squares(base: BasePoints, rows: np.ndarray, squares: np.ndarray) -> None:
    for row in range(len(rows)):
        for point in range(len(base.points)):
            at = row * squares.shape[1] + simd.get(base.codes, point)
            simd.put(squares, at, min(simd.get(squares, at), exact_square(base, point, rows, row)))
