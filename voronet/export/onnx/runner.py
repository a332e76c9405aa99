"""Runs an exported ONNX file in onnxruntime, with the checks and labels of `Model.predict`."""

from pathlib import Path
from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.embedding import EUCLIDEAN, Embedding, Metric
from voronet.core.precision import NO_CLASS, OUTLIER
from voronet.export.onnx import checksum, names
from voronet.export.onnx.reader import OnnxFile
from voronet.io.atomic import FilePath
from voronet.support.parameters import require_count


class OnnxModel(OnnxFile):
    """An ONNX file that is still as voronet wrote it."""

    def __init__(self, path: FilePath) -> None:
        content = Path(path).read_bytes()
        if checksum.is_altered(content):
            raise ValueError(f"{path}: damaged, or altered since voronet wrote it; export it again")
        super().__init__(content, path)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X`."""
        (codes,) = self._answer(X)
        with self.guarded():
            return self.answers[np.where(codes == OUTLIER, len(self.classes), codes)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, (rows, classes)."""
        return self._answer(X, names.PROBABILITIES)[1]

    def class_distances(self, X: Any) -> np.ndarray:
        """The distance to each class's nearest base point, (rows, classes)."""
        return self._answer(X, names.CLASS_DISTANCES)[1]

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances and table rows of the nearest base points, up to the vote's number."""
        most = self.vote.n_neighbors
        k = most if n_neighbors is None else n_neighbors
        require_count("n_neighbors", k)
        if k > most:
            raise ValueError(f"n_neighbors is {k}, but {self._name} gives {most}; use the model")
        _, rows, distances = self._answer(X, names.NEIGHBORS, names.NEIGHBOR_DISTANCES)
        return distances[:, :k], rows[:, :k]

    def _answer(self, X: Any, *outputs: str) -> list[np.ndarray]:
        """The class indices and then `outputs`, for rows that must all be valid."""
        if outputs and (name := outputs[0]) not in self.outputs:
            raise ValueError(
                f"{self._name} has no {name}; export a model of base points with "
                f"outputs=[{name!r}] (--outputs {name})"
            )
        wanted = names.CLASS_INDEX, *outputs
        if self.inputs is None:
            rows = self.as_input(validation.as_rows(X, self.feature_names, self.n_features))
            with self.guarded():
                results = self.run(rows, *wanted)
            self._require_classes(results[0], rows, 0)
            return results
        pieces = []
        for first, cells, features in self.inputs.pieces(X):
            with self.guarded():
                pieces.append(self._run_cells(cells, *wanted))
            self._require_classes(pieces[-1][0], self.as_input(features), first)
        return [np.concatenate(parts) for parts in zip(*pieces, strict=True)]

    def _require_classes(self, codes: np.ndarray, rows: np.ndarray, first_row: int) -> None:
        if (invalid := codes == NO_CLASS).any():
            row = int(invalid.argmax())
            raise validation.RowError(first_row + row, None, self._fault(rows[row]))

    def _fault(self, row: np.ndarray) -> str:
        """Why a row that was finite as given has no class."""
        embedding = Embedding(metric=Metric.named(self.summary().metric or EUCLIDEAN.name))
        if embedding.metric.normalises and np.isfinite(row).all():
            return embedding.fault
        return f"its values are too large for {self.dtype}"
