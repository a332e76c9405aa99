"""Picks the prefilter that saves the most work, if any saves enough."""

from operator import attrgetter

import numpy as np

from voronet.export.onnx import costs
from voronet.export.onnx.frame import FilterFrame
from voronet.export.onnx.prefilters import int8, pca
from voronet.export.onnx.prefilters.base import Prefilter, QuerySample


def choose_prefilter(frame: FilterFrame, codes: np.ndarray, majority: int = 1) -> Prefilter | None:
    """The prefilter for rows that are decided if their `majority` nearest are of one class."""
    n, d = frame.points.shape
    is_wide = costs.FEWEST_DIMENSIONS_TO_PREFILTER <= d <= int8.MOST_DIMENSIONS
    if n < costs.MANY_POINTS or not is_wide:
        return None
    sample = QuerySample(frame, codes, majority)
    best = min([*pca.estimates(sample), int8.estimate(sample)], key=attrgetter("cost"))
    return best.make() if best.cost < costs.WORTHWHILE_PREFILTER else None
