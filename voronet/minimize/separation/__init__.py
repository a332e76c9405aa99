"""Minimum hyperplane separation of labelled rows: lower bounds, a search, and proofs.

Planes *separate* rows if no two rows of different classes have the same on/off pattern. The
first layer of any threshold network that labels the rows right does so.
"""

from voronet.minimize.separation.bounds import Bound, lower_bound
from voronet.minimize.separation.search import Found, convex_planes, fewest_planes, is_small

__all__ = ["Bound", "Found", "convex_planes", "fewest_planes", "is_small", "lower_bound"]
