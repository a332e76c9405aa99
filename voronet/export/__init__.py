"""ONNX export. Importing this package loads neither onnx nor onnxruntime."""
