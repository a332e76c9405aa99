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


def mapped_points(codebook: Codebook) -> np.ndarray:
    """The base points after the affine map. They keep their lengths, so that they decode."""
    return codebook.points if codebook.mapped else codebook.embedding.affine(codebook.points)


def require_width(given: int, taken: int) -> None:
    """Refuse steps that do not fit together."""
    if given != taken:
        raise ValueError(
            f"a step gives {given} features, but the next takes {taken}; "
            "fit the pipeline as a whole"
        )


def widen(codebook: Codebook, kept: np.ndarray) -> Codebook:
    """The codebook that answers for x as `codebook` does for ``x[kept]``, a boolean mask."""
    require_width(int(kept.sum()), codebook.n_features)

    def spread(values: Any) -> Any:
        if values is None:
            return None
        wide = np.zeros((len(kept), *values.shape[1:]))
        wide[kept] = values
        return wide

    points, offset = mapped_points(codebook), codebook.offset
    n, k = points.shape
    matrix = np.ones(k) if codebook.matrix is None else codebook.matrix
    if matrix.ndim == 1 and n * (len(kept) - k) < len(kept) * k:
        # Zeros for the dropped features take less room than a matrix that leaves them out.
        points, offset = spread(points.T).T, spread(offset)
    elif matrix.ndim == 1:
        matrix = np.diag(matrix)
    return replace(
        codebook,
        points=points,
        mapped=True,
        shift=spread(codebook.shift),
        matrix=spread(matrix),
        offset=offset,
        feature_names=None,
    )
