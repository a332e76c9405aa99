"""Scores along the leading principal axes alone, for data that is flatter than it is wide.

The other axes can change a score by at most the product of the two unread lengths.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from voronet.export.onnx.groups import SITE_COST, Groups, rounding
from voronet.export.onnx.screens.trial import Bounds, Screen, Trial
from voronet.search import layout

_MOST_DIMENSIONS = 1536  # more round too much
_SHARES = np.array([0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75])


class Axes:
    def __init__(self, trial: Trial, basis: np.ndarray) -> None:
        self.basis = basis.astype(np.float32)
        unread = [_unread(part, part @ basis) for part in trial.slabs()]
        self.blur = np.concatenate(unread) * (1 + 1e-6)

    def add(self, groups: Groups, sites: str, halves: np.ndarray) -> Callable[[str, str], Bounds]:
        g, (d, k) = groups.g, self.basis.shape
        axes, error = g.constant(self.basis.T, "axes"), rounding(d, k)
        blur = self.blur[None, groups.members.ravel()].astype(np.float32)
        leading = groups.arranged(g.Concat(g.MatMul(axes, sites), blur, halves, axis=0))

        def bounds(centred: str, squares: str) -> Bounds:
            read, whole = g.MatMul(axes, centred), g.Mul(squares, np.float32(1 + error))
            unread = g.Sqrt(g.Relu(g.Sub(whole, g.squares(read, k))))
            most = groups.best_products(g.Concat(read, unread, axis=0), leading)
            return Bounds(most, g.Sub(most, g.MatMul(2 * groups.largest(self.blur), unread)), error)

        return bounds


def _unread(centred: np.ndarray, read: np.ndarray) -> np.ndarray:
    squares = layout.lengths(centred) ** 2
    return np.sqrt((squares - layout.lengths(read) ** 2).clip(min=0) + 1e-9 * squares)


def offers(trial: Trial) -> Iterator[tuple[float, Callable[[], Screen]]]:
    """For several numbers of axes, the share of the work that is left, and the screen's maker."""
    n, d = trial.sites.shape
    if d > _MOST_DIMENSIONS:
        return
    basis = layout.principal_axes(trial.sites, trial.origin)
    rows, rest = trial.rows @ basis, trial.rest @ basis
    scores, read = -0.5 * layout.lengths(rest) ** 2, 0
    for k in np.unique((d * _SHARES).astype(int)):
        scores, read = scores + rows[:, read:k] @ rest[:, read:k].T, k
        error = rounding(d, k) * layout.lengths(rows)[:, None] ** 2
        unread = np.sqrt(layout.lengths(rows[:, k:])[:, None] ** 2 + error)
        unsure = trial.unsure(scores, unread * layout.lengths(rest[:, k:]) + 3 * error)
        cost = (k * (1 + d / n) + SITE_COST) / (d + SITE_COST) + unsure
        yield cost, partial(Axes, trial, basis[:, :k])
