"""Explicit vectors for numba kernels, as portable LLVM IR. Importing this module imports numba.

A vector has a constant number of lanes, which LLVM spreads over the machine's registers: 32
float32 lanes are four AVX2 accumulators. Vectors support ``+ - * & |`` and comparisons, with one
another and with scalars. Positions count elements from the start of a C-ordered array, whatever
its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_I32 = ir.IntType(32)
_typed: Callable[[Callable[..., Any]], Any] = intrinsic(prefer_literal=True)


class Vector(types.Type):
    """The numba type of `lanes` values of `dtype`."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    picks = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(picks)), picks))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> Any:
    """`value` as a vector of type `kind`: a scalar is converted and goes to every lane."""
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(kind), None)
    first = builder.insert_element(empty, context.cast(builder, value, given, kind.dtype), _I32(0))
    return _shuffle(builder, first, first, [0] * kind.lanes)


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    """A pointer to a `kind` at the position `args[1]` of the array `args[0]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    at = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [at]), context.get_value_type(kind).as_pointer())


def _is_float(value: Any) -> bool:
    return not isinstance(value.type.element, ir.IntType)


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(symbol, a, b)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b) if _is_float(a) else builder.add(a, b)


def _least(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, "<", a, b), a, b)


def _most(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _lanewise(emit: Callable[..., Any], *given: Any, result: Any = None) -> Any:
    """The signature and code of `emit(builder, *vectors)`; scalars follow the last vector."""
    kind = [each for each in given if isinstance(each, Vector)][-1]

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, kind) for pair in pairs))

    return Vector(result or kind.dtype, kind.lanes)(*given), codegen


def _define(operation: Any, emit: Callable[..., Any], result: Any = None) -> None:
    @_typed
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _lanewise(emit, a, b, result=result)

    @overload(operation, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # numba matches the lambda's signature
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply(a, b)
        return None


_define(operator.add, _add)
_define(operator.sub, lambda ir, a, b: ir.fsub(a, b) if _is_float(a) else ir.sub(a, b))
_define(operator.mul, lambda ir, a, b: ir.fmul(a, b) if _is_float(a) else ir.mul(a, b))
_define(operator.and_, lambda ir, a, b: ir.and_(a, b))
_define(operator.or_, lambda ir, a, b: ir.or_(a, b))
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "==",
    "ne": "!=",
}.items():
    _define(
        getattr(operator, _name),
        lambda ir, a, b, symbol=_symbol: _compare(ir, symbol, a, b),
        types.boolean,
    )


@_typed
def load(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`load(array, at, lanes)`: the vector that starts at position `at`."""
    kind = Vector(array.dtype, lanes.literal_value)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, kind), align=1)

    return kind(array, at, lanes), codegen


@_typed
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    """`store(array, at, vector)`: write the vector from position `at` on."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=1)

    return (types.none(array, at, vector), codegen) if array.dtype == vector.dtype else None


@_typed
def get(typing: Any, array: Any, at: Any) -> Any:
    """`get(array, at)`: one element, without the test for a negative index that `[]` makes."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, array.dtype))

    return array.dtype(array, at), codegen


@_typed
def put(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """`put(array, at, value)`: write one element, converted to the array's type."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, array.dtype))

    return types.none(array, at, array.dtype), codegen


@_typed
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """`prefetch(array, at)`: start to bring this position into the cache."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, types.uint8)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.none(array, at), codegen


@_typed
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    """`splat(value, lanes)`: the scalar in every lane, keeping its type."""
    kind = Vector(types.unliteral(value), lanes.literal_value)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[0], value, kind)

    return kind(value, lanes), codegen


@_typed
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """`convert(vector, np.float32)`: change the type. Floats go to integers by truncation."""
    source, target = vector.dtype, dtype.instance_type
    kind = Vector(target, vector.lanes)
    wider = target.bitwidth > source.bitwidth
    name = {
        (True, True): "fpext" if wider else "fptrunc",
        (True, False): "fptosi",
        (False, True): "sitofp",
        (False, False): "sext" if wider else "trunc",
    }[isinstance(source, types.Float), isinstance(target, types.Float)]

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, name)(args[0], context.get_value_type(kind))  # a no-op if the same

    return kind(vector, dtype), codegen


@_typed
def reinterpret(typing: Any, vector: Any) -> Any:
    """`reinterpret(vector)`: float32 lanes as the int32 of the same bits."""
    kind = Vector(types.int32, vector.lanes)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(kind))

    return kind(vector), codegen


