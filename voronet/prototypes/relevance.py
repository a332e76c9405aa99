"""GMLVQ: prototypes and one matrix, through which all distances are measured.

Adam descends on GLVQ's cost with ``|(x - w) @ matrix|²`` for the squared distance. Schneider,
Biehl and Hammer, "Adaptive relevance matrices in learning vector quantization", 2009.
"""

import numpy as np

from voronet.prototypes.data import Advance, Labelled, cell_sums
from voronet.prototypes.online import STEEPNESS
from voronet.prototypes.tiles import contenders

BATCH = 128


def spreads(rows: np.ndarray) -> np.ndarray:
    """Each feature's spread, which outliers do not inflate; 1 for a constant feature."""
    gaps = abs(rows - np.median(rows, axis=0)).astype(float)
    most = np.quantile(gaps, 0.9, axis=0)
    spread = np.where(most > 0, most, gaps.max(axis=0))
    return np.where(spread > 0, spread, 1)


def train(
    data: Labelled,
    start: Labelled,
    rate: float,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> tuple[Labelled, np.ndarray]:
    """Prototypes and matrix after `steps` rows, whose features have spreads of about 1."""
    d, batches = data.points.shape[1], -(-steps // BATCH)
    state = np.vstack([start.points, np.eye(d)])
    points, matrix = state[:-d], state[-d:]
    sizes = np.r_[np.full(len(points), rate), np.full(d, rate / np.sqrt(d))][:, None]
    mean, variance = np.zeros_like(state), np.zeros_like(state)
    for t in range(1, batches + 1):
        batch = data.take(rng.integers(len(data.codes), size=BATCH))
        slope = gradient(batch, Labelled(points, start.codes), matrix)
        mean += 0.1 * (slope - mean)
        variance += max(0.01, 1 / t) * (slope**2 - variance)
        state -= sizes * (1 - (t - 1) / batches) * mean / (np.sqrt(variance) + 1e-8)
        matrix *= np.sqrt(d) / np.linalg.norm(matrix)
        advance(1 / batches)
    return Labelled(points, start.codes), matrix


def gradient(batch: Labelled, prototypes: Labelled, matrix: np.ndarray) -> np.ndarray:
    """The cost's gradient for the prototypes, stacked on that for the matrix."""
    rows, points = batch.points.astype(float), prototypes.points
    index, squares = contenders(rows @ matrix, batch.codes, points @ matrix, prototypes.codes)
    a, b = squares[:, 0]
    usable = (a + b > 1e-12) & (a + b < np.inf)
    a, b, winners = a[usable], b[usable], index[:, 0, usable].ravel()
    own = a / (a + b)
    slope = STEEPNESS / 2 / np.cosh(STEEPNESS * (own - 0.5)) ** 2 / (a + b)
    weights = 2 * np.r_[slope * (1 - own), -slope * own]
    gaps = np.tile(rows[usable], (2, 1)) - points[winners]
    mapped = gaps @ matrix
    pulls = cell_sums(mapped, winners, len(points), weights)[0]
    return np.vstack([-pulls @ matrix.T, (gaps * weights[:, None]).T @ mapped])
