"""A model as one C99 header that allocates nothing and calls no library."""

from voronet.export.c.header import Header, make_header

__all__ = ["Header", "make_header"]
