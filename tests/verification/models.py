"""Small tables, and ways to alter a model behind its back."""

import numpy as np
import onnx
from onnx import numpy_helper

from voronet.export.onnx.reader import stored_tensors


def table(d, n=60, seed=0, dtype=float):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * 4.0 ** (np.arange(d) % 3) + 1
    return X.astype(dtype), np.array(["a", "b", "c"])[(X[:, 0] > 1) + 1 * (X[:, -1] > 1.5)]


def altered(proto, name, change):
    """A copy of `proto` in which `change` has worked, in place, on the tensor `name`."""
    copy = onnx.ModelProto.FromString(proto.SerializeToString())
    tensor = stored_tensors(copy.graph)[name]
    values = numpy_helper.to_array(tensor).copy()
    change(values)
    tensor.CopyFrom(numpy_helper.from_array(values, name))
    return copy


def nudge(where, amount):
    def change(values):
        values[where] += amount

    return change


def swap_first_two(values):
    values[[0, 1]] = values[[1, 0]]
