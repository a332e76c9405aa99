"""A model as one C99 header that allocates nothing and calls no library."""

from voronet.export.c.header import Header, codebook_header, network_header

__all__ = ["Header", "codebook_header", "network_header"]
