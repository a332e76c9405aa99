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

_STYLE = Style(rate=0.3, decay=0.015, roundness=0.5)
_SPELLS = 8  # of training, each with more weight on the rows still missed
_MADE_UP = 2  # pool rows for each real one, in the first spell
_FADE = 0.8  # of the pool's share and of the decay, from spell to spell
_SOFTENING = 0.3  # planes that repair has made sharp would otherwise never move again
_FIRST_CUT, _LEAST_CUT = 0.15, 0.03


class Walk(NamedTuple):
    """One restart. Both drafts have every row right, where rows can be told apart at all."""

    mend: Callable[[Board], None]  # what makes every row right again
    stop: Callable[[], bool]  # whether to cut training short
    best: Draft
    now: Draft
    attention: np.ndarray  # a weight for each row: high for those often missed
    cut: float  # the share of the size to take away next
    idle: int  # rounds since `best` last gained


def begin(
    draft: Draft,
    mend: Callable[[Board], None],
    stop: Callable[[], bool],
    rows: Rows,
    pool: Rows,
    prices: Prices,
    rng: np.random.Generator,
) -> Walk:
    """A walk from any draft."""
    board, attention = _retrain(draft, rows, pool, np.ones(len(rows.codes)), prices, stop, rng)
    mend(board)
    pruning.prune(board, prices)
    return Walk(mend, stop, board.draft(), board.draft(), attention, _FIRST_CUT, 0)


def advance(walk: Walk, rows: Rows, pool: Rows, prices: Prices, rng: np.random.Generator) -> Walk:
    """One try at a smaller draft. A slightly larger one is followed too, as a way round."""
    board, least, size = Board(walk.now, rows), walk.best.size(prices), walk.now.size(prices)
    shrink(board, prices, size - max(walk.cut * size, 0.5), rng, whim=0.3 + 0.1 * walk.idle)
    softened = board.draft().scaled(_SOFTENING)
    board, attention = _retrain(softened, rows, pool, walk.attention, prices, walk.stop, rng)
    walk.mend(board)
    pruning.prune(board, prices)
    draft, size = board.draft(), board.size(prices) if board.right().all() else np.inf
    idle = 0 if size < least - 0.5 else walk.idle + 1
    if size < least:
        return walk._replace(best=draft, now=draft, attention=attention, idle=idle)
    now = draft if size < 1.03 * least + 0.5 else walk.best
    cut = max(0.75 * walk.cut, _LEAST_CUT)
    return walk._replace(now=now, attention=attention, cut=cut, idle=idle)


def _retrain(
    draft: Draft,
    rows: Rows,
    pool: Rows,
    attention: np.ndarray,
    prices: Prices,
    stop: Callable[[], bool],
    rng: np.random.Generator,
) -> tuple[Board, np.ndarray]:
    """Train on the rows and, so that cells keep a shape that suits new rows, on the pool."""
    n, attention = len(rows.codes), 1 + 0.7 * (attention - 1)
    both, draws = rows.narrow().joined(pool), int(np.clip(n / 50, 30, 120)) * BATCH
    boards: list[Board] = []
    for spell in range(_SPELLS):
        real = np.repeat(np.arange(n), rng.multinomial(draws, attention / attention.sum()))
        made = rng.integers(len(pool.codes), size=int(draws * _MADE_UP * _FADE**spell))
        picks = rng.permutation(np.append(real, n + made))
        style = _STYLE._replace(decay=_STYLE.decay * _FADE**spell)
        board = Board(train(draft, both, picks, style), rows, attention.copy())
        relink(board, toll=0.5 if prices.link < prices.plane else 4)
        draft, missed = board.draft(), ~board.right()
        boards = [min([board, *boards], key=lambda each: np.count_nonzero(~each.right()))]
        if not missed.any() or stop():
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
