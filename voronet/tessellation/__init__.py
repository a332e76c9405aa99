"""Which Voronoi cells touch: boundary planes, relevant points and the adjacency graph."""

from voronet.tessellation.condensing import relevant_points
from voronet.tessellation.diagram import Tessellation, tessellate

__all__ = ["Tessellation", "relevant_points", "tessellate"]
