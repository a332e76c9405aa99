"""The kinds of index, each a named tuple of arrays, and a plan that chains them.

They hold the points as ``(point - origin) * weights * scale`` in float32 or less. That only ever
rules points out: a close call is decided from the float64 points themselves.
"""

from typing import NamedTuple

import numpy as np

from voronet.search.filtered.index import FilteredScan
from voronet.search.grid.index import Grid
from voronet.search.scan.index import MOST_POINTS, Scan
from voronet.search.tree.index import Tree

_LINE = 64
_HUGE_PAGE = 1 << 21

GeneralIndex = Scan | Tree | FilteredScan  # answers every query, for any row that is not far
Index = GeneralIndex | Grid


class Plan(NamedTuple):
    """The indexes that a row meets until one answers it, and the cycles that this should take."""

    indexes: tuple[Index, ...]
    cycles: float

    @property
    def general(self) -> GeneralIndex | None:
        return next((index for index in self.indexes if not isinstance(index, Grid)), None)

    @property
    def is_storable(self) -> bool:
        """A scan of very many points, which Manhattan may need, is quicker built than read."""
        index = self.general
        return not isinstance(index, Scan) or index.panels[:, 0].size <= MOST_POINTS


def aligned(index: Index) -> Index:
    """The same index in one block of memory, each array starting on a cache line.

    No vector load then straddles two lines. A large block starts on a huge page, which NumPy asks
    the system for, so that a lookup does not wait for address translation too.
    """
    arrays = {name: part for name, part in index._asdict().items() if isinstance(part, np.ndarray)}
    sizes = [-(-array.nbytes // _LINE) * _LINE for array in arrays.values()]
    page = _HUGE_PAGE if sum(sizes) > _HUGE_PAGE // 4 else _LINE
    room = np.empty(-(-sum(sizes) // page) * page + page, dtype=np.uint8)
    start = -room.ctypes.data % page
    for (name, array), size in zip(list(arrays.items()), sizes, strict=True):
        arrays[name] = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        arrays[name][...] = array
        start += size
    return index._replace(**arrays)  # type: ignore[arg-type]
