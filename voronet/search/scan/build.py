"""Builds the linear scan."""

import numpy as np

from voronet.search.base_points import BasePoints
from voronet.search.layout import IndexFrame, in_panels
from voronet.search.scan.index import LANES, Scan


def build_scan(base: BasePoints) -> Scan:
    frame = IndexFrame.fit(base)
    points = frame.place(base.points).astype(np.float32)
    return Scan(frame.origin, frame.scale, in_panels(points, LANES, np.inf))
