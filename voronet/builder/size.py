"""How big a network can get, and how big it may get."""

from collections.abc import Sequence
from math import comb

import numpy as np

from voronet.limits import MOST_CELLS, MOST_LINKS

# Up to this many dimensions, space is partitioned along the boundary planes.
BSP_DIMENSIONS = 3

MOST_FACETS = {1: 2**22, 2: 2**22, 3: 2**21}  # by dimension; these keep within the limits


def count_pairs(n_points_per_class: Sequence[int] | np.ndarray) -> int:
    """How many pairs of points have different classes."""
    counts = [int(count) for count in n_points_per_class]
    return (sum(counts) ** 2 - sum(count * count for count in counts)) // 2


def size_bound(
    n_points_per_class: Sequence[int] | np.ndarray, n_dimensions: int
) -> tuple[int, int, int]:
    """The most planes, cells and links that `build_network` gives with its default switches."""
    n = sum(map(int, n_points_per_class))
    pairs = count_pairs(n_points_per_class)
    if not pairs:
        return 0, 0, 0
    if n_dimensions > BSP_DIMENSIONS:
        return pairs, n - 1, pairs
    planes = min(pairs, {1: n - 1, 2: 3 * n}.get(n_dimensions, pairs))
    # No partition has more parts than the whole arrangement of its planes.
    cells = min(sum(comb(planes, k + 1) for k in range(n_dimensions)), MOST_CELLS)
    return planes, cells, min(cells * (2 if n_dimensions == 1 else planes), MOST_LINKS)


def too_big(size: str) -> ValueError:
    """The refusal of a network of this `size`."""
    return ValueError(
        f"the explicit network is too big: {size}. Use Model.minimize, or fewer base points such "
        "as the prototypes of voronet.LVQ; predict and the default ONNX form do not need it"
    )
