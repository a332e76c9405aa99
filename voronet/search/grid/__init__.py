"""Nested lookup grids, the index for data of very few dimensions."""
