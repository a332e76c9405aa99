"""Which explanation each kind of model gets."""

from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.explanation.cells import explain_by_cell
from voronet.explanation.encoded import explain_encoded
from voronet.explanation.integer import explain_by_prototype
from voronet.explanation.points import explain_by_point
from voronet.explanation.result import Explanation

_KINDS: dict[type, Any] = {
    Codebook: explain_by_point,
    Network: explain_by_cell,
    IntegerCodebook: explain_by_prototype,
    Encoded: lambda source, x, _: explain_encoded(source, x, explain),
}


def explain(source: Any, x: Any, free: np.ndarray | None = None) -> Explanation:
    """Why `source` gives the row `x` its label. The radius is for moves of the `free` features."""
    return _KINDS[type(source)](source, x, np.ones(source.n_features) if free is None else free)
