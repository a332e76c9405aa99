"""Hands a kernel its index as one address. Unboxing a dozen arrays would cost more than a row."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.dispatcher import Dispatcher
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from numba.np.arrayobj import populate_array

from voronet.search.base_points import Neighbours

_WORD = ir.IntType(64)


class BoundArguments(numba.types.Type):
    """The numba type of the address of some words that stand for a value of type `kind`."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(name=f"BoundArguments({kind})")


@register_model(BoundArguments)
class _BoundArgumentsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BoundArguments) -> None:
        super().__init__(manager, kind, _WORD)


@unbox(BoundArguments)
def _unbox(kind: BoundArguments, value: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_longlong(value))


def _words(value: Any) -> Iterator[int]:
    if isinstance(value, tuple):
        for part in value:
            yield from _words(part)
    elif isinstance(value, np.ndarray):
        yield from (value.ctypes.data, *value.shape, *value.strides)
    else:
        yield np.array(value).view(np.int64).item()


@intrinsic
def unpack(typing: Any, bound: Any) -> Any:
    """`unpack(bound)`: the tuple that was bound."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.inttoptr(args[0], _WORD.as_pointer())
        places = count()

        def word() -> Any:
            return builder.load(builder.gep(start, [_WORD(next(places))]))

        def read(kind: Any) -> Any:
            if isinstance(kind, numba.types.BaseTuple):
                return context.make_tuple(builder, kind, [read(part) for part in kind])
            if not isinstance(kind, numba.types.Array):
                return builder.bitcast(word(), context.get_value_type(kind))
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(word(), array.data.type)
            shape, strides = ([word() for _ in range(kind.ndim)] for _ in range(2))
            populate_array(array, data, shape, strides, kind.dtype.bitwidth // 8, meminfo=None)
            return array._getvalue()

        return read(bound.kind)

    return bound.kind(bound), codegen


def _bind(kernel: Dispatcher, fixed: tuple[object, ...], *types: object) -> Callable[..., float]:
    """`kernel(bound, ...)` compiled for further arguments of these `types`, bound to `fixed`.

    `fixed` has arrays, int64, float64 and tuples of those. The result skips numba's dispatch too,
    and so checks no types.
    """
    words = np.fromiter(_words(fixed), np.int64)
    compiled = kernel.compile((BoundArguments(numba.typeof(fixed)), *types))
    stage = partial(compiled, words.ctypes.data)
    vars(stage)["memory"] = words, fixed  # alive for as long as the address is
    return stage


def _input(dtype: np.dtype | type, ndim: int) -> object:
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C", readonly=True)


def bind_classify(
    kernel: Dispatcher, fixed: tuple[object, ...], dtype: np.dtype
) -> Callable[[np.ndarray, np.ndarray], float]:
    """A `classify` kernel, for C-ordered rows of `dtype`."""
    return _bind(kernel, fixed, _input(dtype, 2), numba.int64[::1])


def bind_nearest(
    kernel: Dispatcher,
    fixed: tuple[object, ...],
    dtype: np.dtype,
    shares: bool = False,
    found: bool = False,
    excluded: bool = False,
) -> Callable[..., float]:
    """A `nearest` kernel for C-ordered rows of `dtype`, with the optional arguments named."""
    optional = (
        numba.float64[:, ::1] if shares else numba.none,
        numba.typeof(Neighbours.empty(1, 1)) if found else numba.none,
        _input(np.int64, 1) if excluded else numba.none,
    )
    return _bind(kernel, fixed, *optional, _input(dtype, 2), numba.int64[::1])
