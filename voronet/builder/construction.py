"""The choice among the constructions."""

import numpy as np

from voronet.builder import priority
from voronet.builder.convex import wire_convex
from voronet.builder.frame import Frame, choose_frame
from voronet.builder.intervals import build_intervals
from voronet.builder.partition import wire_partition
from voronet.builder.size import PARTITION_DIMENSIONS, too_big
from voronet.builder.switches import Switches
from voronet.builder.wiring import Wiring, assemble, first_equals
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import distinct_points
from voronet.tessellation.delaunay import edges_if_cheap
from voronet.tessellation.neighbours import LP_POINTS


def construct(codebook: Codebook, switches: Switches) -> Network:
    """See `build_network`."""
    rows, codes, _ = distinct_points(codebook.sites, codebook.codes)
    cosine, width = codebook.metric == "cosine", codebook.sites.shape[1]
    if codebook.n_features == 1 and not (cosine or codebook.mapped):
        return build_intervals(codebook, rows, codes, switches)

    alone = (codes == codes[0]).all()
    partition = not alone and cosine < width <= PARTITION_DIMENSIONS
    edges = None if alone else edges_if_cheap(codebook.sites[rows], None if partition else codes)
    if alone:
        rows, codes = rows[:1], codes[:1]
    elif edges is not None:
        relevant = np.unique(edges[codes[edges[:, 0]] != codes[edges[:, 1]]])
        if partition and len(relevant) < len(rows):
            edges = edges_if_cheap(codebook.sites[rows[relevant]])
        rows, codes = rows[relevant], codes[relevant]
    elif not partition:
        priority.check_pairs(codes, codebook.n_features)

    boundary = None
    if partition:
        if edges is None:
            raise too_big(f"{len(rows):,} points along curves, each with a great many neighbours")
        boundary = edges[codes[edges[:, 0]] != codes[edges[:, 1]]]
        frame = choose_frame(codebook, rows, boundary)
        wiring = wire_partition(frame, codes, edges, switches)
    else:
        order = priority.last_to_first(codebook.sites[rows], codes)
        rows, codes = rows[order], codes[order]
        rivals = priority.find_rivals(
            codebook.sites[rows], codes, codebook.n_features, switches.prune_links
        )
        others, all_earlier = map(priority.rival_pairs, rivals)
        frame = choose_frame(codebook, rows, np.concatenate(others))
        wiring = priority.wire_by_priority(frame, codes, others, all_earlier, switches)

    deep = len(np.unique(wiring.cell_class)) < len(wiring.cell_class)
    if deep and switches.merge_cells and switches.default_class and len(rows) <= LP_POINTS:
        shallow = wire_convex(frame, codes)
        if shallow is not None and (boundary is None or _lies_on(frame, shallow, boundary)):
            wiring = shallow
    return assemble(frame, wiring, switches.merge_planes)


def _lies_on(frame: Frame, wiring: Wiring, boundary: np.ndarray) -> bool:
    """Whether every plane of `wiring` is a boundary plane."""
    return bool(first_equals(frame, np.r_[boundary, wiring.pairs]).max() < len(boundary))
