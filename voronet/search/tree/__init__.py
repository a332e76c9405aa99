"""The bounding-volume hierarchy, the index for data of few effective dimensions."""
