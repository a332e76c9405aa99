"""Nested lookup grids, the index for data of very few dimensions."""

from voronet.search.grid.build import Budget, build_grid  # noqa: F401  # SHIM
