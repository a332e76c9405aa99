"""The `.vnet` file: a zip archive of one JSON header and `.npy` arrays. See docs/formats.md."""

from voronet.io.vnet.container import read, write
from voronet.io.vnet.schema import Saved

__all__ = ["Saved", "read", "write"]
