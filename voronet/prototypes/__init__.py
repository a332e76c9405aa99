"""Train a few well-placed prototypes to serve as base points."""

from voronet.prototypes.lvq import LVQ
from voronet.prototypes.plan import METHODS
from voronet.prototypes.som import SOM
from voronet.prototypes.starts import INITS

__all__ = ["INITS", "LVQ", "METHODS", "SOM"]
