"""Runs an exported ONNX file in onnxruntime, with the checks and labels of `Model.predict`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from voronet.core import validation
from voronet.core.summary import Summary
from voronet.export.onnx import checksum
from voronet.io.atomic import FilePath
from voronet.io.vnet.migrations import version_1_estimate


def _read_summary(stated: dict[str, Any]) -> Summary:
    if stated["accuracy"] is not None and "judged_rows" not in stated:
        estimate = version_1_estimate(stated["accuracy"], stated["judged_on"])
        stated["judged_rows"] = estimate and estimate["n_rows"]
    return Summary.from_dict(stated)


class Session:
    """A serialised ONNX model in onnxruntime, with voronet's metadata. `name` is for messages."""

    def __init__(self, content: bytes, name: FilePath) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        self._name = name
        with self.guarded():
            self._session = onnxruntime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=0
            )
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.form = metadata["form"]
            self._summary = _read_summary(json.loads(metadata["summary"]))
            self.classes = validation.as_labels(json.loads(metadata["classes"]))
            self.n_features = self._summary.features
            names = json.loads(metadata["feature_names"])
            self.feature_names = validation.as_names(names, self.n_features)
            self.dtype = validation.as_dtype(self._summary.dtype)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report whatever goes wrong with the model's content as damage."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            problem = "damaged, or not an ONNX file that voronet wrote"
            raise ValueError(f"{self._name}: {problem}") from error

    def summary(self) -> Summary:
        return self._summary

    def run(self, rows: np.ndarray, *outputs: str) -> list[np.ndarray]:
        return self._session.run(outputs, {"X": rows})


class OnnxModel(Session):
    """An ONNX file that voronet wrote."""

    def __init__(self, path: FilePath) -> None:
        content = Path(path).read_bytes()
        if checksum.is_altered(content):
            raise ValueError(f"{path}: damaged, or altered since voronet wrote it; export it again")
        super().__init__(content, path)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X`."""
        with np.errstate(over="ignore"):
            rows = validation.as_rows(X, self.feature_names, self.n_features).astype(self.dtype)
        with self.guarded():
            (codes,) = self.run(rows, "class_index")
            labels = self.classes[codes]
        if (codes < 0).any():
            row = int(codes.argmin())
            zero = self._summary.metric == "cosine" and np.isfinite(rows[row]).all()
            problem = (
                validation.ZERO_VECTOR if zero else f"its values are too large for {self.dtype}"
            )
            raise validation.RowError(row, None, problem)
        return labels
