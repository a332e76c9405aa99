"""The search indexes, as named tuples of arrays.

They hold the sites as ``(site - origin) * scale`` in float32 or less. That only ever rules sites
out: a close call is settled from the float64 sites themselves.
"""

from typing import NamedTuple

import numpy as np

SCAN_LANES = 16
SCAN_SITES = 4096  # the most that are ever scanned
TREE_LANES = 16  # children of a node, and sites of a leaf
HAVEN_UNIT = 2.0**-60  # of the squared distances that the tree measures
SIEVE_LANES = 32  # sites of a block, and blocks of a shelf
SIEVE_UNIT = 32000  # the int16 length of a unit vector
SIEVE_BOX_AXES = 16
GRID_LANES = 8
GRID_LONGEST = 64  # the most candidates that a cell lists

_LINE, _HUGE_PAGE = 64, 1 << 21

MIXED = -1  # the class of a node or block that holds several
UNANSWERED = -1


class Scan(NamedTuple):
    """Every site, laid out for one pass."""

    origin: np.ndarray  # (d,)
    scale: float
    panels: np.ndarray  # (panels, d, SCAN_LANES) float32; spare lanes are infinite


class Tree(NamedTuple):
    """A wide hierarchy of boxes, each of which knows if it holds one class alone.

    Leaves are numbered first, then the nodes; the root is last.
    """

    origin: np.ndarray  # (d,)
    basis: np.ndarray  # (d, d rounded up to 8): an orthonormal basis, times the scale
    scale: float
    boxes: np.ndarray  # (nodes, d, 2, TREE_LANES) float32: each child's low and high side
    leaves: np.ndarray  # (leaves, d, TREE_LANES) float32
    members: np.ndarray  # (leaves + nodes, TREE_LANES) int32: a leaf's sites, a node's children
    classes: np.ndarray  # like members: their classes, or MIXED
    # (leaves, TREE_LANES) float32: a row seen within this square of a site surely has its class.
    # With no rows, the kernel measures each site's nearest rival instead of classifying.
    havens: np.ndarray


class Sieve(NamedTuple):
    """Blocks of sites as int16 unit vectors along principal axes, to be read a stage at a time."""

    origin: np.ndarray  # (d,)
    scale: float
    basis: np.ndarray  # (k / 16, d, 16) float32 panels of orthonormal columns; empty: the identity
    ends: np.ndarray  # (stages,) int64: the even number of axes read by the end of each stage
    directions: np.ndarray  # (blocks, ends[-1] / 2, SIEVE_LANES, 2) int16
    lengths: np.ndarray  # (blocks, 1 + stages, SIEVE_LANES) float32: whole, then the share unread
    members: np.ndarray  # (blocks, SIEVE_LANES) int32
    boxes: np.ndarray  # (shelves, axes, 2, SIEVE_LANES) float32: each block's low and high side
    centres: np.ndarray  # (shelves, axes, SIEVE_LANES) float32
    classes: np.ndarray  # (shelves, SIEVE_LANES) int32: each block's class, or MIXED


class Grid(NamedTuple):
    """Nested grids whose cells hold a class, or a list of all sites that can be nearest there.

    A row's ticks are ``floor((row - origin) * scale)``, each below ``2 ** (top_bits + depth)``.
    Their top bits pick an entry of the top table, and each further `step` bits one of a subtable,
    the first axis varying slowest. An entry is a class, UNANSWERED, or ``-2 - (16 * at + count)``:
    with count 0 the subtable number `at`, otherwise `count` rows of `lists` from `at` on.
    """

    origin: np.ndarray  # (d,)
    scale: float
    top_bits: np.ndarray  # (d,) int64
    depth: int
    step: int
    entries: np.ndarray  # int32: the top table, then the subtables
    lists: np.ndarray  # (rows, lanes) int32 sites, by class; spare lanes hold len(sites)
    points: np.ndarray  # (len(sites) + 1, GRID_LANES) float32; the last is infinite


Index = Scan | Tree | Sieve | Grid


class Plan(NamedTuple):
    """The indexes that a row meets until one answers it, and the cycles that this should take."""

    indexes: tuple[Index, ...]
    cycles: float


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
