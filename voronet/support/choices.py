"""The values that named options take. They stand here so that `--help` need not load NumPy."""

METRIC_NAMES = ("euclidean", "cosine", "manhattan")
VOTE_WEIGHTS = ("uniform", "distance")
ONNX_OUTPUTS = ("probabilities", "class_distances", "neighbors")
LVQ_METHODS = ("soft", "lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq")
LVQ_INITS = ("kmeans", "som", "sample")
MINIMIZE_KEEPS = ("training", "accuracy")
MINIMIZE_OBJECTIVES = ("units", "planes", "links")
ONNX_FORMS = ("auto", "layers", "scores", "grid")
VERIFY_AGAINST = ("auto", "table", "model")
INPUT_TYPES = ("float32", "float64", "int16", "uint8")
