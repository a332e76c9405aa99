"""Class changes round convex curves. A plane crosses such a curve at most twice.

A line is the flattest of them: there and back. Floats propose the rows of a curve, and their
order round it is then found in integers.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, pairwise

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from voronet.search.queries import nearest_rival
from voronet.support.arrays import chunks, value_hashes
from voronet.support.bareiss import as_integers
from voronet.support.cancellation import checkpoint

MOST_ON_CURVE = 20_000
MOST_IN_POLYGON = 200
# How many rows may be sorted in all, in the search for slices.
MOST_SORTED = 4_000_000


def changes_along(values: np.ndarray, codes: np.ndarray) -> int:
    """How often the class changes along a line, on which the rows lie at distinct `values`."""
    return int(np.count_nonzero(np.diff(codes[np.argsort(values)])))


def changes_round(points: np.ndarray, codes: np.ndarray, *, inner: bool) -> int:
    """The most class changes found round the hull of 2-d `points`, or an `inner` convex curve."""
    low, high = np.quantile(points, [0, 1], axis=0)
    scaled = np.ldexp(points - low, -np.frexp(high - low)[1])
    curves = [_near_hull(scaled)]
    if inner:
        near = _near_rivals(scaled, codes)
        curves.append(near[_best_polygon(scaled[near], codes[near])])
    return max(_changes_round_hull(points[curve], codes[curve]) for curve in curves)


def slices(rows: np.ndarray, codes: np.ndarray, width: int) -> Iterator[tuple[np.ndarray, list]]:
    """Rows that agree in all but `width` columns, and those columns.

    For each choice of columns, the slice with most rows outside its largest class is given.
    """
    columns = range(rows.shape[1])
    hashes = np.empty(rows.shape, np.uint64)
    for part in chunks(*rows.shape):
        hashes[part] = value_hashes(rows[part])
    whole = hashes.sum(axis=1)
    n_classes = codes.max() + 1
    for free in islice(combinations(columns, width), min(MOST_SORTED // len(rows), 100)):
        checkpoint()
        others = whole - hashes[:, free].sum(axis=1)
        _, group, sizes = np.unique(others, return_inverse=True, return_counts=True)
        if len(sizes) == len(rows):
            continue
        kinds, counts = np.unique(group * n_classes + codes, return_counts=True)
        largest = np.zeros_like(sizes)
        np.maximum.at(largest, kinds // n_classes, counts)
        members = np.flatnonzero(group == np.argmax(sizes - largest))
        fixed = np.delete(rows[members], free, axis=1)
        yield members[(fixed == fixed[0]).all(axis=1)], list(free)  # hashes may collide


def _changes_round_hull(points: np.ndarray, codes: np.ndarray) -> int:
    """Andrew's monotone chain in integers, keeping the points that lie on an edge."""
    order = np.lexsort(points.T[::-1])
    ordered = np.c_[as_integers(points[order]), codes[order]].tolist()
    changes = 0
    for half in (ordered, ordered[::-1]):
        chain: list[tuple[int, int, int]] = []
        for x, y, code in half:
            while len(chain) > 1:
                (ax, ay, _), (bx, by, _) = chain[-2:]
                if (bx - ax) * (y - ay) >= (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y, code))
        changes += sum(a[2] != b[2] for a, b in pairwise(chain))
    return changes


def _near_hull(points: np.ndarray) -> np.ndarray:
    """The rows that may lie on the hull."""
    near = np.arange(len(points))
    if len(points) > 1000:
        with suppress(QhullError):  # flat, so any row may
            hull = ConvexHull(points, qhull_options="Qc")
            near = np.union1d(hull.vertices, hull.coplanar[:, 0])
    return near[:MOST_ON_CURVE]


def _near_rivals(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The rows that are nearest to a row of another class, among an even sample."""
    sample = np.arange(0, len(points), len(points) // MOST_ON_CURVE + 1)
    if len(sample) <= MOST_IN_POLYGON:
        return sample
    gaps, _ = nearest_rival(points[sample], codes[sample])
    return sample[np.argsort(gaps, kind="stable")[:MOST_IN_POLYGON]]


def _best_polygon(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The corners of the convex polygon with most class changes, as far as floats can tell.

    A closed walk is convex if its edges come in the order of their directions. One pass over the
    sorted edges thus finds the best walk from each start to each end. A corner whose class is that
    of the one before adds nothing, so only edges between classes count.
    """
    tails, heads = np.nonzero(codes[:, None] != codes)
    steps = points[heads] - points[tails]
    angles = np.arctan2(steps[:, 1], steps[:, 0]).round(12)
    along = points[tails, 0] * np.cos(angles) + points[tails, 1] * np.sin(angles)
    edges = np.c_[tails, heads][np.lexsort((along, angles))].tolist()
    best = list(np.where(np.eye(len(points)), 0, -np.inf))  # best[end][start]
    for tail, head in edges:
        np.maximum(best[head], best[tail] + 1, out=best[head])
    start = int(np.argmax(np.diagonal(best)))
    walks = {start: [start]}
    for tail, head in edges:
        if tail in walks and len(walks[tail]) >= len(walks.get(head, ())):
            walks[head] = [*walks[tail], head]
    return np.unique(walks[start])
