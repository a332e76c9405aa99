"""Neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov 2005).

Each step draws rows, and other rows as their possible neighbours. The loss is then that of soft
prototypes, with the neighbours as the prototypes.
"""

from collections.abc import Iterator
from math import cos, pi, sqrt

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.labels import one_hot
from voronet.integer import loss
from voronet.support.adam import Adam
from voronet.support.arrays import LabelledRows, lengths, sample_indices, thinned
from voronet.support.pca import principal_components

MOST_AXES = 48
_BATCH = 128
_NEIGHBOURS = 1536
_STEPS = 240
_FEWEST_STEPS = 60
_PRODUCTS = 1.2e10  # for one run, which takes fewer steps on a wide table
_MOST_VALUES = 4_000_000
_RELEVANCE_RATE = 0.08
_PROJECTION_RATE = 0.06
_FARTHEST = 30.0  # times the distance that holds nine rows in ten; outliers are clipped to it
_DECAY = 20.0  # rows: how strongly the start is preferred


def learn_relevance(data: LabelledRows, start: Embedding, rng: np.random.Generator) -> Embedding:
    """`start`, with each feature weighed by how much it tells of the class."""
    data, unit = _prepare(data, start, rng)
    logs = np.zeros(data.rows.shape[1], np.float32)
    adam = Adam(logs)
    decay = _DECAY / len(data.rows)
    for pace, batch in _batches(data, 1, _STEPS // 2, rng):
        z = batch.rows * np.exp(logs)
        gradient = np.einsum("ij,ij->j", _gradient(z, batch.codes), z)
        gradient += decay * (logs - logs.mean()) / len(logs)
        logs -= pace * _RELEVANCE_RATE * adam.direction(gradient)
    weights = np.exp(logs, dtype=np.float64)
    return Embedding(start.shift, start.matrix * weights * (unit / _size(data.rows * weights)))


def learn_projection(data: LabelledRows, start: Embedding, rng: np.random.Generator) -> Embedding:
    """The diagonal map `start`, followed by a matrix of at most `MOST_AXES` columns."""
    data, unit = _prepare(data, start, rng)
    d = data.rows.shape[1]
    first = np.eye(d) if d <= MOST_AXES else principal_components(data.rows, MOST_AXES).axes
    matrix = first.astype(np.float32)
    # Steps in a feature's row are in inverse proportion to its spread, if that is above the usual.
    deviations = data.rows.std(axis=0)
    typical = np.sqrt(np.mean(np.square(deviations))) or 1
    rates = _PROJECTION_RATE / sqrt(d) / np.maximum(deviations / typical, 1)[:, None]
    adam = Adam(matrix)
    for pace, batch in _batches(data, matrix.shape[1], _STEPS, rng):
        gradient = batch.rows.T @ _gradient(batch.rows @ matrix, batch.codes)
        matrix -= pace * rates * adam.direction(gradient)
    assert start.matrix is not None
    weights = start.matrix * (unit / _size(data.rows @ matrix))
    return Embedding(start.shift, weights[:, None] * matrix)


def _size(z: np.ndarray) -> float:
    """A typical row's length. It is made 1, so that distances compare from fold to fold."""
    sizes = lengths(z)
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0


def _prepare(
    data: LabelledRows, start: Embedding, rng: np.random.Generator
) -> tuple[LabelledRows, float]:
    """A sample after `start`, times the unit in which the loss is least; and that unit."""
    most = max(2 * _NEIGHBOURS, _MOST_VALUES // data.rows.shape[1])
    data = data.take(sample_indices(len(data.rows), most, rng))
    rows = start.apply(data.rows)
    sizes = abs(thinned(rows, 2000)).max(axis=1)
    reach = np.quantile(sizes, 0.9) or sizes.max() or 1.0
    data = LabelledRows((rows / reach).clip(-_FARTHEST, _FARTHEST).astype(np.float32), data.codes)
    _, batch = next(_batches(data, 1, 1, rng))
    queries, members = _sides(batch.codes)
    targets = members[:queries]

    def cost(unit: float) -> float:
        z = unit * batch.rows
        shared = loss.assign(z[:queries], z[queries:], members[queries:], 1.0)
        return float(loss.losses(shared.probabilities, targets).sum())

    # Half as sharp as is best, since sharp neighbourhoods give little gradient.
    unit = min((2.0 ** (k / 2) for k in range(11)), key=cost) / sqrt(2)
    return data._replace(rows=unit * data.rows), unit / reach


def _batches(
    data: LabelledRows, axes: int, steps: int, rng: np.random.Generator
) -> Iterator[tuple[float, LabelledRows]]:
    """The pace, on a cosine schedule, and the rows for each step."""
    n, d = data.rows.shape
    size = min(n, _BATCH + _NEIGHBOURS)
    classes = min(int(data.codes.max()) + 1, size)
    width = d if axes == 1 else axes
    products = size * (2 * d * axes + _BATCH * (3 * width + 2 * classes))
    steps = min(steps, max(_FEWEST_STEPS, int(_PRODUCTS / products)))
    for step in range(steps):
        yield (1 + cos(pi * step / steps)) / 2, data.take(rng.choice(n, size, replace=False))


def _sides(codes: np.ndarray) -> tuple[int, np.ndarray]:
    """How many of a batch's first rows look for neighbours among the rest; and one-hot classes."""
    present, places = np.unique(codes, return_inverse=True)
    return min(_BATCH, max(1, len(codes) // 3)), one_hot(places, len(present))


def _gradient(z: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The gradient of a batch's mean loss by its mapped rows."""
    queries, members = _sides(codes)
    gradient = loss.gradient(z[:queries], z[queries:], members[queries:], 1.0, members[:queries])
    return np.vstack([gradient.coordinates, gradient.prototypes]) / queries
