"""Checks an ONNX model in full, and runs it."""

import onnx
import onnxruntime


def run(proto, Q):
    onnx.checker.check_model(proto, full_check=True)
    assert [(o.domain, o.version) for o in proto.opset_import] == [("", 13)]
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"X": Q})
