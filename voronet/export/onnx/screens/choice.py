"""Picks the screen that saves the most work, if any saves enough."""

from itertools import chain
from operator import itemgetter

import numpy as np

from voronet.export.onnx.groups import MANY_SITES
from voronet.export.onnx.screens import axes, coarse
from voronet.export.onnx.screens.trial import Screen, Trial

_FEWEST_DIMENSIONS = 24  # fewer leave nothing to save
_WORTHWHILE = 0.9  # of the work without a screen


def choose_screen(
    sites: np.ndarray, codes: np.ndarray, origin: np.ndarray, scale: float
) -> Screen | None:
    n, d = sites.shape
    if n < MANY_SITES or not _FEWEST_DIMENSIONS <= d <= coarse.MOST_DIMENSIONS:
        return None
    trial = Trial(sites, codes, origin, scale)
    cost, make = min(chain(axes.offers(trial), coarse.offers(trial)), key=itemgetter(0))
    return make() if cost < _WORTHWHILE else None
