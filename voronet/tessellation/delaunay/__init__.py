"""Exact Delaunay triangulations: by Qhull and certified, or by Bowyer-Watson insertion."""
