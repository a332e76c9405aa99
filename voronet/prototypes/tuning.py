"""The default method: soft descent and relocation."""

from typing import NamedTuple

import numpy as np

from voronet.prototypes import soft
from voronet.prototypes.data import Labelled, cell_medians
from voronet.prototypes.relocation import relocate
from voronet.prototypes.tiles import contenders


class Recipe(NamedTuple):
    sharpness: float = 12
    jitter: float = 0.2
    rate: float = 0.1
    q: float = 0.3
    mix: float = 0.5
    ramp: float = 2
    moves: int = 6
    local: int = 1


_ROUNDS = 12


def anneal(
    data: Labelled, start: Labelled, recipe: Recipe, steps: int, rng: np.random.Generator
) -> Labelled:
    now, n = start, len(start.codes)
    batches = -(-steps // (soft.BATCH * _ROUNDS))
    rates = recipe.rate * np.linspace(1, 0, batches * _ROUNDS, endpoint=False).reshape(_ROUNDS, -1)
    moments = np.zeros((2, *start.points.shape), start.points.dtype)
    for done in range(_ROUNDS):
        index, squares = contenders(*data, *now, places=2)
        if 0 < done <= recipe.moves:
            now, moved = relocate(data, now, index, squares)
            if len(moved):
                moments[:, moved] = 0
                index, squares = contenders(*data, *now)
        cells = index[0, 0]
        radii = np.sqrt(cell_medians(squares[0, 0], cells, n))
        if not recipe.local:
            cells = data.codes
        order, counts = np.argsort(cells, kind="stable"), np.bincount(cells)
        rows = rng.integers(len(cells), size=batches * soft.BATCH)
        c = cells[rows]
        mates = order[
            (counts.cumsum() - counts)[c] + (rng.random((2, len(rows))) * counts[c]).astype(int)
        ]
        drawn = np.c_[rows, mates[0], mates[1]]
        sharpness = recipe.sharpness * recipe.ramp ** (done / (_ROUNDS - 1) - 1)
        now = soft.descend(
            data,
            now,
            radii,
            moments,
            np.ascontiguousarray(drawn),
            rates[done],
            sharpness,
            recipe.jitter,
            recipe.q,
            recipe.mix,
        )
    return now


def train(data, start, steps, rng):
    return anneal(data, start, Recipe(), steps, rng)
