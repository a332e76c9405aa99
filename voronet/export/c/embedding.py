"""The statements that take a row `x` to `q`, in the coordinates of a codebook's table."""

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.precision import narrowed
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c.listing import Listing, number
from voronet.export.c.storage import Storage

_FAR = 2.0**60  # a million times beyond any table of floats, and three of its squares fit one


def write_query(c: Listing, storage: Storage, weigh: str, condensed: bool) -> tuple[str, str]:
    """Write the statements. Return the names of the mapped row and of the array to search with.

    `weigh` multiplies a value by the weight of feature `j`.
    """
    k = storage.table.shape[1]
    wide = storage.origin.dtype
    row, row_type = "x", c.dtype
    if not storage.embedding.is_identity:
        row, row_type = "z", wide
        _write_map(c, storage.embedding, k, wide)
    pulls_in = condensed and storage.work == FLOAT32 and not storage.embedding.metric.normalises
    if row_type == storage.work and not (storage.origin.any() or storage.scale != 1 or pulls_in):
        return row, row
    value = c.cast(f"{row}[j]", row_type, wide)
    if storage.origin.any():
        value = f"({value} - {c.entry('origin', storage.origin, 'j', wide)})"
        c.uses(wide, "-")
    scale = number(storage.scale, wide)
    if pulls_in or storage.scale != 1:
        c.uses(wide, "+ *" if storage.scale == 2 else "*")
    if pulls_in:
        fields = {"k": k, "value": value, "weigh": weigh, "scale": scale, "far": number(_FAR, wide)}
        c.step(_PULL_IN, 96, real=c.type(wide), **fields)
        value = f"({value} * scale)"
    elif storage.scale != 1:
        value = f"({value} * {scale})"
    c.array("q", storage.work, k)
    c.assign("q", k, c.cast(value, wide, storage.work))
    return row, "q"


def _write_map(c: Listing, embedding: Embedding, k: int, wide: np.dtype) -> None:
    """What `Embedding.apply` does, into `z` of `k` values."""

    def entry(word: str, values: np.ndarray, index: str = "j") -> str:
        c.uses(FLOAT64, {"shift": "-", "matrix": "*", "offset": "+"}[word])
        return c.entry(word, narrowed(values), index, FLOAT64)

    real = c.type(wide)
    matrix = embedding.matrix
    value = c.cast("x[j]", c.dtype, wide)
    if embedding.shift is not None:
        value = f"({value} - {entry('shift', embedding.shift)})"
    c.array("z", wide, k, zeroed=embedding.mixes_features)
    if matrix is None:
        c.assign("z", k, value)
    elif embedding.mixes_features:
        factor = entry("matrix", matrix, f"j * {k} + i")
        c.uses(wide, "+")
        c.step(_PRODUCT, 120, d=len(matrix), k=k, value=value, entry=factor)
    else:
        c.assign("z", k, f"{value} * {entry('matrix', matrix)}")
    if embedding.offset is not None:
        c.assign("z", k, f"z[j] + {entry('offset', embedding.offset)}")
    c.require_finite("z", wide, k)
    if embedding.metric.normalises:
        c.uses(wide, "+ * /")
        c.step(_NORMALISE, 160, k=k, real=real)


_PULL_IN = """
/* A row whose squares would overflow is drawn in along its ray, which stays in one class. */
$real scale = $scale;
for (int32_t j = 0; j < $k; j++) {
    const $real value = $value, size = value < 0 ? -value : value;
    while (size * scale$weigh > $far) scale /= 2;
}
"""

_PRODUCT = """
for (int32_t j = 0; j < $d; j++) {
    const double value = $value;
    for (int32_t i = 0; i < $k; i++) z[i] += value * $entry;
}
"""

_NORMALISE = """
/* Scale to unit length. Dividing by the largest value first keeps the squares in range. */
$real largest = 0, squared = 0;
for (int32_t j = 0; j < $k; j++) {
    const $real size = z[j] < 0 ? -z[j] : z[j];
    if (size > largest) largest = size;
}
if (!(largest > 0)) return -1;
for (int32_t j = 0; j < $k; j++) {
    z[j] /= largest;
    squared += z[j] * z[j];
}
$real norm = squared; /* Heron's method falls to the root from above. */
for ($real next; (next = (norm + squared / norm) / 2) < norm;) norm = next;
for (int32_t j = 0; j < $k; j++) z[j] /= norm;
"""
