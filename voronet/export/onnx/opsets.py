"""Takes a model from the oldest opset, in which the forms are written, to a later one."""

import onnx
from onnx import helper, numpy_helper

from voronet.export.onnx.graph import ints

# Of the operators in use, only these have changed their form: their axes became an input.
_REDUCTIONS = ("ReduceMax", "ReduceMin", "ReduceSumSquare")
_AXES_AS_INPUT = 18


def set_opset(proto: onnx.ModelProto, opset: int) -> None:
    """State `opset`, with the oldest IR version that has it, and adapt the nodes."""
    if opset > (newest := onnx.defs.onnx_opset_version()):
        raise ValueError(f"opset is {opset}, but this onnx package knows them up to {newest}")
    del proto.opset_import[:]
    proto.opset_import.add(domain="", version=opset)
    proto.ir_version = helper.find_min_ir_version_for(proto.opset_import)
    if opset >= _AXES_AS_INPUT:
        _move_axes(proto.graph)


def _move_axes(graph: onnx.GraphProto) -> None:
    for place, node in reversed(list(enumerate(graph.node))):
        for attribute in list(node.attribute):
            if attribute.HasField("g"):
                _move_axes(attribute.g)
            elif attribute.name == "axes" and node.op_type in _REDUCTIONS:
                name = f"{node.output[0]}_axes"
                axes = numpy_helper.from_array(ints(*attribute.ints))
                node.attribute.remove(attribute)
                node.input.append(name)
                graph.node.insert(place, helper.make_node("Constant", [], [name], value=axes))
