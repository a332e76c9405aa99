"""Writing ONNX graphs as expressions, with the control structures that all forms use."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from voronet.core.precision import narrowed

_LARGE = 1 << 16  # bytes
_LARGEST_FILE = 2**31 - 2**24  # protobuf's limit, less room for the nodes


def tensor_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def typed(name: str, dtype: Any, shape: list[Any] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, tensor_type(dtype), shape)


def ints(*values: int) -> np.ndarray:
    return np.array(values, dtype=np.int64)


class Rows(NamedTuple):
    """A tensor (rows, features) of the graph."""

    name: str
    dtype: np.dtype


class Table(NamedTuple):
    """A tensor with a value for each row, or a vector of `shape`: (None,) if that varies."""

    name: str
    dtype: Any
    shape: tuple[int | None, ...] = ()


def _described(table: Table) -> onnx.ValueInfoProto:
    return typed(table.name, table.dtype, [None, *table.shape])


class Graph:
    """Collects nodes. ``g.Add(a, b)`` adds one and returns the name of its output.

    An input is such a name, or a NumPy value, which becomes a constant. The names that it makes
    up start with `letter`.
    """

    def __init__(self, letter: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, np.ndarray] = {}
        self._names = (f"{letter}{number}" for number in count())
        self._bytes = 0
        self._stored: dict[Any, str] = {}

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def add(*inputs: Any, output: str = "", **attributes: Any) -> str:
            return self.node(operator, inputs, [output], **attributes)[0]

        return add

    def node(
        self, operator: str, inputs: Sequence[Any], outputs: list[str], **attributes: Any
    ) -> list[str]:
        """Add a node, and return the names of its `outputs`; empty ones are made up."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [output or self._name() for output in outputs]
        self.nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def _name(self) -> str:
        return next(self._names)

    def take_large_constants(self, other: "Graph") -> list[str]:
        """Make `other`'s large tensors this graph's own, and return their names."""
        large = [name for name, array in other._constants.items() if array.nbytes > _LARGE]
        self._constants |= {name: other._constants.pop(name) for name in large}
        return large

    def move_into(self, graph: onnx.GraphProto) -> None:
        """Make these the nodes of `graph`.

        Tensors become `Constant` nodes, which runtimes treat as initializers. `onnx.compose`
        renames an initializer, but not where a subgraph reads it.
        """
        for name, array in self._constants.items():
            node = graph.node.add(op_type="Constant", output=[name])
            value = node.attribute.add(name="value", type=onnx.AttributeProto.TENSOR)
            value.t.CopyFrom(numpy_helper.from_array(array))
        graph.node.extend(self.nodes)

    def constant(self, value: Any, name: str = "") -> str:
        """A stored tensor; one of the same name, or unnamed of the same value, is stored once."""
        array = np.asarray(value)
        key = name or (array.dtype, array.shape, array.tobytes())
        if key in self._stored:
            return self._stored[key]
        self._bytes += array.nbytes
        if self._bytes > _LARGEST_FILE:
            raise ValueError(
                "the ONNX file would pass the format's limit of 2 GiB; use float32 data, "
                "prototypes, or a form other than 'layers'"
            )
        name = name or self._name()
        self._stored[key] = name
        self._constants[name] = array
        return name

    def shifted(self, value: str, by: np.ndarray, name: str = "") -> str:
        """``value + by``. onnxruntime drops an `Add` of one number that float32 takes for 0."""
        lost = by.size == 1 and abs(by.item()) < 1e-37
        return (self.Sum if lost else self.Add)(value, self.constant(by, name))

    def scaled(self, value: str, by: np.ndarray, name: str = "") -> str:
        """``value * by``. onnxruntime drops a `Mul` by one number that float32 takes for 1."""
        if by.size == 1 and 0 < abs(by.item() - 1) < 1e-6:
            return self.Mul(self.Add(value, value), self.constant(by / 2, name))
        return self.Mul(value, self.constant(by, name))

    def clipped(self, value: str, limit: np.float32) -> str:
        """`value` within ±`limit`. onnxruntime may drop a `Clip` before a quantiser."""
        return self.Max(self.Min(value, limit), -limit)

    def take(self, rows: Rows, places: str) -> Rows:
        return Rows(self.Gather(rows.name, places), rows.dtype)

    def cast(self, value: str, dtype: Any) -> str:
        return self.Cast(value, to=tensor_type(dtype))

    def packed(self, array: np.ndarray, name: str = "") -> str:
        """A constant stored in the smallest type that holds it; runtimes widen it as they load."""
        small = narrowed(array)
        stored = self.constant(small, name)
        return stored if small.dtype == array.dtype else self.cast(stored, array.dtype)

    def local(self, weights: str) -> str:
        """A constant matrix, as one of the current subgraph's own.

        onnxruntime lays weights out for its products as it loads a file, but only if they belong
        to the product's graph or to its parent. It folds this step away; elsewhere it is free.
        """
        return self.Reshape(weights, ints(0, -1))

    def pick(self, vector: str, places: str) -> str:
        """``vector[places]`` for two 1-d tensors; several times faster than `Gather`."""
        return self.GatherElements(vector, places)

    def pick_each(self, vector: str, places: str) -> str:
        """`pick` for `places` of any shape."""
        return self.Reshape(self.pick(vector, self.Reshape(places, ints(-1))), self.Shape(places))

    def length(self, value: str) -> str:
        """The size of the first axis, with shape [1]."""
        return self.Slice(self.Shape(value), ints(0), ints(1))

    def numbers(self, rows: str) -> str:
        """0, 1, 2 and so on, one for each row."""
        return self.Range(np.int64(0), self.Squeeze(self.length(rows)), np.int64(1))

    def pairs(self, mask: str) -> str:
        """The row and column of each place where `mask` holds, after (0, 0): never none."""
        return self.Concat(ints(0, 0)[None], self.Transpose(self.NonZero(mask)), axis=0)

    def unzip(self, pairs: str) -> list[str]:
        return [self.Gather(pairs, np.int64(column), axis=1) for column in (0, 1)]

    def _subgraph(self, build: Callable[[], list[Any]], inputs: list[Any]) -> onnx.GraphProto:
        outer = self.nodes
        self.nodes = []
        outputs = build()
        subgraph = helper.make_graph(self.nodes, self._name(), inputs, outputs)
        self.nodes = outer
        return subgraph

    def _loop(self, trips: str, work: Callable[[str], list[Table]]) -> list[Table]:
        """Each of the tables ``work(step)``, joined over the steps below `trips`."""
        step = typed(self._name(), np.int64, [])
        going = typed(self._name(), bool, [])
        tables: list[Table] = []

        def body() -> list[Any]:
            tables.extend(work(step.name))
            return [typed(self.Identity(going.name), bool, []), *map(_described, tables)]

        def joined(stack: str, table: Table) -> Table:
            known = [size for size in table.shape if size is not None]
            if len(known) == len(table.shape):
                return table._replace(name=self.Reshape(stack, ints(-1, *known)))
            width = self.Slice(self.Shape(stack), ints(-1), ints(2**62))
            return table._replace(name=self.Reshape(stack, self.Concat(ints(-1), width, axis=0)))

        graph = self._subgraph(body, [step, going])
        stacks = self.node("Loop", [self.Squeeze(trips), np.True_], [""] * len(tables), body=graph)
        return list(map(joined, stacks, tables))

    def tables_in_chunks(
        self, rows: str, size: int | str, work: Callable[[str], list[Table]]
    ) -> list[Table]:
        """``work(rows)``, `size` rows at a time to bound memory. There must be a row."""
        stride = size if isinstance(size, str) else self.constant(ints(size))

        def filled(table: Table) -> Table:
            """A loop's results must all have one shape, so the last is filled up."""
            missing = self.Sub(stride, self.length(table.name))
            none = [ints(0)] * len(table.shape)
            pads = self.Concat(ints(0), *none, missing, *none, axis=0)
            return table._replace(name=self.Pad(table.name, pads))

        def chunk(step: str) -> list[Table]:
            start = self.Mul(step, stride)
            return list(map(filled, work(self.Slice(rows, start, self.Add(start, stride)))))

        n = self.length(rows)
        tables = self._loop(self.Div(self.Add(n, self.Sub(stride, ints(1))), stride), chunk)
        return [table._replace(name=self.Slice(table.name, ints(0), n)) for table in tables]

    def in_chunks(
        self, rows: str, size: int | str, work: Callable[[str], str], dtype: Any, *shape: int
    ) -> str:
        """`tables_in_chunks` for one table."""
        (table,) = self.tables_in_chunks(rows, size, lambda some: [Table(work(some), dtype, shape)])
        return table.name

    def fitting(self, room: int, each: str | np.ndarray, rows: str) -> str:
        """How many of the `rows` fit in `room` if they take `each`; one at least."""
        return self.Max(self.Min(self.Div(ints(room), each), self.length(rows)), ints(1))

    @staticmethod
    def chunk_size(width: int, most: int) -> int:
        """How many of the user's rows to take at a time: `most`, or fewer if they are wide."""
        return int(np.clip((1 << 19) // width, 1, most))

    def classify_in_chunks(
        self, rows: Rows, width: int, most: int, classify: Callable[[Rows], str]
    ) -> str:
        """`in_chunks` of the user's rows."""
        size = self.chunk_size(width, most)
        return self.in_chunks(
            rows.name, size, lambda chunk: classify(Rows(chunk, rows.dtype)), np.int64
        )

    def in_slabs(
        self, rows: str, most: int, work: Callable[[str], str], dtype: Any, width: int
    ) -> str:
        """As `in_chunks`, for rows few enough to copy, with far less to do in each step."""
        n = self.length(rows)
        trips = self.Div(self.Add(n, ints(most - 1)), ints(most))
        size = self.Div(self.Add(n, self.Sub(trips, ints(1))), trips)
        pads = self.Concat(ints(0, 0), self.Sub(self.Mul(trips, size), n), ints(0), axis=0)
        slabs = self.Reshape(self.Pad(rows, pads), self.Concat(trips, size, ints(-1), axis=0))
        (results,) = self._loop(
            trips, lambda step: [Table(work(self.Gather(slabs, step)), dtype, (width,))]
        )
        return self.Slice(results.name, ints(0), n)

    def fixed_point(self, start: str, improve: Callable[[str], str], most: int) -> str:
        """The int64 vector `start` after `improve` has stopped changing it, or ran `most` times."""
        state = typed(self._name(), np.int64, [None])
        inputs = [typed(self._name(), np.int64, []), typed(self._name(), bool, []), state]

        def body() -> list[Any]:
            improved = improve(state.name)
            changes = self.Size(self.NonZero(self.Sub(improved, state.name)))
            going = self.Greater(changes, np.int64(0))
            return [typed(going, bool, []), typed(improved, np.int64, [None])]

        return self.Loop(np.int64(most), np.True_, start, body=self._subgraph(body, inputs))

    def branch(
        self, condition: str, then: Callable[[], list[Table]], otherwise: Callable[[], list[Table]]
    ) -> list[str]:
        """One of two lists of tables; only the one chosen is computed."""

        def side(build: Callable[[], list[Table]]) -> onnx.GraphProto:
            return self._subgraph(lambda: list(map(_described, build())), [])

        first = side(then)
        outputs = [""] * len(first.output)
        return self.node("If", [condition], outputs, then_branch=first, else_branch=side(otherwise))

    def revise(self, answers: str, mask: str, work: Callable[[str], str]) -> str:
        """The int64 vector `answers`, with ``work(places)`` at the places where `mask` holds."""
        places = self.Reshape(self.NonZero(mask), ints(-1))
        return self.branch(
            self.Greater(self.Size(places), np.int64(0)),
            lambda: [Table(self.ScatterElements(answers, places, work(places)), np.int64)],
            lambda: [Table(self.Identity(answers), np.int64)],
        )[0]

    def is_finite(self, rows: str) -> str:
        """For each float64 row, whether it holds no NaN or infinity: x - x is NaN for both."""
        return self.Not(self.IsNaN(self.cast(self.sum(self.Sub(rows, rows), 1), np.float32)))

    def sum(self, value: str, axis: int) -> str:
        return self.ReduceSum(value, ints(axis), keepdims=0)

    def smallest(self, values: str, k: int, axis: int) -> list[str]:
        """The `k` least values in order, and their places. Of equal ones, the first."""
        return self.node("TopK", [values, ints(k)], ["", ""], axis=axis, largest=0)

    def join_runs(self, join: str, rows: str, inputs: np.ndarray, counts: np.ndarray) -> str:
        """Rows that each reduce their next `counts` of `inputs`. Those of like size go together."""
        inputs = inputs.astype(np.int64)
        starts = counts.cumsum() - counts
        if counts.max() == 1:
            return self.Gather(rows, self.packed(inputs))
        buckets = np.ceil(np.log(counts) / np.log(1.5))
        parts = []
        for bucket in np.unique(buckets):
            start = starts[buckets == bucket]
            count = counts[buckets == bucket]
            table = inputs[start + np.minimum(np.arange(count.max())[:, None], count - 1)]
            gathered = self.Gather(rows, self.packed(table))
            parts.append(getattr(self, join)(gathered, axes=[0], keepdims=0))
        places = np.argsort(np.argsort(buckets, kind="stable"))
        return self.Gather(self.Concat(*parts, axis=0), self.packed(places))

    def total(self, columns: str, height: int) -> str:
        """Each float32 column's sum, as a product: onnxruntime sums down columns slowly."""
        return self.MatMul(self.packed(np.ones((1, height), np.float32)), columns)

    def squares(self, columns: str, height: int) -> str:
        return self.total(self.Mul(columns, columns), height)
