"""What an artefact is held to: the table where it was compiled from it, else the model's arrays.

The table is the stronger reference, since it shows altered base points. But a test set, or the
rows that prototypes were trained on, draws another boundary than the model claims.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.io.tables.labels import identity
from voronet.verification.artefacts import Artefact
from voronet.verification.judges import Judge, NearestPoint, Thresholds

_MOST_SUSPECTS = 5000


@dataclass(frozen=True)
class Reference:
    text: str
    judge: Judge
    notes: tuple[str, ...] = ()


class Numbering:
    """Gives labels the artefact's class indices, and those that it lacks further numbers."""

    def __init__(self, classes: np.ndarray) -> None:
        self.labels: list[Any] = classes.tolist()
        self._codes = {identity(label): code for code, label in enumerate(self.labels)}
        # ONNX holds booleans as integers, and bytes and dates as text.
        self._exact = {label: code for code, label in enumerate(self.labels)}

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        distinct, places = np.unique(labels, return_inverse=True)
        texts = distinct.astype(str) if distinct.dtype.kind in "Mm" else distinct
        pairs = zip(distinct.tolist(), texts.tolist(), strict=True)
        return np.array([self._code(label, text) for label, text in pairs], np.int64)[places]

    def _code(self, label: Any, text: Any) -> int:
        key = identity(text)
        if label not in self._exact and key not in self._codes:
            self._codes[key] = len(self.labels)
            self.labels.append(label)
        return self._exact[label] if label in self._exact else self._codes[key]


def stored_reference(
    artefact: Artefact, stored: Codebook | Network, whose: str, numbering: Numbering
) -> Reference:
    """The arrays of the artefact itself, or of the model that it came from."""
    codes = numbering(stored.classes)
    if isinstance(stored, Network):
        return Reference(f"the network stored in {whose}", Thresholds(stored, codes, artefact))
    text = f"direct search of the base points stored in {whose}"
    return Reference(text, NearestPoint(stored, codes[stored.codes], artefact))


def table_references(
    artefact: Artefact, stored: Codebook | None, rows: np.ndarray, codes: np.ndarray
) -> list[Reference]:
    """The nearest-neighbour rule of the table. There are two if a float32 file in the layers form
    may have been compiled from the rows as they are, or from the rows in float32."""
    summary, narrow = artefact.summary, stored is not None and _is_float32(stored.points)
    tables = [rows]
    if summary.dtype == "float32" and not _is_float32(rows):
        # Text that was printed from float32 reads back a little beside it.
        rounded = artefact.as_input(rows)
        tables = [rows, rounded] if stored is None else [rounded if narrow else rows]
    text, precision = "direct search of the table's rows", "float64"
    notes: tuple[str, ...] = ()
    trusted: dict[str, Any] = {}
    if summary.scaled:
        text += ", standardised afresh"
    elif summary.table is None and stored is not None:
        trusted = {name: getattr(stored, name) for name in ("shift", "matrix", "offset")}
        if any(part is not None for part in trusted.values()):
            text, notes = f"{text}, mapped", ("the model's affine map is taken on trust",)
        precision = "float32" if narrow and stored.mapped else precision
    metric, references = summary.metric or "euclidean", []
    text += ", by cosine" * (metric == "cosine")
    for table in tables:
        parts = _standardiser(table) if summary.scaled else trusted
        book = Codebook(table, codes, metric=metric, **parts)
        references.append(Reference(text, NearestPoint(book, codes, artefact, precision), notes))
    return references


def suspects(stored: Codebook | Network | None, table: NearestPoint | None = None) -> np.ndarray:
    """Where probes should start: the base points, or better, those that `table` disagrees with.

    A sample of rows would hardly meet one altered point among a great many.
    """
    if not isinstance(stored, Codebook):
        return np.empty((0, 0))
    if table is not None and not stored.mapped:
        rows, codes, _ = table.distinct
        ours = _digests(stored.points) + stored.codes.astype(np.uint64)
        theirs = _digests(table.book.points)[rows] + codes.astype(np.uint64)
        odd = [stored.points[np.flatnonzero(~np.isin(ours, theirs))[:_MOST_SUSPECTS]]]
        if stored.sites.shape[1] > 3:  # in fewer dimensions, interior rows are dropped
            odd.append(table.book.points[rows[~np.isin(theirs, ours)][:_MOST_SUSPECTS]])
        if sum(map(len, odd)):
            return np.concatenate(odd)
    return stored.decode(np.arange(0, len(stored.points), len(stored.points) // _MOST_SUSPECTS + 1))


def _digests(points: np.ndarray) -> np.ndarray:
    """A number for each point, the same for equal ones."""
    factors = np.random.default_rng(0).integers(2**63, size=points.shape[1], dtype=np.uint64) | 1
    parts = (
        (part + 0.0).view(np.uint64) for part in np.array_split(points, points.size // 2**20 + 1)
    )
    return np.concatenate([((bits ^ bits >> 32) * factors).sum(axis=1) for bits in parts])


def _is_float32(values: np.ndarray) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(values.astype(np.float32), values)


def _standardiser(rows: np.ndarray) -> dict[str, Any]:
    spread = rows.std(axis=0, dtype=np.float64)
    spread[(spread == 0) | (rows == rows[0]).all(axis=0)] = 1
    return {"shift": rows.mean(axis=0, dtype=np.float64), "matrix": 1 / spread}
