"""What a screen is, and the trial that tells how much work it would save."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from voronet.export.onnx.groups import Groups
from voronet.search import layout

_TRIAL_ROWS, _TRIAL_SITES, _TRIAL_VALUES = 256, 20_000, 1 << 22


class Bounds(NamedTuple):
    """Each group's best score lies between `least` and `most` (groups, rows)."""

    most: str
    least: str
    error: float  # the relative error of rounding that they do not yet allow for


class Screen(Protocol):
    @property
    def blur(self) -> np.ndarray:
        """For each site, how much of it the screen does not see."""

    def add(self, groups: Groups, sites: str, halves: np.ndarray) -> Callable[[str, str], Bounds]:
        """Add the centred `sites` (columns, in group order) and -|p|²/2 to the graph.

        The function returned takes the centred columns of some rows and their squared lengths.
        """


class Trial:
    """Some of the sites, in their frame, as `rows`; and others as the `rest` to search."""

    def __init__(
        self, sites: np.ndarray, codes: np.ndarray, origin: np.ndarray, scale: float
    ) -> None:
        self.sites, self.origin, self.scale = sites, origin, scale
        most = min(_TRIAL_SITES, _TRIAL_VALUES // sites.shape[1])
        picks = np.random.default_rng(0).permutation(len(sites))[:most]
        self.rows, self.rest = np.split((sites[picks] - origin) * scale, [_TRIAL_ROWS])
        self._classes = codes[picks[_TRIAL_ROWS:]]

    def slabs(self) -> Iterator[np.ndarray]:
        """All the sites in their frame, a few at a time."""
        return layout.framed(self.sites, self.origin, self.scale)

    def unsure(self, scores: np.ndarray, doubt: np.ndarray) -> float:
        """The share of rows that `scores` ± `doubt` (rows, rest) leave with several classes."""
        best = (scores - doubt).argmax(axis=1)[:, None]
        near = scores + doubt >= np.take_along_axis(scores - doubt, best, axis=1)
        return (near & (self._classes != self._classes[best])).any(axis=1).mean()
