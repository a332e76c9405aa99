"""The input stage: how a raw table, with text and missing cells, becomes finite features."""

from voronet.core.inputs.parts import Categorical, Normalisation, Numeric
from voronet.core.inputs.stage import Encoded, InputStage

__all__ = ["Categorical", "Encoded", "InputStage", "Normalisation", "Numeric"]
