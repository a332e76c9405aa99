"""From labelled base points to the threshold network that draws the same class regions."""

from typing import TYPE_CHECKING, Any

from voronet.builder.size import has_exact_network, size_bound

if TYPE_CHECKING:
    from voronet.builder.build import build_network

__all__ = ["build_network", "has_exact_network", "size_bound"]


def __getattr__(name: str) -> Any:
    # Every summary asks for `size_bound`, and must not wait for scipy.
    if name != "build_network":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from voronet.builder.build import build_network

    return build_network
