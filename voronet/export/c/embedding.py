"""The statements that take a row `x` to `q`, in the coordinates of a codebook's table."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import narrowed
from voronet.core.validation import FLOAT64
from voronet.export.c.listing import Listing, number
from voronet.export.c.storage import Storage


def write_query(c: Listing, book: Codebook, storage: Storage) -> str:
    """Write the statements, and return the name of the array to search with."""
    k, wide, work = storage.table.shape[1], storage.origin.dtype, storage.work
    row, row_type = "x", c.dtype
    if storage.embeds:
        row, row_type = "z", wide
        _write_map(c, book, wide)
    if row_type == work and not storage.origin.any() and storage.scale == 1:
        return row
    value = f"({c.type(wide)}){row}[j]"
    if storage.origin.any():
        value = f"({value} - {c.table('origin', storage.origin)}[j])"
    if storage.scale != 1:
        value = f"({value} * {number(storage.scale, wide)})"
    c.array("q", work, k)
    c.step(_EACH, 64, n=k, statement=f"q[j] = ({c.type(work)}){value}")
    return "q"


def _write_map(c: Listing, book: Codebook, wide: np.dtype) -> None:
    """What `Codebook.embed` does, into `z`."""

    def entry(word: str, values: np.ndarray, index: str = "j") -> str:
        return f"({c.type(FLOAT64)}){c.table(word, narrowed(values))}[{index}]"

    d, k, real = book.n_features, book.sites.shape[1], c.type(wide)
    value = f"({real})x[j]"
    if book.shift is not None:
        value = f"({value} - {entry('shift', book.shift)})"
    c.array("z", wide, k, zeroed=book.embedding.mixes_features)
    if book.matrix is not None and book.embedding.mixes_features:
        c.step(
            _PRODUCT, 112, d=d, k=k, value=value, entry=entry("matrix", book.matrix, f"j * {k} + i")
        )
    else:
        factor = "" if book.matrix is None else f" * {entry('matrix', book.matrix)}"
        c.step(_EACH, 64, n=k, statement=f"z[j] = {value}{factor}")
    if book.offset is not None:
        c.step(_EACH, 48, n=k, statement=f"z[j] += {entry('offset', book.offset)}")
    c.require_finite("z", wide, k)
    if book.metric == "cosine":
        c.step(_NORMALISE, 240, k=k, real=real)


_EACH = """
for (int32_t j = 0; j < $n; j++) $statement;
"""

_PRODUCT = """
for (int32_t j = 0; j < $d; j++) {
    const double value = $value;
    for (int32_t i = 0; i < $k; i++) z[i] += value * $entry;
}
"""

_NORMALISE = """
/* Scale to unit length. Dividing by the largest value first keeps the squares in range. */
$real largest = 0, squares = 0;
for (int32_t j = 0; j < $k; j++) {
    const $real size = z[j] < 0 ? -z[j] : z[j];
    if (size > largest) largest = size;
}
if (!(largest > 0)) return -1;
for (int32_t j = 0; j < $k; j++) {
    z[j] /= largest;
    squares += z[j] * z[j];
}
$real length = squares; /* Heron's method falls to the root from above. */
for ($real next; (next = (length + squares / length) / 2) < length;) length = next;
for (int32_t j = 0; j < $k; j++) z[j] /= length;
"""
