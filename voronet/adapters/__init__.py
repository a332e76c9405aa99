"""Models fitted elsewhere become codebooks here, or are refused with the cause."""

from voronet.adapters.sources import as_source

__all__ = ["as_source"]
