"""Proved lower bounds on the planes of any network that labels the rows right.

A bound for some of the rows holds for all of them, so samples keep the work bounded.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, count
from math import comb
from typing import NamedTuple

import numpy as np

from voronet.minimize.separation.curves import changes_along, changes_round, slices
from voronet.minimize.separation.hulls import hulls_meet
from voronet.support.arrays import thinned
from voronet.support.cancellation import Cancelled, checkpoint
from voronet.tessellation.span import affine_span

# The most values that are searched for slices, and that are tested for flatness in integers.
MOST_SLICED = 20_000_000
MOST_SPANNED = 100_000
# Operations for all tests of whether two classes' hulls meet.
HULL_EFFORT = 4e9


class Bound(NamedTuple):
    """No network with fewer than `planes` planes labels the rows right, for this `reason`."""

    planes: int
    reason: str


def lower_bound(rows: np.ndarray, codes: np.ndarray) -> Bound:
    """The best bound found for distinct float64 `rows` (n, d), as given, of classes `codes`.

    If the work is cancelled, it is the best so far.
    """
    classes, codes = np.unique(codes, return_inverse=True)
    if len(classes) < 2:
        return Bound(0, "there is one class")
    if rows.size <= MOST_SPANNED and (span := affine_span(rows, 3)):
        rows = span.points[:, : span.rank]  # these columns fix the others by an affine map
    rank = int(np.count_nonzero(rows.min(axis=0) < rows.max(axis=0)))
    reason = f"fewer planes make too few regions for {len(classes)} classes"
    best = Bound(_planes_for(len(classes), rank), reason)
    with suppress(Cancelled):
        for bound in _curve_bounds(rows, codes):
            if bound.planes > best.planes:
                best = bound
        # Two classes that have one region each have a plane between them. So each of some
        # disjoint pairs of classes whose hulls meet takes one region more.
        wanted = _regions(best.planes, rank) + 1 - len(classes)
        if wanted <= len(classes) // 2 and _pairs_meet(rows, codes, wanted):
            which = "two classes" if wanted == 1 else f"{wanted} pairs of classes"
            needed = len(classes) + wanted
            reason = f"the convex hulls of {which} meet, so at least {needed} regions are needed"
            return Bound(best.planes + 1, reason)
    return best


def _regions(planes: int, rank: int) -> int:
    """The most regions into which planes cut a space of `rank` dimensions."""
    return sum(comb(planes, i) for i in range(min(rank, planes) + 1))


def _planes_for(regions: int, rank: int) -> int:
    return next(planes for planes in count() if _regions(planes, rank) >= regions)


def _curve_bounds(rows: np.ndarray, codes: np.ndarray) -> Iterator[Bound]:
    kept = MOST_SLICED // rows.shape[1] + 1
    rows, codes = rows[:kept], codes[:kept]
    for members, (column,) in slices(rows, codes, 1):
        changes = changes_along(rows[members, column], codes[members])
        yield Bound(changes, f"the class changes {changes} times along one line")
    for tried, (members, columns) in enumerate(slices(rows, codes, 2)):
        if len(members) > 2:
            points = rows[np.ix_(members, columns)]
            changes = changes_round(points, codes[members], inner=tried < 3)
            reason = f"the class changes {changes} times round a convex curve"
            yield Bound((changes + 1) // 2, reason + ", which a plane crosses at most twice")


def _pairs_meet(rows: np.ndarray, codes: np.ndarray, wanted: int) -> bool:
    """Whether `wanted` disjoint pairs of classes are proved to have hulls that meet."""
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    width = rows.shape[1] + 2
    effort = HULL_EFFORT
    paired = set[int]()
    most = max(2 * width, 500_000 // width)
    for a, b in combinations(range(len(members)), 2):
        if a in paired or b in paired:
            continue
        sample = np.concatenate([thinned(members[c], most) for c in (a, b)])
        effort -= len(sample) * width * (min(len(sample), width) + 200) + 1e7
        if effort < 0:
            break
        checkpoint()
        if hulls_meet(rows[sample], codes[sample] == a):
            paired |= {a, b}
            if len(paired) == 2 * wanted:
                return True
    return False
