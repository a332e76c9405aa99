"""The frame in which base points and rows are rounded to float32."""

from collections.abc import Iterator

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.precision import power_of_two, round_origin
from voronet.export.onnx.embedding import embed
from voronet.export.onnx.graph import Graph, Rows
from voronet.search.layout import bulk_radius
from voronet.support.arrays import chunks, lengths

# Points are clipped to this box, where their squares fit a float32. A row in its middle quarter
# is far from a clipped point, and further still from the point itself.
BOX = 2.0**50


class FilterFrame:
    """The frame ``(point - origin) * weights * scale`` of `points`, with its origin amid them."""

    def __init__(self, points: np.ndarray, weights: np.ndarray | None) -> None:
        self.points = points
        self.weights = weights
        self.origin = round_origin(points)
        parts = (self.centring.affine(points[part]) for part in chunks(*points.shape))
        sizes = np.concatenate([lengths(part) for part in parts])
        # At the scale of a no-data value, the other points' squares would vanish.
        self.scale = 1 / power_of_two(sizes[sizes <= bulk_radius(sizes)].max())
        with np.errstate(over="ignore"):
            rounded = self.origin.astype(np.float32)
        # Where float32 can hold the frame, float32 rows need not pass through float64.
        self._fits_float32 = (
            weights is None
            and abs(np.log2(self.scale)) < 20
            and abs(rounded - self.origin).max() * self.scale < 0.01
        )
        if self._fits_float32:
            self.origin = rounded.astype(np.float64)
            self.scale = 1.0
        self.lengths = np.concatenate([lengths(part) for part in self.parts()])
        self.clips = bool(self.lengths.max() >= BOX)

    @property
    def centring(self) -> Embedding:
        """The frame without its scale."""
        return Embedding(self.origin, self.weights)

    @np.errstate(over="ignore")
    def placed(self, which: slice | np.ndarray) -> np.ndarray:
        """Some of the points in the frame, clipped."""
        return np.clip(self.centring.affine(self.points[which]) * self.scale, -BOX, BOX)

    def parts(self) -> Iterator[np.ndarray]:
        """All the points `placed`, a few at a time."""
        n, d = self.points.shape
        return (self.placed(part) for part in chunks(n, d, 1 << 21))

    def columns(self, g: Graph, rows: Rows) -> str:
        """Rows as float32 columns in the frame."""
        if self._fits_float32 and np.can_cast(rows.dtype, np.float32):
            origin = g.constant(self.origin[:, None].astype(np.float32), "origin32")
            return g.Sub(g.Transpose(g.cast(rows.name, np.float32)), origin)
        if self.weights is None:
            centred = g.shifted(g.cast(rows.name, np.float64), -self.origin, "minus_origin")
        else:
            centred = embed(g, self.centring, rows).name
        if self.scale != 1:
            centred = g.Mul(centred, np.float64(self.scale))
        return g.Transpose(g.cast(centred, np.float32))
