"""What every kind of model can do."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded, InputStage
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.core.provenance import Provenance
from voronet.core.summary import Size, Summary
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.search import Engine, Labeller

if TYPE_CHECKING:
    import onnx

    from voronet.export.c import Header
    from voronet.export.onnx.options import OnnxOptions
    from voronet.minimize.teacher import Teacher

Source = Codebook | Network | IntegerCodebook


class Rule(ABC):
    """Frozen data that define a classifier, with the engine that runs them.

    Each method loads the package that does its work only when it is called.
    """

    description: str
    source: Source | Encoded
    input_types: tuple[np.dtype, ...] = (FLOAT32, FLOAT64)  # of exported files
    c_only_types: tuple[np.dtype, ...] = ()
    codebook: Codebook | None = None
    inputs: InputStage | None = None

    def __init__(self, source: Source, provenance: Provenance, engine: Engine) -> None:
        self.source = source
        self.provenance = provenance
        self.engine = engine
        self.labeller = Labeller.of(source, engine)

    def summary(self) -> Summary:
        source = self.source
        shape = source.n_features, len(source.classes)
        return Summary.of(*shape, source.dtype, self.size(), self.provenance)

    def require_input_type(self, dtype: np.dtype) -> None:
        """Refuse to export for rows of `dtype` if the model would then not keep what it states."""
        if dtype.itemsize < self.source.dtype.itemsize and not self.provenance.in_float32:
            raise ValueError(
                f"in dtype float32 this model would not keep {self.provenance.keeps}; export as "
                "float64, or compile and minimise float32 rows"
            )

    def predict_proba(self, X: Any, n_jobs: int | None) -> np.ndarray:
        raise self._lacks("probabilities")

    def class_distances(self, X: Any, n_jobs: int | None) -> np.ndarray:
        raise self._lacks("distances")

    def kneighbors(
        self, X: Any, k: int | None, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        raise self._lacks("neighbours")

    def with_outliers(
        self, max_distance: float | None, reject_rate: float | None, label: Any, X: Any
    ) -> "Rule":
        raise self._lacks("distances")

    def _lacks(self, what: str) -> ValueError:
        return ValueError(
            f"{self.description} gives labels only, and has no {what}; ask the model of base "
            "points that it was made from, or prototypes from voronet.LVQ"
        )

    @abstractmethod
    def size(self) -> Size:
        """The rule's size, without building anything."""

    @abstractmethod
    def network(self) -> Network:
        """The explicit threshold network."""

    @abstractmethod
    def teacher(self) -> "Teacher":
        """The rule as a source for the minimiser."""

    @abstractmethod
    def to_onnx(self, dtype: np.dtype, options: "OnnxOptions") -> "onnx.ModelProto": ...

    @abstractmethod
    def to_c(self, dtype: np.dtype, prefix: str) -> "Header": ...
