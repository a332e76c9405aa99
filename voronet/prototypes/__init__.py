"""Train a few well-placed prototypes to serve as base points."""

from voronet.prototypes.lvq.estimator import LVQ
from voronet.prototypes.som.estimator import SOM

__all__ = ["LVQ", "SOM"]
