"""Cheap first looks at wide rows. Each bounds every group's best score, which decides most rows."""

from voronet.export.onnx.prefilters.base import Bounds
from voronet.export.onnx.prefilters.choice import choose_prefilter

__all__ = ["Bounds", "choose_prefilter"]
