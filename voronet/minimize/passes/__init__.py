"""Single passes, for study. Each is ``pass(network, X, y) -> Network``, as your own may be.

All but `repair` keep right every row that the network has right, and never enlarge it. The
searches call the modules of this package, whose passes change a `Coverage` in place.
"""

from collections.abc import Callable
from typing import Any

from voronet.core.network import Network
from voronet.minimize.checking import answers
from voronet.minimize.passes import pruning, refitting, repairing
from voronet.minimize.state.conversion import fits_in_memory, from_network, to_network
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.frames import scaling_frame, to_working
from voronet.minimize.state.working import OBJECTIVES
from voronet.minimize.teacher import as_labelled_rows
from voronet.support.arrays import LabelledRows

__all__ = ["centre_planes", "drop_cells", "drop_links", "merge_cells", "merge_planes", "repair"]


def drop_links(network: Network, X: Any, y: Any) -> Network:
    """Drop the links that shut out no row by themselves, and the planes left unused."""
    return _run(pruning.drop_links, network, X, y)


def drop_cells(network: Network, X: Any, y: Any) -> Network:
    """Drop the cells whose rows other cells hold too."""
    return _run(pruning.drop_cells, network, X, y)


def merge_planes(network: Network, X: Any, y: Any) -> Network:
    """Drop the planes whose links other planes can take over, moved if need be."""
    return _run(pruning.merge_planes, network, X, y)


def merge_cells(network: Network, X: Any, y: Any) -> Network:
    """Put one cell in the place of two neighbours, where that saves units."""
    return _run(lambda coverage: pruning.merge_cells(coverage, OBJECTIVES["units"]), network, X, y)


def centre_planes(network: Network, X: Any, y: Any) -> Network:
    """Move each plane midway between the rows that it separates."""
    return _run(refitting.centre, network, X, y)


def repair(network: Network, X: Any, y: Any) -> Network:
    """Add links, planes and cells until every row is right."""
    return _run(repairing.repair, network, X, y, every_row=True)


def _run(
    change: Callable[[Coverage], None], network: Network, X: Any, y: Any, every_row: bool = False
) -> Network:
    table = as_labelled_rows(X, y, network)
    if not fits_in_memory(network, len(table.codes)):
        raise ValueError(
            f"{network!r} is too large for single passes over {len(table.codes):,} rows; "
            "use Model.minimize without passes first"
        )
    frame = scaling_frame(table.rows)
    right = answers(network, table.rows) == table.codes
    kept = table if every_row else table.take(right)
    if not len(kept.codes):
        return network
    working, codes = from_network(network, frame, kept)
    coverage = Coverage(working, LabelledRows(to_working(frame, kept.rows), codes))
    change(coverage)
    working = coverage.network()
    working = working._replace(order=working.order % len(network.classes))  # see `from_network`
    changed = to_network(working, frame, network)
    # A row that lies on a plane may change sides with the coordinates.
    lost = (answers(changed, table.rows) != table.codes) & right
    return network if lost.any() else changed
