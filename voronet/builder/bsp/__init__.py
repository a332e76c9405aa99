"""A binary space partitioning (BSP) tree over the boundary facets, for up to three dimensions."""
