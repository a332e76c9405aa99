"""GMLVQ: prototypes and one matrix, through which all distances are measured.

Adam descends on GLVQ's cost with ``|(x - w) @ matrix|²`` for the squared distance. Schneider,
Biehl and Hammer, "Adaptive relevance matrices in learning vector quantization", 2009.
"""

import numpy as np

from voronet.prototypes.cells import cell_sums
from voronet.prototypes.distances import like_and_unlike
from voronet.prototypes.lvq import Advance
from voronet.prototypes.settings import BATCH, STEEPNESS
from voronet.support.adam import Adam
from voronet.support.arrays import LabelledRows


def spreads(rows: np.ndarray) -> np.ndarray:
    """Each feature's spread, which outliers do not inflate; 1 for a constant feature."""
    gaps = abs(rows - np.median(rows, axis=0)).astype(float)
    most = np.quantile(gaps, 0.9, axis=0)
    spread = np.where(most > 0, most, gaps.max(axis=0))
    return np.where(spread > 0, spread, 1)


def train(
    data: LabelledRows,
    start: LabelledRows,
    rate: float,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> tuple[LabelledRows, np.ndarray]:
    """Prototypes and matrix after `steps` rows, whose features have spreads of about 1."""
    n, d = start.rows.shape
    batches = -(-steps // BATCH)
    state = np.vstack([start.rows, np.eye(d)])
    prototypes = LabelledRows(state[:n], start.codes)
    matrix = state[n:]
    rates = np.r_[np.full(n, rate), np.full(d, rate / np.sqrt(d))][:, None]
    adam = Adam(state)
    for done in range(batches):
        batch = data.take(rng.integers(len(data.codes), size=BATCH))
        state -= rates * (1 - done / batches) * adam.direction(gradient(batch, prototypes, matrix))
        matrix *= np.sqrt(d) / np.linalg.norm(matrix)
        advance(1 / batches)
    return prototypes, matrix


def mapped(points: LabelledRows, matrix: np.ndarray | None) -> LabelledRows:
    """`points` where GMLVQ measures distances."""
    return points if matrix is None else LabelledRows(points.rows @ matrix, points.codes)


def gradient(batch: LabelledRows, prototypes: LabelledRows, matrix: np.ndarray) -> np.ndarray:
    """The cost's gradient for the prototypes, stacked on that for the matrix."""
    index, squares = like_and_unlike(mapped(batch, matrix), mapped(prototypes, matrix))
    totals = squares[:, 0].sum(axis=0)
    usable = (totals > 1e-12) & (totals < np.inf)
    winners = index[:, 0, usable].ravel()
    q = squares[0, 0, usable] / totals[usable]
    derivative = STEEPNESS / np.cosh(STEEPNESS * (q - 0.5)) ** 2 / totals[usable]
    weights = np.r_[derivative * (1 - q), -derivative * q]
    gaps = np.tile(batch.rows[usable], (2, 1)) - prototypes.rows[winners]
    mapped_gaps = gaps @ matrix
    sums, _ = cell_sums(mapped_gaps, winners, len(prototypes.codes), weights)
    return np.vstack([-sums @ matrix.T, (gaps * weights[:, None]).T @ mapped_gaps])
