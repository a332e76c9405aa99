"""Which Voronoi cells touch: boundary planes, relevant points and the adjacency graph."""

from voronet.tessellation.delaunay import relevant_points

__all__ = ["relevant_points"]