@_typed
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`fma(a, b, c)`: ``a * b + c`` on floats, fused where the machine can."""
    return _lanewise(_fused, a, b, c)


@_typed
def add_square(typing: Any, sums: Any, value: Any) -> Any:
    """`add_square(sums, value)`: ``sums + value * value``."""
    return _lanewise(lambda ir, sums, value: _fused(ir, value, value, sums), sums, value)


@_typed
def outside(typing: Any, value: Any, low: Any, high: Any) -> Any:
    """`outside(value, low, high)`: the step from `value` to the nearest point of each range."""

    def emit(builder: Any, value: Any, low: Any, high: Any) -> Any:
        return builder.fsub(_least(builder, _most(builder, value, low), high), value)

    return _lanewise(emit, value, low, high)


@_typed
def minimum(typing: Any, a: Any, b: Any) -> Any:
    """`minimum(a, b)` in each lane; `b` if either is NaN."""
    return _lanewise(_least, a, b)


@_typed
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """`maximum(a, b)` in each lane; `b` if either is NaN."""
    return _lanewise(_most, a, b)


@_typed
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    """`where(mask, a, b)`: `a` in the lanes where the comparison `mask` holds, else `b`."""
    return _lanewise(lambda ir, mask, a, b: ir.select(mask, a, b), mask, a, b)


def _fold(vector: Vector, join: Callable[..., Any]) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while half := value.type.count // 2:
            halves = (_shuffle(builder, value, value, range(at, at + half)) for at in (0, half))
            value = join(builder, *halves)
        return builder.extract_element(value, _I32(0))

    return (vector.dtype(vector), codegen) if vector.lanes.bit_count() == 1 else None


@_typed
def least(typing: Any, vector: Any) -> Any:
    """`least(vector)`: the smallest of a power of two of lanes."""
    return _fold(vector, _least)


@_typed
def total(typing: Any, vector: Any) -> Any:
    """`total(vector)`: the sum of a power of two of lanes."""
    return _fold(vector, _add)


@_typed
def last(typing: Any, vector: Any) -> Any:
    """`last(vector)`: the value in the highest lane."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _I32(vector.lanes - 1))

    return vector.dtype(vector), codegen


@_typed
def shift_in(typing: Any, vector: Any, value: Any) -> Any:
    """`shift_in(vector, value)`: each lane moved up by one, and `value` in the lowest."""
    picks = [vector.lanes, *range(vector.lanes - 1)]
    return _lanewise(lambda ir, a, b: _shuffle(ir, a, b, picks), vector, value)


def _bitonic_merge(builder: Any, value: Any, run: int, falling: bool) -> Any:
    """Sort each bitonic `run` of lanes, every other one the opposite way (Batcher 1968)."""
    lanes = value.type.count
    gap = run // 2
    while gap:
        partner = _shuffle(builder, value, value, (lane ^ gap for lane in range(lanes)))
        takes_most = [bool(lane & gap) ^ bool(lane & run) ^ falling for lane in range(lanes)]
        picks = (lane + lanes if most else lane for lane, most in enumerate(takes_most))
        value = _shuffle(
            builder, _least(builder, value, partner), _most(builder, value, partner), picks
        )
        gap //= 2
    return value


@_typed
def keep_least(typing: Any, rising: Any, values: Any) -> Any:
    """`keep_least(rising, values)`: the lower half of both together, sorted as `rising` is."""

    def emit(builder: Any, kept: Any, new: Any) -> Any:
        for power in range(1, rising.lanes.bit_length()):
            new = _bitonic_merge(builder, new, 1 << power, falling=True)
        return _bitonic_merge(builder, _least(builder, kept, new), rising.lanes, falling=False)

    return _lanewise(emit, rising, values)


@_typed
def bits(typing: Any, mask: Any) -> Any:
    """`bits(mask)`: a comparison of up to 64 lanes as an int64, lane 0 in the lowest bit."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), codegen


@_typed
def flags(typing: Any, word: Any) -> Any:
    """`flags(word)`: the inverse of `bits`, with 64 lanes."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.VectorType(ir.IntType(1), 64))

    return Vector(types.boolean, 64)(types.int64), codegen


@_typed
def lowest_bit(typing: Any, word: Any) -> Any:
    """`lowest_bit(word)`: the position of the lowest set bit of an int64, or 64."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), codegen


@_typed
def count_bits(typing: Any, word: Any) -> Any:
    """`count_bits(word)`: how many bits of an int64 are set."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), codegen


@_typed
def pair_products(typing: Any, vector: Any, pair: Any) -> Any:
    """`pair_products(v, pair)`: the int32 lanes ``v[2i] * a + v[2i + 1] * b``.

    `v` holds int16, and the int32 `pair` holds the int16 `a` and `b`. On x86 this is `pmaddwd`,
    which multiplies twice as many numbers a cycle as float32 can.
    """
    kind = Vector(types.int32, vector.lanes // 2)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = builder.bitcast(_spread(context, builder, args[1], pair, kind), args[0].type)
        wide = ir.VectorType(_I32, vector.lanes)
        products = builder.mul(builder.sext(args[0], wide), builder.sext(pairs, wide))
        even, odd = (
            _shuffle(builder, products, products, range(i, vector.lanes, 2)) for i in (0, 1)
        )
        return builder.add(even, odd)

    return kind(vector, pair), codegen


@_typed
def totals(typing: Any, vectors: Any) -> Any:
    """`totals((v0, ..., v7))`: the sums of eight vectors of eight lanes, as one vector."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def join(a: Any, b: Any, picks: list[int], step: int) -> Any:
            others = [lane + step for lane in picks]
            return _add(builder, _shuffle(builder, a, b, picks), _shuffle(builder, a, b, others))

        # Shuffles within 128-bit halves are the cheap ones, so halves meet only at the end.
        values = cgutils.unpack_tuple(builder, args[0])
        while len(values) > 2:
            pairs = zip(values[::2], values[1::2], strict=True)
            values = [join(a, b, [0, 2, 8, 10, 4, 6, 12, 14], 1) for a, b in pairs]
        return join(values[0], values[1], [0, 1, 2, 3, 8, 9, 10, 11], 4)

    return vectors.dtype(vectors), codegen
