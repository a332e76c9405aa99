"""What the user chooses about an ONNX file."""

from collections.abc import Collection
from dataclasses import dataclass

from voronet.support.choices import ONNX_FORMS, ONNX_OUTPUTS
from voronet.support.parameters import require_choice, require_count

OLDEST_OPSET = 13  # old enough for every maintained runtime


@dataclass(frozen=True)
class OnnxOptions:
    """The parameters of `Model.to_onnx` that shape the graph."""

    form: str = "auto"
    outputs: Collection[str] = ()
    opset: int = OLDEST_OPSET
    string_labels: bool = True

    def __post_init__(self) -> None:
        require_choice("form", self.form, ONNX_FORMS)
        require_count("opset", self.opset, OLDEST_OPSET)
        if isinstance(self.outputs, str) or not isinstance(self.outputs, Collection):
            raise ValueError(f"outputs must be a list of names, not {self.outputs!r}")
        for name in self.outputs:
            require_choice("each of outputs", name, ONNX_OUTPUTS)

    def require_labels_only(self, what: str, cure: str) -> None:
        """Refuse the optional outputs, which `what` does not have."""
        if len(self.outputs):
            raise ValueError(f"{what} gives labels only, and no {', '.join(self.outputs)}; {cure}")
