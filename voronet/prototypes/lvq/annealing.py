"""Annealing of the soft rule, with idle prototypes relocated between rounds."""

import numpy as np

from voronet.prototypes import settings
from voronet.prototypes.cells import by_cell, cell_medians, subsample
from voronet.prototypes.distances import correct, like_and_unlike
from voronet.prototypes.lvq import Advance, soft
from voronet.prototypes.lvq.options import LVQOptions
from voronet.prototypes.lvq.relocation import relocate
from voronet.prototypes.settings import BATCH, ROUNDS
from voronet.support.arrays import LabelledRows

_CHUNK = 1024  # batches drawn at once


def train(
    data: LabelledRows,
    start: LabelledRows,
    options: LVQOptions,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> LabelledRows:
    """Train on `steps` rows, while the rate falls to 0 and the inverse temperature doubles."""
    now = start
    n = len(now.codes)
    batches = -(-steps // (BATCH * ROUNDS))
    moments = np.zeros((2, *now.rows.shape), now.rows.dtype)
    for done in range(ROUNDS):
        some = subsample(data, rows_per_round(steps, len(data.codes), n), rng)
        relocating = done in settings.RELOCATING_ROUNDS
        index, squares = like_and_unlike(some, now, k=2 if relocating else 1)
        if relocating:
            now, moved = relocate(some, now, index, squares)
            if len(moved):
                moments[:, moved] = 0
                index, squares = like_and_unlike(some, now)
        cells = index[0, 0]
        radii = np.sqrt(cell_medians(squares[0, 0], cells, n))
        beta = options.inverse_temperature * 2 ** (done / (ROUNDS - 1) - 1)
        for at in range(0, batches, _CHUNK):
            elapsed = (done + np.arange(at, min(at + _CHUNK, batches)) / batches) / ROUNDS
            rates = options.rate * (1 - elapsed)
            drawn = _draw(cells, len(rates) * BATCH, rng)
            now = soft.descend(some, drawn, now, radii, moments, rates, beta, options.jitter)
            now = options.constrained(now)
            advance(len(rates) / (batches * ROUNDS))
    return now


def rows_per_round(steps: int, n_rows: int, n_prototypes: int) -> int:
    """How many rows each round measures, to find cells and idle prototypes."""
    return min(n_rows, max(steps // (3 * ROUNDS), settings.REVIEWED_PER_PROTOTYPE * n_prototypes))


def catch_up(
    data: LabelledRows, end: LabelledRows, goal: int, options: LVQOptions, rng: np.random.Generator
) -> LabelledRows:
    """Cool `end` further in a few short runs, while it gets fewer than `goal` rows right.

    A warm run can fall behind its start and still be far better on new rows, so it is kept.
    """
    steps = min(5 * len(data.codes), 500 * len(end.codes))
    for rate in settings.CATCH_UP_RATES:
        if correct(data, end).sum() >= goal:
            break
        beta = 2 * options.inverse_temperature
        options = options._replace(rate=rate, inverse_temperature=beta, jitter=options.jitter / 2)
        end = train(data, end, options, steps, rng, lambda _: None)
    return end


def _draw(cells: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows, each with two from its cell, whose difference is noise of the local shape."""
    counts = np.bincount(cells)
    rows = rng.integers(len(cells), size=size)
    own = cells[rows]
    places = (counts.cumsum() - counts)[own] + (rng.random((2, size)) * counts[own]).astype(int)
    return np.vstack([rows, by_cell(cells)[places]])
