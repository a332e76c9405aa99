"""Indexes as plain data for a file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.search.base_points import without_spare_copies
from voronet.search.fields import StoredFields, require
from voronet.search.filtered.index import FilteredScan
from voronet.search.grid.index import Grid
from voronet.search.indexes import Index, Plan
from voronet.search.scan.index import Scan
from voronet.search.tree.index import Tree

if TYPE_CHECKING:
    from voronet.core.codebook import Codebook

# Raise this whenever an index's layout or meaning changes: older ones are then built anew.
LAYOUT = 2
# The same arrays, but always of `Codebook.sites`, which is not every codebook's search space.
_LAYOUT_OF_SITES = 1

# Names in files stay as they are, whatever the code calls things.
_KINDS: dict[str, type[Index]] = {"Scan": Scan, "Tree": Tree, "Sieve": FilteredScan, "Grid": Grid}
_FIELD_NAMES = {"safe_squares": "havens"}


def pack(plan: Plan) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A header fit for JSON, and the arrays by name."""
    kind_names = {kind: name for name, kind in _KINDS.items()}
    scalars: dict[str, dict[str, float]] = {}
    arrays = {}
    for index in plan.indexes:
        kind = kind_names[type(index)]
        scalars[kind] = {}
        for name, value in index._asdict().items():
            if isinstance(value, np.ndarray):
                arrays[f"{kind}.{_FIELD_NAMES.get(name, name)}"] = value
            else:
                scalars[kind][name] = value
    return {"layout": LAYOUT, "cycles": plan.cycles, "indexes": scalars}, arrays


def unpack(
    header: dict[str, Any], read: Callable[[str], np.ndarray], book: "Codebook"
) -> Plan | None:
    """The plan that was packed for this codebook, or None if it does not fit today's search."""
    points = book.search_space.points
    layouts = (LAYOUT, _LAYOUT_OF_SITES) if points is book.sites else (LAYOUT,)
    if header["layout"] not in layouts:
        return None
    kept = without_spare_copies(points, book.codes, book.vote.n_neighbors)
    n = len(points if kept is None else kept)
    d = points.shape[1]

    def load(kind: str) -> Index:
        fields = StoredFields(
            lambda name: read(f"{kind}.{_FIELD_NAMES.get(name, name)}"), header["indexes"][kind]
        )
        return _KINDS[kind].load(fields, n, d, len(book.classes))

    cycles = float(header["cycles"])
    require(0 <= cycles < np.inf)
    return Plan(tuple(map(load, header["indexes"])), cycles)
