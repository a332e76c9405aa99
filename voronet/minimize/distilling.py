"""The steps of the search for accuracy: start large, then shrink and retrain, round by round."""

import numpy as np

from voronet.minimize import pruning
from voronet.minimize.board import Board
from voronet.minimize.draft import Draft, Prices, Rows
from voronet.minimize.rewiring import relink, shrink
from voronet.minimize.seeding import seed
from voronet.minimize.slopes import BATCH
from voronet.minimize.training import Style, train

_STYLE = Style(rate=0.3, q=0.3, decay=0.002, roundness=0.5)
_TOLL = 6e-5  # the share of rows that a link must gain
_BOARD_ROWS = 50_000
_BOARD_BITS = 400_000_000  # rows times planes, when polishing


def class_order(codes: np.ndarray, restart: int, rng: np.random.Generator) -> np.ndarray:
    """The classes by priority: rare ones first, so that the commonest needs no cell, or varied."""
    classes, sizes = np.unique(codes, return_counts=True)
    noise = np.exp(rng.standard_normal(len(sizes)) * min(restart, 1))
    order = classes[np.argsort(sizes * noise, kind="stable")]
    if len(classes) == 2:
        return classes[np.argsort(sizes, kind="stable")][:: -1 if restart % 2 else 1]
    return order


def _stretch(pool: Rows, length: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.integers(len(pool.codes)) + np.arange(length)) % len(pool.codes)


def _train(
    draft: Draft, pool: Rows, effort: float, style: Style, rng: np.random.Generator
) -> Draft:
    batches = int(effort * np.clip(len(pool.codes) / 600, 60, 400))
    return train(draft, pool, _stretch(pool, batches * BATCH, rng), style)


def _relinked(draft: Draft, rows: Rows) -> Board:
    board = Board(draft, rows)
    relink(board, max(_TOLL * len(rows.codes), 1))
    return board


def start(real: Rows, pool: Rows, prototypes: int, restart: int, rng: np.random.Generator) -> Draft:
    """A trained draft of a cell for each of about so many prototypes."""
    draft = seed(real, pool, class_order(real.codes, restart, rng), prototypes, rng)
    return _train(draft, pool, 1, _STYLE, rng)


def lessen(
    draft: Draft, pool: Rows, prices: Prices, size: float, rng: np.random.Generator
) -> Draft:
    """The draft cut down to `size`, and retrained."""
    board = _relinked(draft, pool.take(_stretch(pool, min(len(pool.codes), _BOARD_ROWS), rng)))
    shrink(board, prices, size, rng, whim=0)
    return _train(board.draft(), pool, 1, _STYLE, rng)


def polish(
    draft: Draft, pool: Rows, prices: Prices, rng: np.random.Generator
) -> tuple[Draft, float]:
    """The draft trained for longer and made sharper, but no larger; and its share of the pool."""
    size, some = draft.size(prices), pool.take(slice(_BOARD_BITS // max(len(draft.bias), 1)))
    for _ in range(3):
        board = _relinked(draft, some)
        shrink(board, prices, size + 0.5, rng, whim=0)
        draft = _train(board.draft(), pool, 2, _STYLE, rng)
    draft = _train(draft.scaled(1.5), pool, 5, _STYLE._replace(rate=0.15, q=0.7), rng)
    right = Board(draft, some).right()
    board = Board(draft, some.take(right))
    pruning.drop_cells(board)
    return board.draft(), float(right.mean())
