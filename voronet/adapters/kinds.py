"""Recognises an object as one of the classes whose predictions we know how to reproduce."""

from collections.abc import Iterable
from inspect import isroutine
from typing import Any

# What these methods do ends up in the fitted attributes, or has no part in a prediction.
_HARMLESS = ("__", "fit", "_fit", "partial_fit", "train", "score", "get_params", "set_")


def kind_of(source: Any, kinds: Iterable[type]) -> type | None:
    """The nearest of `kinds` among the ancestors of `source`, if it still predicts as one."""
    known = set(kinds)
    ancestors = type(source).__mro__
    kind = next((ancestor for ancestor in ancestors if ancestor in known), None)
    if kind is None:
        return None
    for owner in (source, *(other for other in ancestors if other not in kind.__mro__)):
        for name in vars(owner):
            if not name.startswith(_HARMLESS) and isroutine(getattr(kind, name, None)):
                raise refusal(source, f"it overrides {kind.__name__}.{name}")
    return kind


def refusal(source: Any, cause: str) -> ValueError:
    """The error for a model that no codebook reproduces."""
    return ValueError(f"cannot convert {type(source).__name__} exactly: {cause}")


def rounding_refusal(source: Any, dtype: Any) -> ValueError:
    """The error for a model whose arithmetic in `dtype` is too far from its formula."""
    return refusal(
        source,
        f"its own rounding errors in {dtype} decide some of its answers. If features lie far "
        "from 0 beside their spread, as timestamps do, put a StandardScaler first or subtract "
        "an offset from them; if it whitens or scales a component that has no variance, lower "
        "n_components",
    )
