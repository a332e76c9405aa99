"""The other ways to put 1-NN in an ONNX file. Each has the input `X` and the output `label`."""

from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.children import session
from benchmarks.race import Predict


def most_rows(X: np.ndarray) -> int:
    """The largest call for these graphs, which hold a score for each pair of a row and a point."""
    return max(1, 200_000_000 // len(X))


def runner(model: bytes | str) -> Predict:
    """Run a file, or its bytes, in onnxruntime."""
    opened = cache(lambda threads: session(model, threads))
    opened(1)
    return lambda Q, threads: opened(threads).run(["label"], {"X": Q})[0]


def skl2onnx(X: np.ndarray, y: np.ndarray, k: int = 1, **options: str) -> bytes:
    """skl2onnx's export, spared its dictionary of probabilities."""
    from skl2onnx import to_onnx

    classifier = KNeighborsClassifier(k, algorithm="brute").fit(X, y)
    return to_onnx(classifier, X[:1], options={"zipmap": False, **options}).SerializeToString()


def gemm_argmax(X: np.ndarray, y: np.ndarray) -> bytes:
    """The graph that one would write by hand: the point p with the greatest 2 x·p - p·p."""
    constants = {"weights": 2 * X.T, "bias": -np.square(X).sum(axis=1), "labels": y}
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["X", "weights", "bias"], ["scores"]),
            helper.make_node("ArgMax", ["scores"], ["nearest"], axis=1, keepdims=0),
            helper.make_node("Gather", ["labels", "nearest"], ["label"]),
        ],
        "gemm_argmax",
        [helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, X.shape[1]])],
        [helper.make_tensor_value_info("label", TensorProto.INT64, [None])],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    return model.SerializeToString()
