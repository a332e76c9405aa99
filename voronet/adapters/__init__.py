"""Models fitted elsewhere become codebooks here, or are refused with the cause."""

from voronet.adapters.sources import as_codebook

__all__ = ["as_codebook"]
