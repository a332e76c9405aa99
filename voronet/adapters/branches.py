"""What a pipeline has made of the raw columns so far, and how such branches split and join."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag

from voronet import limits
from voronet.adapters.features import Feature
from voronet.core.embedding import Embedding
from voronet.core.inputs import Normalisation


class Branch(NamedTuple):
    """Features, then normalisations, then the map ``(x - shift) @ matrix + offset``."""

    features: Sequence[Feature]
    normalisations: Sequence[Normalisation]
    shift: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, features: Sequence[Feature]) -> Self:
        return cls(features, (), *_identity(len(features)))

    @property
    def width(self) -> int:
        return len(self.offset)

    @property
    def embedding(self) -> Embedding:
        shift, offset = (part if part.any() else None for part in (self.shift, self.offset))
        return Embedding(shift, self.matrix, offset)

    @property
    def is_separable(self) -> bool:
        """Whether each output is one feature, scaled."""
        return not self.normalisations and self.matrix.ndim == 1

    @property
    def is_unmapped(self) -> bool:
        """Whether the map changes nothing."""
        is_unit = self.matrix.ndim == 1 and (self.matrix == 1).all()
        return bool(is_unit and not self.shift.any() and not self.offset.any())

    def then(self, later: Embedding) -> Self:
        return self._replace(**_complete(self.embedding.then(later))._asdict())

    def normalised(self, norm: str) -> "Branch":
        step = Normalisation(self.embedding, norm, 0, self.width)
        return Branch(self.features, (*self.normalisations, step), *_identity(self.width))

    def select(self, outputs: Sequence[int] | np.ndarray) -> "Branch":
        kept = np.asarray(outputs, np.intp)
        if not self.is_separable:
            return self._replace(matrix=_full(self.matrix)[:, kept], offset=self.offset[kept])
        features = [self.features[j] for j in kept]
        return Branch(features, (), self.shift[kept], self.matrix[kept], self.offset[kept])


def side_by_side(branches: Sequence[Branch]) -> Branch:
    """The branch whose outputs are those of each in turn."""
    widths = [len(branch.features) for branch in branches]
    limits.check_encoding(1, sum(widths))
    steps = []
    for place, branch in enumerate(branches):
        for step in branch.normalisations:
            before = sum(widths[:place])
            own = _complete(step.embedding)
            wide = _joined([_identity(before), own, _identity(sum(widths[place + 1 :]))])
            span = before + step.start, before + step.stop
            steps.append(Normalisation(Embedding(*wide), step.norm, *span))
            widths[place] = len(own.offset)
    features = [feature for branch in branches for feature in branch.features]
    return Branch(features, steps, *_joined([_complete(branch.embedding) for branch in branches]))


class _Map(NamedTuple):
    shift: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray


def _identity(width: int) -> _Map:
    return _Map(np.zeros(width), np.ones(width), np.zeros(width))


def _complete(embedding: Embedding) -> _Map:
    matrix = embedding.matrix
    assert matrix is not None
    shift = np.zeros(len(matrix)) if embedding.shift is None else embedding.shift
    offset = np.zeros(matrix.shape[-1]) if embedding.offset is None else embedding.offset
    return _Map(shift, matrix, offset)


def _joined(maps: Sequence[_Map]) -> _Map:
    shifts, matrices, offsets = zip(*maps, strict=True)
    shift = np.concatenate(shifts)
    offset = np.concatenate(offsets)
    if all(matrix.ndim == 1 for matrix in matrices):
        return _Map(shift, np.concatenate(matrices), offset)
    limits.check_map(len(shift), len(offset))
    return _Map(shift, block_diag(*map(_full, matrices)), offset)


def _full(matrix: np.ndarray) -> np.ndarray:
    limits.check_map(len(matrix), matrix.shape[-1])
    return np.diag(matrix) if matrix.ndim == 1 else matrix
