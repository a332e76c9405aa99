"""The linear scan, the index for few base points."""
