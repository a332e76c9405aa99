"""Checks an ONNX model in full, and runs it."""

import onnx
import onnxruntime

from voronet.export.onnx.reader import stored_tensors


def prefilter_of(proto):
    names = stored_tensors(proto.graph)
    return "axes" if "axes" in names else "bytes" if "middle" in names else None


def run(proto, Q, opset=13):
    onnx.checker.check_model(proto, full_check=True)
    assert [(o.domain, o.version) for o in proto.opset_import] == [("", opset)]
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"X": Q})
