"""Runs an exported ONNX file in onnxruntime, with the checks and labels of `Model.predict`."""

from pathlib import Path
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.embedding import EUCLIDEAN, Embedding, Metric
from voronet.export.onnx import checksum, names
from voronet.export.onnx.reader import OnnxFile
from voronet.io.atomic import FilePath


class OnnxModel(OnnxFile):
    """An ONNX file that is still as voronet wrote it."""

    def __init__(self, path: FilePath) -> None:
        content = Path(path).read_bytes()
        if checksum.is_altered(content):
            raise ValueError(f"{path}: damaged, or altered since voronet wrote it; export it again")
        super().__init__(content, path)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X`."""
        rows = self.as_input(validation.as_rows(X, self.feature_names, self.n_features))
        with self.guarded():
            (codes,) = self.run(rows, names.CLASS_INDEX)
            labels = self.classes[codes]
        if (codes < 0).any():
            row = int(codes.argmin())
            raise validation.RowError(row, None, self._fault(rows[row]))
        return labels

    def _fault(self, row: np.ndarray) -> str:
        """Why a row that was finite as given has no class."""
        embedding = Embedding(metric=Metric.named(self.summary().metric or EUCLIDEAN.name))
        if embedding.metric.normalises and np.isfinite(row).all():
            return embedding.fault
        return f"its values are too large for {self.dtype}"
