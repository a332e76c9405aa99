"""The nested grids' arrays, and their check on loading."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import NO_CLASS
from voronet.search.fields import StoredFields, require

LANES = 8
LONGEST = 64  # the most candidates that a cell lists


class Grid(NamedTuple):
    """Nested grids whose cells hold a class, or list every point that can be a neighbour there.

    A row's integer coordinates are ``floor((row - origin) * (weights * scale))``, each below
    ``2 ** (top_bits + depth)``. Their top bits pick an entry of the top table, and each further
    `step` bits one of a subtable, the first axis varying slowest. An entry is a class, NO_CLASS,
    or ``-2 - (16 * at + count)``: with count 0 the subtable number `at`, otherwise `count` rows
    of `lists` from `at` on.
    """

    origin: np.ndarray  # (d,)
    scale: float
    top_bits: np.ndarray  # (d,) int64
    depth: int
    step: int
    entries: np.ndarray  # int32: the top table, then the subtables
    lists: np.ndarray  # (rows, lanes) int32 points, by class; spare lanes hold their number, n
    points: np.ndarray  # (n + 1, LANES) float32; the last is infinite

    @staticmethod
    def load(fields: StoredFields, n: int, d: int, n_classes: int) -> "Grid":
        origin, scale = fields.frame(d)
        depth = fields.whole("depth", 0, 30)
        step = fields.whole("step", 1, 30 // d)
        top_bits = fields.array("top_bits", "i8", d, within=(0, 31 - depth))
        entries = fields.array("entries", "i4", None, within=(-(2**31) + 2, n_classes))
        lists = fields.array("lists", "i4", None, LANES, within=(0, n + 1))
        points = fields.array("points", "f4", n + 1, LANES)
        top_size = 1 << int(top_bits.sum())
        require(d <= LANES and top_size <= len(entries))
        require(np.isposinf(points[-1]).all())
        slots = np.flatnonzero(entries < NO_CLASS)
        at, count = np.divmod(-2 - entries[slots].astype(np.int64), 16)
        require((count <= LONGEST // LANES).all())
        require((at + count <= len(lists))[count > 0].all())
        # A subtable lies after the entry that points to it, so every descent ends.
        size = 1 << step * d
        starts = top_size + at[count == 0] * size
        require(((starts > slots[count == 0]) & (starts + size <= len(entries))).all())
        return Grid(origin, scale, top_bits, depth, step, entries, lists, points)
