"""Distances to every base point by direct differences, and the rounding of a map."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.support.arrays import chunks

_SUMS_OF_POWERS = {1: "cityblock", 2: "sqeuclidean"}


def only_weighs(book: Codebook) -> bool:
    """Whether distances can be had from differences of raw rows, which round nothing away."""
    embedding = book.embedding
    return not (book.mapped or embedding.mixes_features or embedding.metric.normalises)


def distance_powers(book: Codebook, rows: np.ndarray) -> Iterator[np.ndarray]:
    """For each of the float64 `rows`, its distance to every base point, to the metric's power."""
    power = book.embedding.metric.power
    points, weights = book.sites, None
    if book.matrix is not None and only_weighs(book):
        # A weight's power of two scales exactly, and the square of the rest stays in range.
        fractions, exponents = np.frexp(book.matrix)
        points, rows = np.ldexp(book.points, exponents), np.ldexp(rows, exponents)
        weights = abs(fractions) ** power
    elif only_weighs(book):
        points = book.points
    else:
        rows = book.embedding.apply(rows)
    for part in chunks(len(rows), len(points), 1 << 21):
        yield from cdist(rows[part], points, _SUMS_OF_POWERS[power], w=weights)


def divisor(embedding: Embedding, row: np.ndarray) -> float:
    """What the mapped row is divided by: its length if the metric normalises, or else 1."""
    if not embedding.metric.normalises:
        return 1.0
    return float(np.hypot.reduce(abs(embedding.affine(row))))


def term_size(embedding: Embedding, row: np.ndarray) -> float:
    """The size of the terms that are summed to map `row`, to which its rounding is proportional."""
    if embedding.is_identity:
        return 0.0
    norm = np.add if embedding.metric.power == 1 else np.hypot
    return float(norm.reduce(embedding.magnitudes(row))) / divisor(embedding, row)


def moves(embedding: Embedding, free: np.ndarray) -> Embedding:
    """The linear map that takes steps of the `free` features to steps of the mapped row."""
    mask = Embedding(matrix=free.astype(np.float64))
    return mask.then(Embedding(matrix=embedding.matrix, metric=embedding.metric))


def operator_norm(embedding: Embedding) -> float:
    """The most that the matrix stretches a step, by the metric's norm on both sides."""
    if embedding.matrix is None:
        return 1.0
    if embedding.mixes_features:
        return float(np.linalg.norm(embedding.matrix.T, embedding.metric.power))
    return float(abs(embedding.matrix).max())
