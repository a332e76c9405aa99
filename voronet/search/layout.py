"""What the indexes share: a frame for the points, and their k-d division into compact groups."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import power_of_two, round_origin
from voronet.search.base_points import MIXED, BasePoints
from voronet.support.arrays import chunks, lengths, thinned
from voronet.support.pca import principal_components

# Lengths in an index's frame. Its kernels give up a row beyond FAR. A point beyond _CLIPPED is
# held at that length, where float32 can square it. That only brings it nearer to the other rows,
# and never as near as the points of the unit ball.
FAR = 1e12
_CLIPPED = 1e15
BOUND = 2 * _CLIPPED

_OUTLYING = 2.0**20  # times the upper quartile of the lengths


def bulk_radius(sizes: np.ndarray) -> float:
    """The distance from the origin beyond which a point is an outlier, given all the `sizes`."""
    sizes = sizes[sizes > 0]
    if not len(sizes):
        return 0.0
    median, quartile = np.quantile(sizes, [0.5, 0.75], method="lower")
    # So many rows may hold a no-data value that the quartile is one of them.
    return _OUTLYING * float(median if quartile > FAR * median else quartile)


class IndexFrame(NamedTuple):
    """An index holds a point as ``(point - origin) * weights * scale``."""

    origin: np.ndarray
    weights: np.ndarray
    scale: float

    @staticmethod
    def fit(base: BasePoints) -> "IndexFrame":
        """A round origin, and a power of two that scales all but outliers into the unit ball.

        At the scale of a no-data value, the other points' squares would vanish in float32.
        """
        unscaled = IndexFrame(round_origin(base.points), base.weights, 1.0)
        sizes = unscaled.lengths(base.points)
        return unscaled._replace(scale=1 / power_of_two(min(sizes.max(), bulk_radius(sizes))))

    def steps(self, points: np.ndarray) -> np.ndarray:
        """The points before scaling."""
        steps = points - self.origin
        steps *= self.weights
        return steps

    def lengths(self, points: np.ndarray) -> np.ndarray:
        """How far each point is from the origin, in the frame."""
        parts = [lengths(self.steps(points[part])) for part in chunks(*points.shape)]
        return np.concatenate([[], *parts]) * self.scale

    def place(self, points: np.ndarray) -> np.ndarray:
        """The points in the frame, the furthest clipped."""
        steps = self.steps(points)
        with np.errstate(divide="ignore"):
            steps *= np.minimum(self.scale, _CLIPPED / lengths(steps))[:, None]
        return steps

    def principal_axes(self, points: np.ndarray) -> np.ndarray:
        """An orthonormal basis (d, d) of the frame, in falling order of the points' spread."""
        return principal_components(self.steps(thinned(points, 20_000))).axes


def split(
    points: np.ndarray, rows: np.ndarray, count: int, weights: np.ndarray | float = 1.0
) -> tuple[int, np.ndarray, np.ndarray]:
    """A k-d split: the axis along which these `rows` of `points` vary most, the `count` lowest
    along it, and the others, of which the first is the lowest."""
    sample = points[thinned(rows, 512)]
    sample = (sample - sample.sum(axis=0) / len(sample)) * weights
    axis = int(np.einsum("ij,ij->j", sample, sample).argmax())
    rows = rows[np.argpartition(points[rows, axis], count)]
    return axis, rows[:count], rows[count:]


def group(points: np.ndarray, codes: np.ndarray, size: int, by_class: bool) -> np.ndarray:
    """Row numbers (groups, size) of nearby points. A short group repeats its last member.

    With `by_class`, each class that can fill two groups is kept apart from the others. So
    are outliers always, since they would steer the splits and stretch the groups' boxes.
    """
    kinds = np.zeros(len(points), dtype=np.int64)
    if by_class:
        _, kinds, counts = np.unique(codes, return_inverse=True, return_counts=True)
        kinds = np.where(counts[kinds] >= 2 * size, kinds, -1)
    if len(points) > size:
        sizes = lengths(points)
        kinds[sizes > bulk_radius(sizes)] = -2
    order = np.argsort(kinds, kind="stable")
    pending = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    groups = []
    while pending:
        rows = pending.pop()
        if len(rows) <= size:
            groups.append(rows.take(np.arange(size), mode="clip"))
            continue
        _, lower, upper = split(points, rows, (len(rows) + size) // (2 * size) * size)
        pending += [upper, lower]
    return np.array(groups, dtype=np.int32)


def shared_class(classes: np.ndarray) -> np.ndarray:
    """For each row of `classes`, its one class or MIXED."""
    return np.where((classes == classes[:, :1]).all(axis=1), classes[:, 0], MIXED)


def in_panels(rows: np.ndarray, lanes: int, spare: float) -> np.ndarray:
    """Rows (n, ...) as (panels, ..., lanes), the last panel filled up with `spare`."""
    extra = np.full((-len(rows) % lanes, *rows.shape[1:]), spare, dtype=rows.dtype)
    panels = np.concatenate([rows, extra]).reshape(-1, lanes, *rows.shape[1:])
    return np.ascontiguousarray(np.moveaxis(panels, 1, -1))
