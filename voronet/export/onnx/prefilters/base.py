"""What a prefilter is, and the sample of queries that tells how much work it would save."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from voronet.export.onnx.frame import FilterFrame
from voronet.export.onnx.groups import Groups

_SAMPLE_ROWS = 256
_SAMPLE_POINTS = 20_000
_SAMPLE_VALUES = 1 << 22


class Bounds(NamedTuple):
    """Each group's best score lies between `least` and `most` (groups, rows)."""

    most: str
    least: str
    error: str | np.float32  # the relative error of rounding that they do not yet allow for


# Takes some rows as columns in the frame, their squared lengths, and the error of a product.
Bounder = Callable[[str, str, str], Bounds]


class Prefilter(Protocol):
    @property
    def residuals(self) -> np.ndarray:
        """For each point, the norm of what the prefilter does not see of it."""

    def add(self, groups: Groups, points: str, halves: np.ndarray) -> Bounder:
        """Add the `points` (columns in the frame, in group order) and -|p|²/2 to the graph."""


class CostEstimate(NamedTuple):
    cost: float  # the share of the work that is left
    make: Callable[[], Prefilter]


class QuerySample:
    """Some of the points in their frame as `rows`, and others as the `points` to search."""

    def __init__(self, frame: FilterFrame, codes: np.ndarray, majority: int) -> None:
        self.frame = frame
        n, d = frame.points.shape
        most = min(_SAMPLE_POINTS, _SAMPLE_VALUES // d)
        picks = np.random.default_rng(0).permutation(n)[:most]
        self.rows, self.points = np.split(frame.placed(picks), [_SAMPLE_ROWS])
        self._classes = codes[picks[_SAMPLE_ROWS:]]
        self._majority = min(majority, len(self.points))

    def unsure(self, most: np.ndarray, least: np.ndarray) -> float:
        """The share of rows that bounds on their scores (rows, points) leave in several classes."""
        best = least.argpartition(-self._majority, axis=1)[:, [-self._majority]]
        near = most >= np.take_along_axis(least, best, axis=1)
        return (near & (self._classes != self._classes[best])).any(axis=1).mean()
