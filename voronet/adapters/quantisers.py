"""Sources whose points have no labels but their numbers: k-means and MiniSom."""

from typing import Any

import numpy as np

from voronet.adapters.kinds import refusal
from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON
from voronet.core.validation import FLOAT64

# MiniSom's cosine is w·x / (|w| |x| + this).
_COSINE_GUARD = 1e-8


def from_kmeans(source: Any) -> Codebook:
    """The codebook of a KMeans or MiniBatchKMeans."""
    return Codebook(source.cluster_centers_)


def from_minisom(source: Any) -> Codebook:
    """The codebook of a MiniSom. The unit at (i, j) has the number ``i * columns + j``."""
    weights = source.get_weights()
    units = weights.reshape(-1, weights.shape[-1])
    distance = source._activation_distance
    if distance == source._euclidean_distance:
        return Codebook(units)
    if distance != source._cosine_distance:
        name = getattr(distance, "__name__", repr(distance))
        raise refusal(source, f"activation_distance is {name}, not 'euclidean' or 'cosine'")
    codebook = Codebook(units, metric="cosine")
    # How much more the guard shrinks one unit's cosine than another's, for a typical row.
    lengths = np.linalg.norm(units, axis=1)
    if _COSINE_GUARD * np.ptp(1 / lengths) / np.median(lengths) > EPSILON[FLOAT64]:
        raise refusal(
            source,
            f"activation_distance='cosine' adds {_COSINE_GUARD:g} to its divisor, which changes "
            f"the winner for weights as short as {lengths.min():.2g}; train it on larger values",
        )
    return codebook
