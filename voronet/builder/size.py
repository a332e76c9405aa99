"""Whether a codebook has a network, how big that can get, and how big it may get."""

from collections.abc import Sequence
from math import comb

import numpy as np

from voronet.core.codebook import Codebook
from voronet.limits import MOST_CELLS, MOST_LINKS

# Up to this many dimensions, space is partitioned along the boundary planes.
BSP_DIMENSIONS = 3

# Up to this many, the order-k Voronoi diagram of a vote is traced.
VOTE_DIMENSIONS = 2

MOST_FACETS = {1: 2**22, 2: 2**22, 3: 2**21}  # by dimension; these keep within the limits


def why_no_network(book: Codebook) -> str | None:
    """Why `build_network` refuses this kind of codebook, or None if it does not."""
    metric, vote, width = book.embedding.metric, book.vote, book.sites.shape[1]
    if not metric.has_planar_bisectors:
        return f"the {metric.name} metric has bisectors that are not planes"
    if vote.max_distance is not None:
        return "the border that max_distance draws is curved"
    if vote.weighs_by_distance:
        return "weights='distance' makes the borders between classes curved"
    if vote.n_neighbors > 1 and width > VOTE_DIMENSIONS:
        return (
            f"a vote of {vote.n_neighbors} neighbours has one for up to {VOTE_DIMENSIONS} "
            f"features, and in {width} its order-k Voronoi diagram can be far larger"
        )
    return None


def has_exact_network(book: Codebook) -> bool:
    """Whether `build_network` takes this kind of codebook. It may still find it too big."""
    return why_no_network(book) is None


def count_pairs(n_points_per_class: Sequence[int] | np.ndarray) -> int:
    """How many pairs of points have different classes."""
    counts = [int(count) for count in n_points_per_class]
    return (sum(counts) ** 2 - sum(count * count for count in counts)) // 2


def size_bound(
    n_points_per_class: Sequence[int] | np.ndarray, n_dimensions: int, n_neighbors: int = 1
) -> tuple[int, int, int]:
    """The most planes, cells and links that `build_network` gives with its default switches."""
    n = sum(map(int, n_points_per_class))
    pairs = count_pairs(n_points_per_class)
    if not pairs:
        return 0, 0, 0
    if n_dimensions > BSP_DIMENSIONS:
        return pairs, n - 1, pairs
    # A sample of one point in k has under 3 n / k Delaunay edges, and a pair of the order-k
    # diagram is one of them with a chance above 1 / (e k**2) (Clarkson and Shor).
    in_plane = 3 * n if n_neighbors == 1 else 9 * n_neighbors * n
    planes = min(pairs, {1: n - 1, 2: in_plane}.get(n_dimensions, pairs))
    # No partition has more parts than the whole arrangement of its planes.
    cells = min(sum(comb(planes, k + 1) for k in range(n_dimensions)), MOST_CELLS)
    return planes, cells, min(cells * (2 if n_dimensions == 1 else planes), MOST_LINKS)


def too_big(size: str) -> ValueError:
    """The refusal of a network of this `size`."""
    return ValueError(
        f"the explicit network is too big: {size}. Use Model.minimize, or fewer base points such "
        "as the prototypes of voronet.LVQ; predict and the default ONNX form do not need it"
    )
