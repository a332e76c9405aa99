"""Affine maps, and how they fold into one another and into a codebook."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON


@dataclass(frozen=True)
class Affine:
    """``z = (x - shift) @ matrix + offset``, where a 1-d `matrix` is a diagonal.

    `noise` is about how far the source's own rounding moves each coordinate of z.
    """

    shift: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray
    noise: np.ndarray

    @classmethod
    def of(cls, matrix: Any, shift: Any = None, offset: Any = None) -> "Affine":
        """A map in float64, with zeros for the parts left out."""
        matrix = np.asarray(matrix, dtype=np.float64)
        shift = np.zeros(len(matrix)) if shift is None else shift
        offset = np.zeros(matrix.shape[-1]) if offset is None else offset
        shift, offset = np.asarray(shift, np.float64), np.asarray(offset, np.float64)
        return cls(shift, matrix, offset, np.zeros_like(offset))

    def rounding(self, sizes: np.ndarray, dtype: np.dtype) -> "Affine":
        """This map, as a source computes it in `dtype` on features of about these `sizes`."""
        return replace(self, noise=self._carried(sizes) * float(np.finfo(dtype).eps))

    def _carried(self, errors: np.ndarray) -> np.ndarray:
        """What independent errors in the features add up to in each coordinate."""
        if not errors.any():
            return np.zeros_like(self.offset)
        return np.sqrt(_times(np.square(errors, dtype=np.float64), np.square(self.matrix)))

    def then(self, later: "Affine") -> "Affine":
        """The map that applies this one and then `later`."""
        if len(self.offset) != len(later.shift):
            raise ValueError(
                f"a step gives {len(self.offset)} features, but the next takes "
                f"{len(later.shift)}; fit the pipeline as a whole"
            )
        shift, gap = self.shift, self.offset - later.shift
        if not shift.any() and gap.any():
            # Far from the origin, x @ matrix - constant cancels. Subtract before multiplying.
            shift = self._preimage(-gap)
            gap = _times(shift, self.matrix) + gap
        if self.matrix.ndim < later.matrix.ndim:
            matrix = self.matrix[:, None] * later.matrix
        else:
            matrix = _times(self.matrix, later.matrix)
        noise = np.hypot(later._carried(self.noise), later.noise)
        return Affine(shift, matrix, _times(gap, later.matrix) + later.offset, noise)

    def _preimage(self, image: np.ndarray) -> np.ndarray:
        if self.matrix.ndim == 1:
            return np.divide(image, self.matrix, out=np.zeros_like(image), where=self.matrix != 0)
        return np.linalg.lstsq(self.matrix.T, image, rcond=1e-8)[0]

    def before(self, codebook: Codebook) -> Codebook:
        """The codebook that answers for x as `codebook` does for this map of x."""
        own = np.ones(codebook.n_features) if codebook.matrix is None else codebook.matrix
        whole = self.then(Affine.of(own, codebook.shift, codebook.offset))
        if whole.noise.any():
            _require_signal(codebook, float(np.linalg.norm(whole.noise)))
        return replace(
            codebook,
            points=codebook.sites,
            mapped=True,
            shift=whole.shift if whole.shift.any() else None,
            matrix=whole.matrix,
            offset=whole.offset if whole.offset.any() else None,
            feature_names=None,
        )


def _require_signal(codebook: Codebook, noise: float) -> None:
    """Refuse a source whose rounding is far beyond a near-tie, beside the spread of its points."""
    sites = replace(codebook, metric="euclidean").sites
    if 0 < np.linalg.norm(sites.std(axis=0)) * EPSILON[codebook.dtype] ** 0.5 < noise:
        raise ValueError(
            "cannot convert the Pipeline exactly: its own rounding errors decide its answers. If "
            "it whitens or scales a component that has no variance, lower n_components; if the "
            "features lie far from 0, put a StandardScaler first"
        )


def _times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return rows * matrix if matrix.ndim == 1 else rows @ matrix
