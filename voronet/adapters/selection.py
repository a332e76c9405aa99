"""Feature selectors, folded into a codebook without a matrix of features by features."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import feature_selection

from voronet.core.codebook import Codebook

SELECTORS = (
    feature_selection.VarianceThreshold,
    feature_selection.SelectKBest,
    feature_selection.SelectPercentile,
    feature_selection.SelectFromModel,
)


def widen(codebook: Codebook, kept: np.ndarray) -> Codebook:
    """The codebook that answers for x as `codebook` does for ``x[kept]``, a boolean mask."""
    if kept.sum() != codebook.n_features:
        raise ValueError(
            f"a selector gives {kept.sum()} features, but the next step takes "
            f"{codebook.n_features}; fit the pipeline as a whole"
        )

    def spread(values: Any) -> Any:
        if values is None:
            return None
        wide = np.zeros((len(kept), *values.shape[1:]))
        wide[kept] = values
        return wide

    sites, offset, (n, k) = codebook.sites, codebook.offset, codebook.sites.shape
    matrix = np.ones(k) if codebook.matrix is None else codebook.matrix
    if matrix.ndim == 1 and n * (len(kept) - k) < len(kept) * k:
        # Zeros for the dropped features take less room than a matrix that leaves them out.
        sites, offset = spread(sites.T).T, spread(offset)
    elif matrix.ndim == 1:
        matrix = np.diag(matrix)
    return replace(
        codebook,
        points=sites,
        mapped=True,
        shift=spread(codebook.shift),
        matrix=spread(matrix),
        offset=offset,
        feature_names=None,
    )
