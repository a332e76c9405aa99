"""Train a few well-placed prototypes to serve as base points."""

from voronet.prototypes.lvq.estimator import LVQ
from voronet.prototypes.som.estimator import SOM
from voronet.support.choices import LVQ_INITS as INITS  # noqa: F401  # SHIM
from voronet.support.choices import LVQ_METHODS as METHODS  # noqa: F401  # SHIM

__all__ = ["LVQ", "SOM"]
