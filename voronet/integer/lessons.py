"""The former name of `batches`."""

from voronet.integer.batches import Batches as Lessons  # noqa: F401  # SHIM
