"""Which Voronoi cells share a facet, by redundancy tests with linear programs.

With a point at the origin, a rival at s bounds its cell by ``2 x . s / |s|^2 <= 1``. By Farkas's
lemma that follows from the other rivals' bounds just when ``s / |s| = sum m_j s_j / |s_j|`` for
some ``m >= 0`` with ``sum m_j |s_j| <= |s|``. HiGHS proposes m, which is then checked against the
points themselves. A bound in doubt is kept.
"""

from typing import Any

import numpy as np

from voronet.support.cancellation import checkpoint

# A bound is dropped only if that changes no ratio of distances by more than about this.
TOLERANCE = 1e-11


def safe_lengths(steps: np.ndarray) -> np.ndarray:
    """The length of each row, without overflow or underflow."""
    largest = abs(steps).max(axis=1, keepdims=True).clip(min=5e-324)
    return largest[:, 0] * np.linalg.norm(steps / largest, axis=1)


class FacetTests:
    """Tests among distinct `points`, which stop solving programs once `steps` are spent."""

    def __init__(self, points: np.ndarray, steps: float) -> None:
        self.points = points
        self.steps = steps
        self.gave_up = False  # whether some bound was kept untested
        centred = points - np.median(points, axis=0)
        centred /= safe_lengths(centred).clip(min=5e-324)[:, None]
        _, spread, axes = np.linalg.svd(centred, full_matrices=False)
        axes = axes[spread > 1e-13 * spread[0]]
        self.axes = axes.T if len(axes) < points.shape[1] else None
        # Every two corners of a simplex are neighbours.
        self.simplex = len(points) <= points.shape[1] + 1 and _independent(points[1:] - points[0])

    def facets(self, point: int, rivals: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """Of the `rivals` that the mask `asked` picks, those that bound the cell of `point`."""
        if self.simplex or self._spent(asked):
            return rivals[asked]
        return rivals[self.needed(self.points[rivals] - self.points[point], asked)]

    def _spent(self, asked: np.ndarray) -> bool:
        self.gave_up |= self.steps <= 0 and bool(asked.any())
        return self.steps <= 0

    def needed(self, steps: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """The mask `asked`, less the `steps` whose bounds follow from those that are left."""
        checkpoint()
        length = safe_lengths(steps)
        units = steps / length[:, None]
        flat = units if self.axes is None else units @ self.axes
        keep = asked.copy()
        inverted = flat * (length.min() / length)[:, None]
        doubtful, scores = _without_witness(inverted, np.flatnonzero(asked))
        # A step is one entry in one pivot. A matrix product does many entries in that time.
        self.steps -= (scores + flat.size + 4 * flat.shape[1] ** 2) * (flat.shape[1] / 16 + 2)
        solver = None
        # Far rivals are the likeliest to go, which makes the later programs smaller.
        for rival in doubtful[np.argsort(-length[doubtful], kind="stable")].tolist():
            if self._spent(asked):
                break
            checkpoint()
            solver = solver or _program(flat, (length / np.median(length)).clip(max=1e12))
            solver.changeColBounds(rival, 0, 0)
            for row, value in enumerate(flat[rival].tolist()):
                solver.changeRowBounds(row, value, value)
            solver.run()
            pivots = max(solver.getInfo().simplex_iteration_count, 0)
            self.steps -= (pivots + 10) * (flat.size + 3000)
            mix = np.array(solver.getSolution().col_value).clip(min=0)
            mix[rival] = 0
            used = np.flatnonzero(mix)
            error = abs(mix[used] @ units[used] - units[rival]).sum() + 1e-15 * mix.sum()
            if error <= TOLERANCE and mix @ length <= length[rival] * (1 + TOLERANCE):
                keep[rival] = False
            else:
                solver.changeColBounds(rival, 0, np.inf)
        return keep


def _independent(steps: np.ndarray) -> bool:
    spread = np.linalg.svd(steps / safe_lengths(steps)[:, None], compute_uv=False)
    return bool((spread > 1e-9).all())


def _without_witness(inverted: np.ndarray, asked: np.ndarray) -> tuple[np.ndarray, int]:
    """The `asked` rows of `inverted` that a cheap search cannot show to be corners of their hull.

    A row is a corner if it alone is the furthest in some direction, the origin counted as a row.
    The search starts from the row itself, then from the row after whitening, and from there each
    round moves a point of the other rows' hull towards it (Gilbert's method). Also gives the
    number of dot products taken.
    """
    rows = np.r_[inverted, np.zeros_like(inverted[:1])]
    directions = rows[asked]
    products = 0
    for attempt in range(32):
        if attempt == 1:
            rows = rows - rows.mean(axis=0)
            spread, axes = np.linalg.eigh(rows.T @ rows)
            rows = rows @ (axes / np.sqrt(spread.clip(min=1e-10 * spread[-1])))
            directions = rows[asked]
        scores = directions @ rows.T
        each = np.arange(len(asked))
        products += scores.size
        own = scores[each, asked]
        scores[each, asked] = -np.inf
        best = scores.argmax(axis=1)
        margin = 1e-7 * abs(directions * rows[asked]).sum(axis=1) + 1e-300
        left = own - scores[each, best] <= margin
        asked, directions, best = asked[left], directions[left], best[left]
        if not len(asked):
            break
        move = directions - (rows[asked] - rows[best])
        share = (directions * move).sum(axis=1) / ((move * move).sum(axis=1) + 1e-300)
        directions = directions - share.clip(0, 1)[:, None] * move
    return asked, products


def _program(units: np.ndarray, costs: np.ndarray) -> Any:
    """Minimise ``costs @ m`` over ``m >= 0``, with a row for each entry of ``m @ units``."""
    import highspy

    count, width = units.shape
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("simplex_iteration_limit", 100 * width + 1000)
    none = np.zeros(0, np.int32)
    solver.addRows(width, np.zeros(width), np.zeros(width), 0, none, none, np.zeros(0))
    starts = np.arange(count, dtype=np.int32) * width
    rows = np.tile(np.arange(width, dtype=np.int32), count)
    bounds = np.zeros(count), np.full(count, np.inf)
    solver.addCols(count, costs, *bounds, units.size, starts, rows, units.ravel())
    return solver
