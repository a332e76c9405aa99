"""What "exact" means: the tolerances, the range of values, and the tie rule.

Ties go to the first class: among equally near base points, and in a vote. Unlike "the first row",
that survives reordering and condensing. `ranking` and `majorities` state it for NumPy; kernels
and exported files keep it by holding their points in the order of their classes, or by comparing
class indices.
"""

from typing import NamedTuple

import numpy as np

from voronet.support.arrays import row_keys, thinned

# An answer's base point is no further than 1 + EPSILON times the nearest one.
EPSILON = {np.dtype("float64"): 1e-6, np.dtype("float32"): 1e-3}

# Up to this many dimensions, interior base points are dropped. Beyond it, finding them costs much,
# and there are few of them.
CONDENSED_DIMENSIONS = 3

NO_CLASS = -1  # the class index of a row that is not valid
OUTLIER = -2  # and of one that is beyond `max_distance`

# The largest relative error of one rounding.
ROUNDOFF32 = 2.0**-24
ROUNDOFF64 = 2.0**-53

# Within these limits, squared distances neither overflow nor vanish in float64.
LARGEST_VALUE = 1e120
SMALLEST_VALUE = 1e-120


def power_of_two(value: float) -> float:
    """The least power of two above `value` (1 for 0). Scaling by it rounds nothing."""
    return float(np.ldexp(1.0, np.frexp(value)[1]))


def round_origin(points: np.ndarray) -> np.ndarray:
    """A point amid `points` whose coordinates have few binary digits.

    Subtracting it leaves whole and half numbers exact, so that ties stay ties. It follows the
    median, so outliers do not move it.
    """
    sample = thinned(points, 4096)
    low, middle, high = np.quantile(sample, [0.25, 0.5, 0.75], axis=0, method="nearest")
    step = np.ldexp(1.0, np.frexp(high - low)[1].clip(min=-1000) - 2)
    return np.where(high > low, np.round(middle / step) * step, middle)


def narrowed(values: np.ndarray) -> np.ndarray:
    """`values` in the smallest of the portable number types that holds each of them exactly."""
    with np.errstate(all="ignore"):
        for dtype in ("uint8", "int8", "uint16", "int16", "int32", "float32"):
            if all(np.array_equal(part.astype(dtype), part) for part in (values[:64], values)):
                return values.astype(dtype)
    return values


def stored_bytes(*arrays: np.ndarray | None) -> int:
    """The size of these arrays, each `narrowed`."""
    return sum(narrowed(array).nbytes for array in arrays if array is not None)


def digest(rows: np.ndarray) -> str:
    """A fingerprint of a table's rows, whatever their order, to the precision of float32."""
    with np.errstate(over="ignore"):
        slabs = (rows[at : at + 4096].astype("<f4") + 0 for at in range(0, len(rows), 4096))
        bits = (np.ascontiguousarray(slab).view("<u4").astype(np.uint64) for slab in slabs)
        odd = np.uint64(0x9E3779B97F4A7C15)
        keys = (slab @ np.cumprod(np.full(rows.shape[1], odd)) for slab in bits)
        total = sum(int(((key ^ key >> np.uint64(29)) * odd).sum()) for key in keys)
    return f"{total % 2**64:016x}"


def ranking(distances: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The order of base points along the last axis: by distance, then by class."""
    return np.lexsort((np.broadcast_to(codes, distances.shape), distances))


def majorities(groups: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct `groups`; the commonest of each one's `codes`, or the least of several; and
    how many different codes each has."""
    n_classes = int(codes.max()) + 1
    pairs, votes = np.unique(groups.astype(np.int64) * n_classes + codes, return_counts=True)
    group, code = np.divmod(pairs, n_classes)
    ranked = np.lexsort((code, -votes, group))
    distinct, first, rivals = np.unique(group[ranked], return_index=True, return_counts=True)
    return distinct, code[ranked[first]], rivals


class Distinct(NamedTuple):
    """The distinct points of a table."""

    rows: np.ndarray  # where each first occurs with that class, ascending
    codes: np.ndarray  # its class: the majority of its copies, then the first class
    conflicts: int  # how many of them occur with more than one class


def distinct_points(points: np.ndarray, codes: np.ndarray) -> Distinct:
    """Merge repeated rows of `points` (n, d), whose classes are `codes` (n,), by vote."""
    keys = row_keys(points)
    order = np.argsort(keys, kind="stable")
    starts = np.ones(len(order), dtype=bool)
    for at in range(1, len(order), 4096):
        run = keys[order[at - 1 : at + 4096]]
        starts[at : at + 4096] = run[1:] != run[:-1]
    groups = np.cumsum(starts) - 1
    _, winners, rivals = majorities(groups, codes[order])
    agreeing = np.flatnonzero(codes[order] == winners[groups])
    rows = order[agreeing[np.diff(groups[agreeing], prepend=-1) > 0]]
    ascending = np.argsort(rows)
    return Distinct(rows[ascending], winners[ascending], int(np.sum(rivals > 1)))


def require_apart(true: np.ndarray, seen: np.ndarray, labels: np.ndarray, cure: str) -> None:
    """Refuse if points of different classes, distinct as given, would be taken for one."""
    codes = np.unique(labels, return_inverse=True)[1]
    distinct = distinct_points(true, codes)
    if distinct_points(seen[distinct.rows], distinct.codes).conflicts:
        raise ValueError(f"float64 cannot tell some differently labelled rows apart; {cure}")
