"""Hands a kernel its index as one address. Unboxing a dozen arrays would cost more than a row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


class Held(numba.types.Type):
    """The numba type of the address of some words that stand for a value of type `kind`."""

    def __init__(self, kind: Any) -> None:
        self.kind = kind
        super().__init__(name=f"Held({kind})")


@register_model(Held)
class _HeldModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Held) -> None:
        super().__init__(manager, kind, _WORD)


@unbox(Held)
def _unbox(kind: Held, value: Any, c: Any) -> Any:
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
def unpack(typing: Any, held: Any) -> Any:
    """`unpack(held)`: the tuple that was given to `bind`."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, places = builder.inttoptr(args[0], _WORD.as_pointer()), iter(range(1 << 16))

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

        return read(held.kind)

    return held.kind(held), codegen


def bind(kernel: Any, fixed: tuple[Any, ...], dtype: np.dtype) -> Callable[..., float]:
    """`kernel(held, rows, answers)` compiled for C-ordered rows of `dtype`, holding `fixed`.

    `fixed` has arrays, int64, float64 and tuples of those. The result skips numba's dispatch too,
    and so checks no types.
    """
    rows = numba.types.Array(numba.from_dtype(dtype), 2, "C", readonly=True)
    words = np.fromiter(_words(fixed), np.int64)
    compiled = kernel.compile((Held(numba.typeof(fixed)), rows, numba.int64[::1]))
    stage = partial(compiled, words.ctypes.data)
    vars(stage)["memory"] = words, fixed  # alive for as long as the address is
    return stage
