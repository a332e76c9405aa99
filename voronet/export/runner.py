"""Runs an exported ONNX file in onnxruntime, with the checks and labels of `Model.predict`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from voronet import validation
from voronet.export import checksum
from voronet.io.atomic import FilePath
from voronet.summary import Summary


class OnnxModel:
    """An ONNX file that voronet wrote."""

    def __init__(self, path: FilePath) -> None:
        content = Path(path).read_bytes()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        self._path = path
        if checksum.is_altered(content):
            raise self._damaged()
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=0
            )
            metadata = self._session.get_modelmeta().custom_metadata_map
            self._summary = Summary(**json.loads(metadata["summary"]))
            self.classes = validation.as_labels(json.loads(metadata["classes"]))
            self.n_features = self._summary.features
            names = json.loads(metadata["feature_names"])
            self.feature_names = validation.as_names(names, self.n_features)
            self.dtype = validation.as_dtype(self._summary.dtype)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise self._damaged() from error

    def _damaged(self) -> ValueError:
        return ValueError(f"{self._path}: damaged, or not an ONNX file that voronet wrote")

    def summary(self) -> Summary:
        return self._summary

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X`."""
        with np.errstate(over="ignore"):
            rows = validation.as_rows(X, self.feature_names, self.n_features).astype(self.dtype)
        try:
            codes = self._session.run(["class_index"], {"X": rows})[0]
            labels = self.classes[codes]
        except Exception as error:
            raise self._damaged() from error
        if (codes < 0).any():
            row = int(codes.argmin())
            zero = self._summary.metric == "cosine" and np.isfinite(rows[row]).all()
            problem = (
                validation.ZERO_VECTOR if zero else f"its values are too large for {self.dtype}"
            )
            raise validation.RowError(row, None, problem)
        return labels
