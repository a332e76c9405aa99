"""What an artefact is held to: the table where it was compiled from it, else the model's arrays.

The table is the stronger reference, since it shows altered base points. But a test set, or the
rows that prototypes were trained on, draws another boundary than the model claims.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.labels import find_classes
from voronet.core.network import Network
from voronet.core.precision import CONDENSED_DIMENSIONS, NO_CLASS
from voronet.core.scaling import standardiser
from voronet.core.vote import Vote
from voronet.support.arrays import row_hashes, thinned
from voronet.verification.artefacts import Artefact, Stored
from voronet.verification.integer import IntegerOracle
from voronet.verification.oracles import MOST_SEED_POINTS, NearestPointOracle, NetworkOracle

_KINDS: dict[type, tuple[Any, str]] = {
    Codebook: (NearestPointOracle, "direct search of the base points"),
    Network: (NetworkOracle, "the network"),
    IntegerCodebook: (IntegerOracle, "the integer tables"),
}


@dataclass(frozen=True)
class TableReference:
    text: str
    oracles: list[NearestPointOracle]  # the artefact must agree with one of them
    notes: list[str]


class Numbering:
    """Gives labels the artefact's class indices, and those that it lacks further numbers."""

    def __init__(self, artefact: Artefact) -> None:
        self.labels = artefact.labels
        has_outliers = len(self.labels) > len(artefact.classes)
        self.classes = np.array(self.labels, object) if has_outliers else artefact.classes

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        codes = find_classes(labels, self.classes)
        unknown = codes == NO_CLASS
        others, places = np.unique(labels[unknown], return_inverse=True)
        codes[unknown] = len(self.labels) + places
        self.labels += others.tolist()
        return codes


def stored_reference(artefact: Artefact, stored: Stored, numbering: Numbering) -> tuple[Any, str]:
    """The oracle of the artefact's own arrays, or of those of its source, and what it is."""
    make_oracle, text = _KINDS[type(stored)]
    return make_oracle(stored, numbering(stored.classes), artefact), text


def table_reference(
    artefact: Artefact, stored: Codebook | None, rows: np.ndarray, codes: np.ndarray
) -> TableReference:
    """The nearest-neighbour rule of the table."""
    summary = artefact.summary
    metric = summary.metric or "euclidean"
    text, notes = "direct search of the table's rows", []
    trusted, mapped_in = Embedding(), None
    if summary.scaled:
        text += ", standardised afresh"
    elif summary.table is None and stored is not None and stored.embedding.is_affine:
        trusted = stored.embedding
        text += ", mapped"
        notes.append("the model's affine map is taken on trust")
        if stored.mapped:
            mapped_in = "float32" if _is_float32(stored.points) else "float64"
    if metric != "euclidean":
        text += f", by {metric}"
    if summary.n_neighbors > 1:
        text += f", with {summary.n_neighbors} neighbours and {summary.weights} weights"
    calibration = None if stored is None else stored.vote.calibration
    vote = Vote(summary.n_neighbors, summary.weights, summary.max_distance, None, calibration)
    oracles = []
    for table in _compiled_rows(artefact, stored, rows):
        embedding = standardiser(table, metric) if summary.scaled else trusted
        parts = {name: getattr(embedding, name) for name in ("shift", "matrix", "offset")}
        book = Codebook(table, codes, metric=metric, vote=vote, **parts)
        oracles.append(NearestPointOracle(book, book.classes, artefact, mapped_in))
    return TableReference(text, oracles, notes)


def _compiled_rows(
    artefact: Artefact, stored: Codebook | None, rows: np.ndarray
) -> list[np.ndarray]:
    """The rows as they were compiled: text printed from float32 reads back a little beside it.

    A float32 file in the layers form does not show whether they were rounded, so there are two.
    """
    if artefact.summary.dtype != "float32" or _is_float32(rows):
        return [rows]
    if stored is None:
        return [rows, artefact.as_input(rows)]
    return [artefact.as_input(rows) if _is_float32(stored.points) else rows]


def seed_points(stored: Codebook | None, table: NearestPointOracle) -> np.ndarray:
    """Where probes should start: the points on which `stored` and `table` differ, or else any.

    A sample of rows would hardly meet one altered point among a great many.
    """
    if stored is None or stored.mapped:
        return table.seed_points()
    ours = row_hashes(stored.points) + stored.codes.astype(np.uint64)
    theirs = row_hashes(table.book.points) + table.codes.astype(np.uint64)
    odd = [stored.points[np.flatnonzero(~np.isin(ours, theirs))[:MOST_SEED_POINTS]]]
    if stored.sites.shape[1] > CONDENSED_DIMENSIONS or not stored.vote.is_nearest_label:
        odd.append(table.book.points[np.flatnonzero(~np.isin(theirs, ours))[:MOST_SEED_POINTS]])
    if any(map(len, odd)):
        return np.concatenate(odd)
    return thinned(stored.points, MOST_SEED_POINTS)


def _is_float32(values: np.ndarray) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(values.astype(np.float32), values)
