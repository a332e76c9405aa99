"""Rule specialisation: ways to shut negatives out of a cell, cheapest first."""

from collections.abc import Callable, Sequence

import numpy as np

from voronet.minimize.passes.refitting import refit_plane
from voronet.minimize.passes.rewiring import best_of
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import SIGNS
from voronet.support.arrays import thinned
from voronet.support.max_margin import Plane, max_margin_plane

# Takes a cell, the rows that need it and the negatives in it, and says whether it shut any out.
Refinement = Callable[[Coverage, int, np.ndarray, np.ndarray], bool]

TRIES = 3  # planes to move, or negatives to test, before turning to a dearer cure
_NEW_PLANE_HANDICAP = 0.3


def specialise(coverage: Coverage, cell: int, means: Sequence[Refinement]) -> bool:
    """Shut its negatives out of the cell, each time by the first of `means` that works.

    If none does, or no row needs the cell, it is dropped, and the answer is False.
    """
    before = np.inf
    while True:
        own, negatives = coverage.inside(cell)
        own = own[coverage.own_cover[own] == 1]
        if len(own) and not len(negatives):
            return True
        hopeful = len(own) and len(negatives) < before
        if not (hopeful and any(refine(coverage, cell, own, negatives) for refine in means)):
            coverage.drop_cell(cell)
            return False
        before = len(negatives)


def by_link(coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray) -> bool:
    """Link to a plane that there is, and lose no row."""
    keeps_all = coverage.side_counts(own) == len(own)
    shut_out = len(negatives) - coverage.side_counts(negatives)
    return link_best(coverage, cell, np.where(keeps_all, shut_out, 0))


def by_moving(coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray) -> bool:
    """Move one of the cell's planes past its deepest negative."""
    deepest = _deepest_first(coverage, own, negatives)[:1]
    planes = coverage.planes(cell)
    gaps = abs(coverage.weights[planes] @ coverage.rows[deepest[0]] + coverage.bias[planes])
    nearest = planes[np.argsort(gaps / coverage.lengths(planes))[:TRIES]]
    return any(refit_plane(coverage, k, {-int(coverage.links[cell, k]): deepest}) for k in nearest)


def by_plane(coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray) -> bool:
    """Add a plane, and lose no row. This is no use if negatives lie among the rows."""
    inner = coverage.rows[own]
    outer = coverage.rows[_deepest_first(coverage, own, negatives)]
    clear = all(max_margin_plane(inner, row[None]) for row in outer[:TRIES])
    return clear and _link_new(coverage, cell, _separating_plane(inner, outer))


def by_link_or_loss(coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray) -> bool:
    """Link to the best plane that there is, even if rows are lost."""
    return link_best(coverage, cell, _gains(coverage, own, negatives))


def by_loss(coverage: Coverage, cell: int, own: np.ndarray, negatives: np.ndarray) -> bool:
    """As `by_link_or_loss`, but with a new plane if that is much better."""
    gains = _gains(coverage, own, negatives)
    outer = coverage.rows[_deepest_first(coverage, own, negatives)]
    found, gain = _best_split(coverage.rows[own], outer)
    if gains.max(initial=0) > _NEW_PLANE_HANDICAP * gain:
        return link_best(coverage, cell, gains)
    return _link_new(coverage, cell, found)


ALL = (by_link, by_moving, by_plane, by_loss)


def link_best(coverage: Coverage, cell: int, scores: np.ndarray) -> bool:
    """Link to the side and plane with the highest of `scores` (2, planes), unless all are 0."""
    if scores.any():
        side, plane = best_of(scores)
        coverage.link(cell, {plane: SIGNS[side]})
    return bool(scores.any())


def _link_new(coverage: Coverage, cell: int, plane: Plane | None) -> bool:
    if plane is not None:
        coverage.link(cell, {coverage.add_planes(plane[0][None], np.array([plane[1]])): 1})
    return plane is not None


def _deepest_first(coverage: Coverage, own: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    gaps = np.square(coverage.rows[negatives] - coverage.rows[own].mean(axis=0)).sum(axis=1)
    return negatives[np.argsort(gaps, kind="stable")]


def _gain(kept: np.ndarray, left: np.ndarray, own: int, negatives: int) -> np.ndarray:
    """FOIL's gain: the rows kept, times the rise in the logarithm of their share."""
    share = (kept + 1e-9) / (kept + left + 1e-6)
    gain = (kept * np.log(share * (own + negatives) / own)).clip(min=1e-9)
    return np.where((kept > 0) & (left < negatives), gain, 0)


def _gains(coverage: Coverage, own: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    return _gain(
        coverage.side_counts(own), coverage.side_counts(negatives), len(own), len(negatives)
    )


def _separating_plane(inner: np.ndarray, outer: np.ndarray) -> Plane | None:
    """A plane that keeps all of `inner`, and shuts out the first of `outer` and many more."""
    if found := max_margin_plane(inner, outer):
        return found
    found = max_margin_plane(inner, outer[:1])
    out = np.arange(len(outer)) == 0
    tried = out.copy()
    for _ in range(4 * TRIES):
        if found is None:
            break
        sums = outer @ found[0] + found[1]
        out |= sums < -1
        if (tried | out).all():
            break
        row = np.where(tried | out, np.inf, sums).argmin()
        tried[row] = out[row] = True
        wider = max_margin_plane(inner, outer[out], found[0])
        found = wider or found
        out[row] = wider is not None
    return found


def _best_split(inner: np.ndarray, outer: np.ndarray) -> tuple[Plane | None, float]:
    """The best plane, and its gain, along a few directions that favour `inner` over `outer`."""
    rows = np.vstack([inner, outer], dtype=float)
    d = inner.shape[1]
    apart = inner.mean(axis=0) - outer.mean(axis=0)
    spread = np.atleast_2d(np.cov(thinned(rows, 2000).T))
    fisher = np.linalg.solve(spread + (1e-3 * spread.trace() / d + 1e-300) * np.eye(d), apart)
    axes = np.eye(d)[np.argsort(-abs(apart) / np.sqrt(spread.diagonal() + 1e-300))[:8]]
    best, most = None, 0.0
    for direction in (fisher, inner[0] - outer[0], outer[0] - inner[0], *axes, *-axes):
        heights = rows @ direction
        order = np.argsort(-heights, kind="stable")
        heights = heights[order]
        kept = np.cumsum(order < len(inner))[:-1]
        gains = _gain(kept, np.arange(1, len(rows)) - kept, len(inner), len(outer))
        gains[heights[:-1] - heights[1:] <= 1e-12 * abs(heights[1:])] = 0
        at = gains.argmax()
        if gains[at] > most:
            scale = 6 / (heights[at] - heights[at + 1])
            best = direction * scale, -scale * (heights[at] + heights[at + 1]) / 2
            most = gains[at]
    return best, most
