"""A decision list, for any dimension: a cell for each point, the classes in order of priority.

A point's cell is where it beats every point of the later classes, and the last class needs no
cells. The first class with a cell that fires is then the nearest. Rounding opens no hole, as it
would between Voronoi cells: a point loses only to later ones, and the last cannot lose. That stays
true if a cell must also beat the later points of its own class, which often takes fewer links.
"""

import numpy as np

from voronet import progress
from voronet.builder.bisectors import MOST_CONDITION, Bisectors
from voronet.builder.size import count_pairs, too_big
from voronet.builder.wiring import Switches, Wiring, from_cells
from voronet.limits import MOST_WEIGHTS
from voronet.tessellation.delaunay.edges import MOST_DELAUNAY_DIMENSIONS
from voronet.tessellation.delaunay.triangulation import grow
from voronet.tessellation.lp import FacetTests, safe_lengths
from voronet.tessellation.span import Span, affine_span

MOST_PAIRS = 2**21
MOST_PRIORITY_CELLS = 100_000

# Up to this many points, LP tests are quicker than compiling the triangulation.
UNTRIANGULATED_POINTS = 160

# Past this effort, links stay that an LP test might have dropped.
LINK_LP_STEPS = 8e9

Rivals = list[np.ndarray]


def check_pairs(codes: np.ndarray, width: int) -> None:
    """Refuse points that may need a plane of `width` weights for each pair of different classes."""
    pairs = count_pairs(np.bincount(codes))
    if pairs > MOST_PAIRS or pairs * width > MOST_WEIGHTS:
        raise too_big(f"up to {pairs:,} planes of {width:,} weights for {len(codes):,} points")


def last_to_first(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The points from the lowest priority up, each class shuffled.

    The largest class comes first and the others by their distance from it, since a point has fewer
    neighbours in a compact set than in a scattered one.
    """
    _, groups, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), points.shape[1]))
    np.add.at(means, groups, (points - points[0]) / sizes[groups, None])
    distances = safe_lengths(means - means[sizes.argmax()])
    shuffled = np.random.default_rng(0).permutation(len(codes))
    return np.lexsort((shuffled, codes, -sizes[groups], distances[groups]))


def find_rivals(
    points: np.ndarray, codes: np.ndarray, width: int, prune: bool
) -> tuple[Rivals, Rivals]:
    """For points in the order `last_to_first`, the earlier ones that bound each one's cell.

    The first list counts only other classes as rivals, and the second a point's own class too.
    """
    n = len(codes)
    starts = np.maximum.accumulate(np.where(np.diff(codes, prepend=-1), np.arange(n), 0))
    found: dict[tuple[int, int], np.ndarray] = {}
    span = affine_span(points, MOST_DELAUNAY_DIMENSIONS) if prune else None
    if span is not None and n > UNTRIANGULATED_POINTS:
        if n > MOST_PRIORITY_CELLS:
            raise too_big(f"up to {n:,} cells")
        found = _from_triangulation(span, starts)
    if not found:
        check_pairs(codes, width)
    tests = FacetTests(points, LINK_LP_STEPS)

    def rivals(point: int, before: int) -> np.ndarray:
        if (point, before) not in found:
            rows = np.arange(before)
            found[point, before] = tests.facets(point, rows, rows >= 0) if prune else rows
        return found[point, before]

    others, all_earlier = [], []
    with progress.bar("Linking cells", n) as advance:
        for point, start in enumerate(starts.tolist()):
            others.append(rivals(point, start) if start else np.arange(0))
            is_cheap = n <= UNTRIANGULATED_POINTS or (point, point) in found
            worth_trying = start and span is not None and is_cheap
            all_earlier.append(rivals(point, point) if worth_trying else others[-1])
            advance(1)
    return others, all_earlier


def _from_triangulation(span: Span, starts: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """Rivals by (point, number of points before it), wherever those points span all dimensions."""
    ready = int(span.basis[-1]) + 1
    events = [(point, point, True) for point in np.setdiff1d(np.arange(ready), span.basis).tolist()]
    for start, size in zip(*np.unique(starts, return_counts=True), strict=True):
        members = range(max(start, ready), start + size)
        if start >= ready:
            events += [(point, start, False) for point in members]
        events += [(point, point, True) for point in members]
    order, _, stays = np.array(events, np.int64).T.copy()
    met: Rivals = []
    if grow(span, order, stays > 0, met) is None:
        return {}
    arrivals = zip(events, met, strict=True)
    return {(point, before): rows for (point, before, _), rows in arrivals if before >= ready}


def rival_pairs(rivals: Rivals) -> Rivals:
    """Each point's links, as pairs."""
    return [np.c_[np.full(len(rows), point), rows] for point, rows in enumerate(rivals)]


def wire_by_priority(
    bisectors: Bisectors, codes: np.ndarray, others: Rivals, all_earlier: Rivals, switches: Switches
) -> Wiring:
    """Give each point the shorter of its two lists of links, if float64 can place their planes."""
    cells, cell_class = list[np.ndarray](), []
    for code, pairs, shorter in zip(codes.tolist(), others, all_earlier, strict=True):
        if len(pairs) or not (switches.default_class or cells):
            if len(shorter) < len(pairs):
                placeable = bisectors.condition_numbers(shorter).max() <= MOST_CONDITION
                pairs = shorter if placeable else pairs
            cells.append(pairs)
            cell_class.append(code)
    return from_cells(cells[::-1], cell_class[::-1], int(codes[0]))
