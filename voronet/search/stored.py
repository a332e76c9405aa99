"""Indexes as plain data for a file. The kernels check no bounds, so all are checked here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.search import indexes as kinds
from voronet.search.indexes import Grid, Plan, Scan, Sieve, Tree

# Raise this whenever an index's layout or meaning changes: older ones are then built anew.
LAYOUT = 1

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Scan, Tree, Sieve, Grid)}


def pack(plan: Plan) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A header fit for JSON, and the arrays by name."""
    scalars: dict[str, dict[str, Any]] = {}
    arrays = {}
    for index in plan.indexes:
        kind = type(index).__name__
        scalars[kind] = {}
        for name, value in index._asdict().items():
            if isinstance(value, np.ndarray):
                arrays[f"{kind}.{name}"] = value
            else:
                scalars[kind][name] = value
    return {"layout": LAYOUT, "cycles": plan.cycles, "indexes": scalars}, arrays


def unpack(header: dict[str, Any], read: Callable[[str], np.ndarray], book: Any) -> Plan | None:
    """The plan that was packed for this codebook, or None if its layout is not today's."""
    if header["layout"] != LAYOUT:
        return None
    found = []
    for kind, scalars in header["indexes"].items():
        parts = _Parts(lambda name, kind=kind: read(f"{kind}.{name}"), scalars)  # type: ignore[misc]
        n, d = book.sites.shape
        parts.array("origin", "f8", d)
        _CHECKS[kind](parts, n, d, len(book.classes))
        _require(0 < (scale := float(scalars["scale"])) < np.inf)
        found.append(_KINDS[kind](scale=scale, **parts.checked))
    _require(0 <= float(header["cycles"]) < np.inf)
    return Plan(tuple(found), float(header["cycles"]))


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError("its search index does not fit its points")


class _Parts:
    """Reads one index's fields, each with the type, shape and range that its kernel expects."""

    def __init__(self, read: Callable[[str], np.ndarray], scalars: dict[str, Any]) -> None:
        self._read, self._scalars = read, scalars
        self.checked: dict[str, Any] = {}

    def whole(self, name: str, low: int, high: int) -> int:
        self.checked[name] = value = int(self._scalars[name])
        _require(low <= value <= high)
        return value

    def array(
        self, name: str, dtype: str, *shape: int | None, within: tuple[int, int] | None = None
    ) -> np.ndarray:
        self.checked[name] = array = np.ascontiguousarray(self._read(name), dtype)
        _require(array.ndim == len(shape))
        _require(all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)))
        if within and array.size:
            _require(within[0] <= array.min() and array.max() < within[1])
        _require(array.dtype.kind != "f" or not np.isnan(array).any())
        return array


def _check_scan(parts: _Parts, n: int, d: int, n_classes: int) -> None:
    panels = parts.array("panels", "f4", -(-n // kinds.SCAN_LANES), d, kinds.SCAN_LANES)
    _require(
        n <= kinds.SCAN_SITES and np.isinf(panels[-1, :, (n - 1) % kinds.SCAN_LANES + 1 :]).all()
    )
    _require((abs(panels.transpose(0, 2, 1).reshape(-1, d)[:n]) <= 1).all())


def _check_tree(parts: _Parts, n: int, d: int, n_classes: int) -> None:
    lanes = kinds.TREE_LANES
    parts.array("basis", "f8", d, d + -d % 8)
    n_leaves = len(parts.array("leaves", "f4", None, d, lanes, within=(-2, 2)))
    boxes = parts.array("boxes", "f4", None, d, 2, lanes)
    parts.array("havens", "f4", n_leaves, lanes, within=(0, 5))
    total = n_leaves + len(boxes)
    members = parts.array("members", "i4", total, lanes, within=(0, max(n, total)))
    classes = parts.array("classes", "i4", total, lanes, within=(kinds.MIXED, n_classes))
    _require(len(boxes) and members[:n_leaves].max() < n and classes[:n_leaves].min() >= 0)
    # Everything but the root is a child once, so a search opens no node twice.
    children = members[n_leaves:][~np.isposinf(boxes).all(axis=(1, 2))]
    _require(np.array_equal(np.sort(children), np.arange(total - 1)))


def _check_sieve(parts: _Parts, n: int, d: int, n_classes: int) -> None:
    lanes = kinds.SIEVE_LANES
    ends = parts.array("ends", "i8", None, within=(2, d + 2))
    _require(len(ends) and (np.diff(ends) > 0).all() and not (ends % 2).any())
    basis = parts.array("basis", "f4", None, None, None, within=(-2, 2))
    _require(basis.shape == (-(-ends[-1] // 16), d, 16) or (not len(basis) and ends[-1] >= d))
    blocks = len(parts.array("members", "i4", None, lanes, within=(0, n)))
    parts.array("directions", "i2", blocks, ends[-1] // 2, lanes, 2)
    parts.array("lengths", "f4", blocks, 1 + len(ends), lanes, within=(0, 2))
    shelves = -(-blocks // lanes)
    boxes = parts.array("boxes", "f4", shelves, None, 2, lanes)
    centres = parts.array("centres", "f4", shelves, boxes.shape[1], lanes)
    parts.array("classes", "i4", shelves, lanes, within=(kinds.MIXED, n_classes))
    spare = slice((blocks - 1) % lanes + 1, None)
    _require(0 < boxes.shape[1] <= kinds.SIEVE_BOX_AXES)
    _require(np.isposinf(boxes[-1, ..., spare]).all() and np.isposinf(centres[-1, :, spare]).all())


def _check_grid(parts: _Parts, n: int, d: int, n_classes: int) -> None:
    lanes = kinds.GRID_LANES
    depth, step = parts.whole("depth", 0, 30), parts.whole("step", 1, 30 // d)
    top_bits = parts.array("top_bits", "i8", d, within=(0, 31 - depth))
    entries = parts.array("entries", "i4", None, within=(-(2**31) + 2, n_classes))
    lists = parts.array("lists", "i4", None, lanes, within=(0, n + 1))
    parts.array("points", "f4", n + 1, lanes)
    top_size, size = 1 << int(top_bits.sum()), 1 << step * d
    _require(d <= lanes and top_size <= len(entries))
    slots = np.flatnonzero(entries < kinds.UNANSWERED)
    at, count = np.divmod(-2 - entries[slots].astype(np.int64), 16)
    _require((count <= kinds.GRID_LONGEST // lanes).all())
    _require((at + count <= len(lists))[count > 0].all())
    # A subtable lies after the entry that points to it, so every descent ends.
    starts = top_size + at[count == 0] * size
    _require(((starts > slots[count == 0]) & (starts + size <= len(entries))).all())


_CHECKS = {"Scan": _check_scan, "Tree": _check_tree, "Sieve": _check_sieve, "Grid": _check_grid}
