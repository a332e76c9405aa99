"""The float type that a source was fitted on, which decides how scikit-learn rounds."""

from typing import Any

import numpy as np
from sklearn.decomposition import IncrementalPCA
from sklearn.neighbors import NearestCentroid, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import StandardScaler

from voronet.core.validation import FLOAT32, FLOAT64

# Fitted attributes that have the type of the rows. A stage without one hands that type on.
_TYPED = ("data_min_", "max_abs_", "center_", "components_", "means_", "_fit_X")
# These keep float64 and give float64, whatever they were fitted on.
_WIDENING = (IncrementalPCA, NeighborhoodComponentsAnalysis)


def row_types(stages: list[Any], last_type: np.dtype) -> tuple[np.dtype, ...]:
    """The type of the rows that `stages` were fitted on; two, if that matters and left no trace.

    `last_type` is that of the last stage's codebook.
    """
    # A StandardScaler keeps its mean in float64, but rounds it to the rows' type before use.
    matters = any(isinstance(stage, StandardScaler) for stage in stages)
    unknown = (FLOAT64, FLOAT32) if matters else (FLOAT64,)
    for stage in stages:
        if isinstance(stage, _WIDENING):
            return unknown
        if isinstance(stage, NearestCentroid):
            return _centroid_types(stage) or unknown
        for name in _TYPED:
            if (values := getattr(stage, name, None)) is not None:
                return (values.dtype if values.dtype.kind == "f" else FLOAT64,)
    return (last_type,)


def _centroid_types(source: NearestCentroid) -> tuple[np.dtype, ...]:
    """Centroids are stored in float64, but averaged in the rows' type, which their digits show."""
    if source.shrink_threshold:
        return ()
    fractions = np.frexp(source.centroids_)[0]
    if (fractions * 2**24 % 1).any():
        return (FLOAT64,)
    return (FLOAT32,) if (fractions * 2**20 % 1).any() else ()
