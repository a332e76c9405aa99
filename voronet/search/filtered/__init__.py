"""The filter-and-refine scan, the index for data of many dimensions."""
