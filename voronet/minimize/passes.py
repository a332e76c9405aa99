"""Single passes, for study. Each is ``pass(network, X, y) -> Network``, as your own may be.

All but `repair` keep right every row that the network has right, and never enlarge it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.network import Network
from voronet.minimize import checking, moving, pruning
from voronet.minimize import repair as repairing
from voronet.minimize.board import Board
from voronet.minimize.coordinates import Frame, choose_frame
from voronet.minimize.draft import OBJECTIVES, Draft, Rows
from voronet.minimize.job import Table

__all__ = ["centre_planes", "drop_cells", "drop_links", "merge_cells", "merge_planes", "repair"]

Chain = list[tuple[str, Callable[[Network, np.ndarray, np.ndarray], Network]]]

_MOST_BYTES = 2e9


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
    return _run(lambda board: pruning.merge_cells(board, OBJECTIVES["units"]), network, X, y)


def centre_planes(network: Network, X: Any, y: Any) -> Network:
    """Move each plane midway between the rows that it separates."""
    return _run(moving.centre, network, X, y)


def repair(network: Network, X: Any, y: Any) -> Network:
    """Add links, planes and cells until every row is right."""
    return _run(repairing.repair, network, X, y, every_row=True)


def resolve(chain: Sequence[Any]) -> Chain:
    """Passes given as functions or by name, each with its name."""
    for step in chain if isinstance(chain, list | tuple) else [chain]:
        if step is chain or not (callable(step) or step in __all__):
            raise ValueError(f"passes must be a list of functions or of {__all__}, not {step!r}")
    steps = [step if callable(step) else globals()[step] for step in chain]
    return [(getattr(step, "__name__", repr(step)), step) for step in steps]


def as_table(source: Any, X: Any, y: Any) -> Table:
    """The user's rows and labels, checked against a network or a codebook."""
    rows = validation.as_rows(X, source.feature_names, source.n_features).astype(float, copy=False)
    if not len(rows):
        raise ValueError("there must be at least one row")
    if not (placed := np.isfinite(source.embed(rows)).all(axis=1)).all():
        raise validation.RowError(int(placed.argmin()), None, source.fault)
    places = {label: code for code, label in enumerate(source.classes.tolist())}
    labels, codes = np.unique(validation.as_labels(y, len(rows)), return_inverse=True)
    if unknown := [label for label in labels.tolist() if label not in places]:
        raise ValueError(f"the label {unknown[0]!r} is not one of the model's classes")
    return Table(rows, np.array([places[label] for label in labels.tolist()])[codes])


def fits(network: Network, n_rows: int) -> bool:
    """Whether the network can be laid over so many rows in reasonable memory."""
    return network.n_planes * (n_rows / 4 + 3 * network.n_cells) <= _MOST_BYTES


def as_draft(
    network: Network, frame: Frame, rows: np.ndarray, codes: np.ndarray
) -> tuple[Draft, np.ndarray]:
    """The network as a draft for these rows, and their classes in that draft.

    A draft's default class has no cells. If the network's has some that matter, the rows that they
    take form a class of their own, numbered on from the network's classes.
    """
    default, n_classes = network.default_class, len(network.classes)
    cell_class = network.cell_class[: len(np.trim_zeros(network.cell_class != default, "b"))]
    if default in cell_class:
        cell_class = np.where(cell_class == default, n_classes + default, cell_class)
        unreached = replace(network, classes=np.arange(n_classes + 1), default_class=n_classes)
        taken = (checking.answers(unreached, rows) == default) & (codes == default)
        codes = np.where(taken, n_classes + default, codes)
    ranked = list(dict.fromkeys([*cell_class.tolist(), *np.setdiff1d(codes, default), default]))
    planes = frame.planes_inward(network.weights, network.bias, network.origin)
    draft = Draft.of_planes(*planes, np.array(ranked))
    links = network.links[: len(cell_class)].toarray()
    return draft._replace(links=links, ranks=draft.ranks_of(cell_class)), codes


def _run(
    change: Callable[[Board], None], network: Network, X: Any, y: Any, every_row: bool = False
) -> Network:
    table = as_table(network, X, y)
    if not fits(network, len(table.codes)):
        raise ValueError(
            f"{network!r} is too large for single passes over {len(table.codes):,} rows; "
            "use Model.minimize without passes first"
        )
    frame = choose_frame(table.rows)
    right = checking.answers(network, table.rows) == table.codes
    kept = table if every_row else table.take(right)
    if not len(kept.codes):
        return network
    draft, codes = as_draft(network, frame, *kept)
    board = Board(draft, Rows(frame.inward(kept.rows), codes))
    change(board)
    draft = board.draft()
    changed = frame.network(draft._replace(order=draft.order % len(network.classes)), network)
    # A row that lies on a plane may change sides with the coordinates.
    lost = (checking.answers(changed, table.rows) != table.codes) & right
    return network if lost.any() else changed
