"""Neighbours of the rows that no index answers."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from voronet.search import brute, layout
from voronet.search.base_points import BasePoints, Neighbours

if TYPE_CHECKING:
    from voronet.search.searcher import Searcher


class Fallback:
    """Brute force; but first, for rows that `are_far`, a search among the outliers alone.

    Indexes give up such rows as have a no-data value. Only outliers can be within half of such a
    row's own distance from the origin, and they get an index in a frame of their own.
    """

    def __init__(self, base: BasePoints, make_searcher: Callable[..., "Searcher"]) -> None:
        self._base = base
        self._make_searcher = make_searcher

    @cached_property
    def _outliers(self) -> tuple[layout.IndexFrame, np.ndarray, "Searcher | None"]:
        """The indexes' frame; the points a quarter of the way to far rows or more; their search."""
        frame = layout.IndexFrame.fit(self._base)
        far = np.flatnonzero(frame.lengths(self._base.points) > layout.FAR / 4)
        if not len(far):
            return frame, far, None
        points, codes, weights, _ = self._base.take(far)
        return frame, far, self._make_searcher(points, codes, weights=weights)

    @np.errstate(all="ignore")
    def nearest(
        self, rows: np.ndarray, k: int, excluded: np.ndarray | None, are_far: bool
    ) -> Neighbours:
        if not are_far or len(self._outliers[1]) < k:
            return brute.nearest(self._base, rows, k, excluded)
        frame, far, searcher = self._outliers
        assert searcher is not None
        distances, places = searcher.nearest(rows, k, excluded)
        found = Neighbours(np.square(distances), far[places])
        lengths = frame.lengths(rows)
        is_far = lengths > layout.FAR * 0.9
        unsure = ~(is_far & (distances[:, -1] * frame.scale < lengths / 2))
        theirs = None if excluded is None else excluded[unsure]
        found.put(unsure, brute.nearest(self._base, rows[unsure], k, theirs))
        return found
