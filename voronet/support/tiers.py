"""Tiered execution: one source, interpreted for small jobs and compiled for large ones.

numba is imported only when something is compiled. The plain functions that a compiled one calls
by name are compiled with it.
"""

from collections.abc import Callable
from functools import cache
from inspect import isfunction
from typing import Any

Function = Callable[..., Any]

_MARKED: dict[Function, tuple[Function, bool, bool]] = {}


def tiered(function: Function, compiled: bool) -> Function:
    """`function` itself, or its kernel."""
    return _kernel(function) if compiled else function


def when_compiled(
    *, inline: bool = False, allocates: bool = False, body: Function | None = None
) -> Callable[[Function], Function]:
    """Mark a callee to be inlined, to be one that makes arrays, or to run as another `body`."""

    def mark(function: Function) -> Function:
        _MARKED[function] = body or function, inline, allocates
        return function

    return mark


inlined = when_compiled(inline=True)


@cache
def _kernel(function: Function) -> Function:
    from voronet.support.jit import kernel

    _register_callees(function)
    return kernel(function)


def _register_callees(function: Function) -> None:
    for name in function.__code__.co_names:
        if isfunction(callee := function.__globals__.get(name)):
            _register(callee)


@cache
def _register(function: Function) -> None:
    from numba.extending import overload

    body, inline, allocates = _MARKED.get(function, (function, False, False))
    # Counting references to arguments costs more than the arithmetic of a hot loop.
    options = {"error_model": "numpy", "forceinline": inline, "_nrt": allocates}
    overload(function, jit_options=options, strict=False)(lambda *types: body)
    _register_callees(body)
