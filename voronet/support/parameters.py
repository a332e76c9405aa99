"""Checks of single parameters. Each refusal names the parameter and the value given."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not _is_number(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_positive(name: str, value: Any, most: float) -> None:
    """Refuse anything but a number above 0 and up to `most`."""
    if not _is_number(value, Real) or not 0 < float(value) <= most:
        raise ValueError(f"{name} must be above 0 and at most {most:g}, not {value!r}")


def require_non_negative(name: str, value: Any, most: float = inf) -> None:
    """Refuse anything but a number from 0 to `most`."""
    if not _is_number(value, Real) or not 0 <= value <= most:
        span = f"from 0 to {most:g}" if most < inf else "of at least 0"
        raise ValueError(f"{name} must be a number {span}, not {value!r}")


def _is_number(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
