"""ONNX files: writing them, reading them back and running them."""
