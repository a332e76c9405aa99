"""The steps of the search that keeps every row: cut down, retrain on the misses, repair, prune."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet.minimize import moving, pruning
from voronet.minimize.board import Board
from voronet.minimize.draft import Draft, Prices, Rows
from voronet.minimize.rewiring import relink, shrink
from voronet.minimize.slopes import BATCH
from voronet.minimize.training import Style, train

_STYLE = Style(rate=0.3, roundness=0.1)
_SPELLS = 6  # of training, each with more weight on the rows still missed
_FIRST_CUT, _LEAST_CUT = 0.15, 0.03


class Walk(NamedTuple):
    """One restart. Both drafts have every row right, where rows can be told apart at all."""

    mend: Callable[[Board], None]  # what makes every row right again
    best: Draft
    now: Draft
    attention: np.ndarray  # a weight for each row: high for those often missed
    cut: float  # the share of the size to take away next
    idle: int  # rounds since `best` last gained


def begin(
    draft: Draft,
    mend: Callable[[Board], None],
    rows: Rows,
    prices: Prices,
    rng: np.random.Generator,
) -> Walk:
    """A walk from any draft."""
    board, attention = _retrain(draft, rows, np.ones(len(rows.codes)), prices, rng)
    mend(board)
    pruning.prune(board, prices)
    return Walk(mend, board.draft(), board.draft(), attention, _FIRST_CUT, 0)


def advance(walk: Walk, rows: Rows, prices: Prices, rng: np.random.Generator) -> Walk:
    """One try at a smaller draft. A slightly larger one is followed too, as a way round."""
    board, least, size = Board(walk.now, rows), walk.best.size(prices), walk.now.size(prices)
    shrink(board, prices, size - max(walk.cut * size, 0.5), rng, whim=0.3 + 0.1 * walk.idle)
    board, attention = _retrain(board.draft(), rows, walk.attention, prices, rng)
    walk.mend(board)
    pruning.prune(board, prices)
    draft, size = board.draft(), board.size(prices) if board.right().all() else np.inf
    idle = 0 if size < least - 0.5 else walk.idle + 1
    if size < least:
        return Walk(walk.mend, draft, draft, attention, walk.cut, idle)
    now = draft if size < 1.03 * least + 0.5 else walk.best
    return Walk(walk.mend, walk.best, now, attention, max(0.75 * walk.cut, _LEAST_CUT), idle)


def _retrain(
    draft: Draft, rows: Rows, attention: np.ndarray, prices: Prices, rng: np.random.Generator
) -> tuple[Board, np.ndarray]:
    n, narrow, attention = len(rows.codes), rows.narrow(), 1 + 0.7 * (attention - 1)
    batches, boards = int(np.clip(n / 50, 30, 120)), []
    for _ in range(_SPELLS):
        picks = np.repeat(
            np.arange(n), rng.multinomial(batches * BATCH, attention / attention.sum())
        )
        board = Board(train(draft, narrow, rng.permutation(picks), _STYLE), rows, attention.copy())
        relink(board, toll=0.5 if prices.link < prices.plane else 4)
        draft, missed = board.draft(), ~board.right()
        boards = [min([board, *boards], key=lambda each: np.count_nonzero(~each.right()))]
        if not missed.any():
            break
        attention[missed] = np.minimum(2 * attention[missed] + n / 4000, max(n / 100, 8))
    return boards[0], attention


def settle(draft: Draft, rows: Rows, prices: Prices) -> Draft:
    """The draft with nothing idle left, and its planes midway between their rows."""
    board = Board(draft, rows)
    pruning.merge_cells(board, prices)
    pruning.prune(board, prices)
    for _ in range(3):
        moving.centre(board)
    pruning.drop_cells(board)
    pruning.drop_links(board)
    return board.draft()
