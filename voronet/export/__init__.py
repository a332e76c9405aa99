"""Models as ONNX files and C headers."""
