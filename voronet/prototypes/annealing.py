"""The default method's schedule: soft descent that sharpens, with idle prototypes relocated."""

import numpy as np

from voronet.prototypes import soft
from voronet.prototypes.data import Advance, Labelled, by_cell, cell_medians, right
from voronet.prototypes.relocation import relocate
from voronet.prototypes.soft import Recipe
from voronet.prototypes.tiles import contenders

_ROUNDS = 12
_RELOCATING = range(1, 7)  # the later rounds let the prototypes settle
_ROWS_PER_PROTOTYPE = 30  # the least that a round looks at
_CHUNK = 1024  # batches drawn at once


def train(
    data: Labelled,
    start: Labelled,
    recipe: Recipe,
    rate: float,
    steps: int,
    rng: np.random.Generator,
    advance: Advance,
) -> Labelled:
    """Train on `steps` rows, while the rate falls to 0 and the sharpness rises from half."""
    now, n = start, len(start.codes)
    batches = -(-steps // (soft.BATCH * _ROUNDS))
    moments = np.zeros((2, *start.points.shape), start.points.dtype)
    for done in range(_ROUNDS):
        some = data.sample(rows_reviewed(steps, len(data.codes), n) // _ROUNDS, rng)
        index, squares = contenders(*some, *now, places=2 if done in _RELOCATING else 1)
        if done in _RELOCATING:
            now, moved = relocate(some, now, index, squares)
            if len(moved):
                moments[:, moved] = 0
                index, squares = contenders(*some, *now)
        cells = index[0, 0]
        radii = np.sqrt(cell_medians(squares[0, 0], cells, n))
        current = recipe._replace(sharpness=recipe.sharpness * 2 ** (done / (_ROUNDS - 1) - 1))
        for at in range(0, batches, _CHUNK):
            rates = rate * (
                1 - (done + np.arange(at, min(at + _CHUNK, batches)) / batches) / _ROUNDS
            )
            drawn = _draw(cells, len(rates) * soft.BATCH, rng)
            now = soft.descend(some, drawn, now, radii, moments, rates, current)
            advance(len(rates) / (batches * _ROUNDS))
    return now


def rows_reviewed(steps: int, n_rows: int, n_prototypes: int) -> int:
    """How many rows the rounds of one run measure in all, to find cells and idle prototypes."""
    return _ROUNDS * min(n_rows, max(steps // (3 * _ROUNDS), _ROWS_PER_PROTOTYPE * n_prototypes))


def catch_up(
    data: Labelled, now: Labelled, start: Labelled, recipe: Recipe, rng: np.random.Generator
) -> Labelled:
    """Sharpen `now` in a few short runs, if it gets fewer rows right than `start` did.

    A smooth recipe can do that and still be far better on new rows, so it is worth keeping.
    """
    steps = min(5 * len(data.codes), 500 * len(now.codes))
    goal = right(data, start).sum()
    for rate in (0.005, 0.01, 0.02, 0.04):
        if right(data, now).sum() >= goal:
            break
        recipe = Recipe(2 * recipe.sharpness, recipe.jitter / 2)
        now = train(data, now, recipe, rate, steps, rng, lambda _: None)
    return now


def _draw(cells: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows, each with two from its cell, whose difference is noise of the local shape."""
    order, counts = by_cell(cells), np.bincount(cells)
    rows = rng.integers(len(cells), size=size)
    own = cells[rows]
    places = (counts.cumsum() - counts)[own] + (rng.random((2, size)) * counts[own]).astype(int)
    return np.vstack([rows, order[places]])
