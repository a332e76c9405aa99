"""The linear scan's arrays, and their check on loading."""

from typing import NamedTuple

import numpy as np

from voronet.search.fields import StoredFields, require
from voronet.search.layout import BOUND

LANES = 16
MOST_POINTS = 4096


class Scan(NamedTuple):
    """Every point, laid out for one pass."""

    origin: np.ndarray  # (d,)
    scale: float
    panels: np.ndarray  # (panels, d, LANES) float32; spare lanes are infinite

    @staticmethod
    def load(fields: StoredFields, n: int, d: int, n_classes: int) -> "Scan":
        origin, scale = fields.frame(d)
        panels = fields.array("panels", "f4", -(-n // LANES), d, LANES)
        points = panels.transpose(0, 2, 1).reshape(-1, d)
        require(n <= MOST_POINTS)
        require((abs(points[:n]) < BOUND).all() and np.isinf(points[n:]).all())
        return Scan(origin, scale, panels)
