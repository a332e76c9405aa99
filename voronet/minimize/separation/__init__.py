"""Minimum hyperplane separation of labelled rows: lower bounds, a search, and proofs.

Planes *separate* rows if no two rows of different classes have the same on/off pattern. The
first layer of any threshold network that labels the rows right does so.
"""

from voronet.minimize.separation.bounds import Bound, lower_bound
from voronet.minimize.separation.goals import PolyhedralSeparation, Separation
from voronet.minimize.separation.search import fewest_planes, is_small

__all__ = [
    "Bound",
    "PolyhedralSeparation",
    "Separation",
    "fewest_planes",
    "is_small",
    "lower_bound",
]
