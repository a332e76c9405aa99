"""Cheap first looks at wide rows. Each bounds every group's best score, which decides most rows."""

from voronet.export.onnx.screens.choice import choose_screen

__all__ = ["choose_screen"]
