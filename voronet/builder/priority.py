"""The construction for any dimension: a cell for each site, the classes in order of priority.

A site's cell is where it beats every site of the later classes, and the last class needs no
cells. The first class with a cell that fires is then the nearest. Rounding opens no hole, as it
would between Voronoi cells: a site loses only to later ones, and the last cannot lose. That stays
true if a cell must also beat the later sites of its own class, which often takes fewer links.
"""

import numpy as np

from voronet import progress
from voronet.builder.frame import MOST_STRAIN, Frame
from voronet.builder.size import count_pairs, too_big
from voronet.builder.switches import Switches
from voronet.builder.wiring import Wiring, from_cells
from voronet.limits import MOST_WEIGHTS
from voronet.tessellation.delaunay import MOST_DIMENSIONS
from voronet.tessellation.linear import FacetTests, lengths
from voronet.tessellation.span import Span, affine_span
from voronet.tessellation.triangulation import grow

MOST_PAIRS = 2**21
MOST_SITES = 100_000

# Up to this many sites, LP tests are quicker than compiling the triangulation.
FEW_SITES = 160

# Past this effort, links stay that an LP test might have dropped.
LP_STEPS = 8e9

Rivals = list[np.ndarray]


def check_pairs(codes: np.ndarray, width: int) -> None:
    """Refuse sites that may need a plane of `width` weights for each pair of different classes."""
    pairs = count_pairs(np.bincount(codes))
    if pairs > MOST_PAIRS or pairs * width > MOST_WEIGHTS:
        raise too_big(f"up to {pairs:,} planes of {width:,} weights for {len(codes):,} points")


def last_to_first(sites: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The sites from the lowest priority up, each class shuffled.

    The largest class comes first and the others by their distance from it, since a site has fewer
    neighbours in a compact set than in a scattered one.
    """
    _, groups, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), sites.shape[1]))
    np.add.at(means, groups, (sites - sites[0]) / sizes[groups, None])
    distances = lengths(means - means[sizes.argmax()])
    shuffled = np.random.default_rng(0).permutation(len(codes))
    return np.lexsort((shuffled, codes, -sizes[groups], distances[groups]))


def find_rivals(
    sites: np.ndarray, codes: np.ndarray, width: int, prune: bool
) -> tuple[Rivals, Rivals]:
    """For sites in the order `last_to_first`, the earlier ones that bound each one's cell.

    The first list counts only other classes as rivals, and the second a site's own class too.
    """
    n = len(codes)
    starts = np.maximum.accumulate(np.arange(n) * (np.diff(codes, prepend=-1) != 0))
    found: dict[tuple[int, int], np.ndarray] = {}
    span = affine_span(sites, MOST_DIMENSIONS) if prune else None
    if span is not None and n > FEW_SITES:
        if n > MOST_SITES:
            raise too_big(f"up to {n:,} cells")
        found = _from_triangulation(span, starts)
    if not found:
        check_pairs(codes, width)
    tests = FacetTests(sites, LP_STEPS)

    def rivals(site: int, before: int) -> np.ndarray:
        if (site, before) not in found:
            rows = np.arange(before)
            found[site, before] = tests.facets(site, rows, rows >= 0) if prune else rows
        return found[site, before]

    others, all_earlier = [], []
    with progress.bar("Linking cells", n) as advance:
        for site, start in enumerate(starts.tolist()):
            others.append(rivals(site, start) if start else np.arange(0))
            worth_trying = start and span is not None and (n <= FEW_SITES or (site, site) in found)
            all_earlier.append(rivals(site, site) if worth_trying else others[-1])
            advance(1)
    return others, all_earlier


def _from_triangulation(span: Span, starts: np.ndarray) -> dict[tuple[int, int], np.ndarray]:
    """Rivals by (site, number of sites before it), wherever those sites span all dimensions."""
    ready = int(span.basis[-1]) + 1
    events = [(site, site, True) for site in np.setdiff1d(np.arange(ready), span.basis).tolist()]
    for start, size in zip(*np.unique(starts, return_counts=True), strict=True):
        members = range(max(start, ready), start + size)
        if start >= ready:
            events += [(site, start, False) for site in members]
        events += [(site, site, True) for site in members]
    order, _, stays = np.array(events, np.int64).T.copy()
    met: Rivals = []
    if grow(span, order, stays > 0, met) is None:
        return {}
    arrivals = zip(events, met, strict=True)
    return {(site, before): rows for (site, before, _), rows in arrivals if before >= ready}


def rival_pairs(rivals: Rivals) -> Rivals:
    """Each site's links, as pairs."""
    return [np.c_[np.full(len(rows), site), rows] for site, rows in enumerate(rivals)]


def wire_by_priority(
    frame: Frame, codes: np.ndarray, others: Rivals, all_earlier: Rivals, switches: Switches
) -> Wiring:
    """Give each site the shorter of its two lists of links, if float64 can place their planes."""
    cells, cell_class = list[np.ndarray](), []
    for code, pairs, shorter in zip(codes.tolist(), others, all_earlier, strict=True):
        if len(pairs) or not (switches.default_class or cells):
            better = len(shorter) < len(pairs) and frame.strain(shorter).max() <= MOST_STRAIN
            cells.append(shorter if better else pairs)
            cell_class.append(code)
    return from_cells(cells[::-1], cell_class[::-1], int(codes[0]))
