"""Distances between rows and sites rounded to bytes, for data that fills its many dimensions.

In steps of the grid, a row becomes R in [-128, 127] and a site 2P with P in [-64, 64]. Then
|R - 2P|² = |R|² - 4(R·P - |P|²) is exact in int32, and the true distance differs from |R - 2P| by
at most the distances that the two were moved. The score is minus the distance.

Sites get only seven bits because x86 without VNNI adds pairs of uint8 by int8 products in a
saturating int16: 2 · 255 · 64 just fits.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.export.onnx.graph import ints
from voronet.export.onnx.groups import SITE_COST, Groups, rounding
from voronet.export.onnx.screens.trial import Bounds, Screen, Trial
from voronet.search import layout

MOST_DIMENSIONS = 4096  # up to here, float32 sums |P|² exactly
_F32 = np.float32
_BYTE_COST, _SITE_COST = 0.35, 25  # in float32 multiplications


class Coarse:
    def __init__(self, trial: Trial) -> None:
        low, high = trial.sites.min(axis=0), trial.sites.max(axis=0)
        self.step = _F32((high - low).max() * trial.scale / 254)
        # Each feature's least value lies on the grid: in sparse data most values are that one.
        half = np.round((high - low) * trial.scale / (4 * self.step)) * 2 * self.step
        self.middle = ((low - trial.origin) * trial.scale + half).astype(_F32)
        # What float32 can add to either distance moved, and to the distance between the two.
        reach = 256 * len(low) ** 0.5 + np.linalg.norm(self.middle) / self.step
        self.slack = 32 * ROUNDOFF32 * reach
        self._trial = trial

    @cached_property
    def blur(self) -> np.ndarray:
        return np.concatenate([self.rounded(part, 2)[1] for part in self._trial.slabs()])

    def rounded(self, centred: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Points at the nearest multiple of `steps`, and at least how far each was moved."""
        exact = (centred - self.middle) / self.step
        rounded = np.round(exact / steps) * steps
        return rounded, layout.lengths(exact - rounded) + self.slack

    def add(self, groups: Groups, sites: str, halves: np.ndarray) -> Callable[[str, str], Bounds]:
        g, d, zero = groups.g, len(self.middle), np.uint8(128)
        middle, blur = g.constant(self.middle[:, None], "middle"), groups.largest(self.blur)
        weights = g.QuantizeLinear(g.Sub(sites, middle), 2 * self.step, np.int8(0))
        sizes = g.cast(g.ReduceSumSquare(g.cast(weights, _F32), axes=[0]), np.int32)

        def score(rows: str) -> str:
            return g.Sub(g.MatMulInteger(rows, g.local(weights), zero), sizes)

        def bounds(centred: str, squares: str) -> Bounds:
            exact = g.Div(g.Sub(centred, middle), self.step)
            codes = g.QuantizeLinear(exact, _F32(1), zero)
            moved = g.Sqrt(g.squares(g.Sub(g.Sub(g.cast(codes, _F32), _F32(zero)), exact), d))
            moved = g.Add(g.Mul(moved, _F32(1 + 2 * rounding(d))), _F32(self.slack))
            rows = g.Transpose(codes)
            whole = g.Sub(g.cast(rows, np.int32), np.int32(zero))
            own = g.Reshape(g.sum(g.Mul(whole, whole), 1), ints(1, -1))
            apart = g.Sub(own, g.Mul(groups.best(rows, score, np.int32), np.int32(4)))
            apart = g.Sqrt(g.cast(apart, _F32))
            # Only differences count, so the row's share of the doubt is all on one side.
            least = g.Sub(g.Sub(-blur, apart), g.Add(moved, moved))
            return Bounds(g.Sub(blur, apart), least, 0.0)

        return bounds


def offers(trial: Trial) -> Iterator[tuple[float, Callable[[], Screen]]]:
    """The share of the work that is left, and the screen's maker."""
    screen, d = Coarse(trial), trial.sites.shape[1]
    (rows, moved), (rest, blur) = screen.rounded(trial.rows, 1), screen.rounded(trial.rest, 2)
    squares = layout.lengths(rows)[:, None] ** 2 - 2 * rows @ rest.T + layout.lengths(rest) ** 2
    unsure = trial.unsure(-np.sqrt(squares.clip(min=0)), moved[:, None] + blur)
    yield (_BYTE_COST * d + _SITE_COST) / (d + SITE_COST) + unsure, lambda: screen
