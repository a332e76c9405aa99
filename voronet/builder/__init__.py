"""From labelled base points to the threshold network that draws the same class regions."""

from voronet.builder.build import build_network
from voronet.builder.size import size_bound

__all__ = ["build_network", "size_bound"]
