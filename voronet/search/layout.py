"""What the indexes share: a frame for the sites, and their division into compact groups."""

from collections.abc import Iterator

import numpy as np

from voronet.core.precision import power_of_two, round_origin
from voronet.search.indexes import MIXED


def slabs(sites: np.ndarray) -> Iterator[slice]:
    """Runs of rows small enough to copy freely."""
    step = max(1, (1 << 21) // sites[0].size)
    return (slice(at, at + step) for at in range(0, len(sites), step))


def framed(sites: np.ndarray, origin: np.ndarray, scale: float) -> Iterator[np.ndarray]:
    """The sites in a frame, a slab at a time."""
    return ((sites[slab] - origin) * scale for slab in slabs(sites))


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def frame(sites: np.ndarray) -> tuple[np.ndarray, float]:
    """A round origin, and a power of two that scales the sites into the unit ball about it."""
    origin = round_origin(sites)
    radius = max(lengths(sites[slab] - origin).max() for slab in slabs(sites))
    return origin, 1 / power_of_two(radius)


def principal_axes(sites: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """An orthonormal basis (d, d), its columns in falling order of the sites' spread."""
    sample = sites[:: len(sites) // 20_000 + 1] - origin
    # Outliers are pulled in, or each would claim an axis for itself.
    size = lengths(sample)
    usual = np.quantile(size, 0.9) or 1.0
    sample /= np.maximum(size, usual)[:, None]
    sample -= sample.mean(axis=0)
    return np.ascontiguousarray(np.linalg.eigh(sample.T @ sample)[1][:, ::-1])


def group(points: np.ndarray, codes: np.ndarray, size: int, by_class: bool) -> np.ndarray:
    """Row numbers (groups, size) of nearby points. A short group repeats its last member.

    With `by_class`, each class that can fill two groups is kept apart from the others.
    """
    kinds = np.zeros(len(points), dtype=np.int64)
    if by_class:
        _, kinds, counts = np.unique(codes, return_inverse=True, return_counts=True)
        kinds = np.where(counts[kinds] >= 2 * size, kinds, -1)
    order = np.argsort(kinds, kind="stable")
    pending = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    groups = []
    while pending:
        rows = pending.pop()
        if len(rows) <= size:
            groups.append(rows.take(np.arange(size), mode="clip"))
            continue
        some = points[rows[:: len(rows) // 512 + 1]]
        some = some - some.sum(axis=0) / len(some)
        axis = np.einsum("ij,ij->j", some, some).argmax()
        half = (len(rows) + size) // (2 * size) * size
        rows = rows[np.argpartition(points[rows, axis], half)]
        pending += [rows[half:], rows[:half]]
    return np.array(groups, dtype=np.int32)


def shared_class(classes: np.ndarray) -> np.ndarray:
    """For each row of `classes`, its one class or MIXED."""
    return np.where((classes == classes[:, :1]).all(axis=1), classes[:, 0], MIXED)


def in_panels(rows: np.ndarray, lanes: int, spare: float) -> np.ndarray:
    """Rows (n, ...) as (panels, ..., lanes), the last panel filled up with `spare`."""
    extra = np.full((-len(rows) % lanes, *rows.shape[1:]), spare, dtype=rows.dtype)
    panels = np.concatenate([rows, extra]).reshape(-1, lanes, *rows.shape[1:])
    return np.ascontiguousarray(np.moveaxis(panels, 1, -1))
