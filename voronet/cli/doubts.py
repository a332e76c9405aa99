"""What stops a training table that reads well but is likely meant otherwise."""

import warnings
from collections.abc import Sequence

import numpy as np

from voronet.io.tables import columns
from voronet.io.tables.cells import loose, quoted
from voronet.io.tables.dataset import Dataset
from voronet.io.tables.labels import as_numbers, lookalikes
from voronet.support.identifiers import id_evidence

_ENOUGH_ROWS = 20  # to judge a column by its values
_MANY_CLASSES = 10


def check_labels(train: Dataset, guessed: bool) -> None:
    """Stop at measurements, and at a last column that nothing marks as the labels."""
    table = train.table
    assert train.label is not None
    name = table.names[train.label] if table.names else ""
    guessed = guessed and table.label_column is None and loose(name) not in columns.LABEL_NAMES
    classes, counts = np.unique(train.labels, return_counts=True)
    fractions = any(number != int(number) for number in as_numbers(classes.tolist()))
    if guessed and (doubt := _doubt(classes, counts, fractions)):
        problem = f"the last column {doubt}; name the column of labels with --label"
        raise table.fault(problem, column=train.label)
    if fractions and counts.sum() >= _ENOUGH_ROWS and 2 * np.sum(counts == 1) > counts.sum():
        problem = "these are measurements, not classes; put them in bins, or name another --label"
        raise table.fault(problem, column=train.label)
    for rare, usual in lookalikes(train.labels)[:5]:
        row = int(train.rows[np.argmax(train.labels == rare)])
        problem = f"{quoted(rare)} looks like {quoted(usual)}, but is a class of its own"
        warnings.warn(table.describe(problem, row, train.label), stacklevel=1)


def _doubt(classes: np.ndarray, counts: np.ndarray, fractions: bool) -> str | None:
    rows = counts.sum()
    if len(classes) == 1 and rows > 1:
        return "is constant"
    if rows >= _ENOUGH_ROWS and np.sum(counts > 2) == 1 and counts.max() >= 0.9 * rows:
        return "is almost constant"
    if rows >= _ENOUGH_ROWS and 2 * len(classes) > rows:
        return "seldom repeats a value"
    # Counts and pixels have a long tail of rare values, or are mostly zero.
    skewed = 5 * np.sum(counts <= 2) > len(classes) or 2 * counts.max() > rows
    if rows >= _ENOUGH_ROWS and len(classes) > _MANY_CLASSES and (fractions or skewed):
        return "looks like a measurement" if as_numbers(classes.tolist()) else None
    return None


def check_features(train: Dataset, use: Sequence[str]) -> None:
    """Stop at a likely id, unless the user vouches for it or it is the only feature."""
    table = train.table
    vouched = set(columns.named(table, use, "--use"))
    if idle := vouched.difference(train.features):
        raise table.fault("--use names a column that is no feature", column=min(idle))
    for values, column in zip(train.values.T, train.features, strict=True):
        if column in vouched or len(train.features) == 1:
            continue
        name = table.names[column] if table.names else None
        leading = column == table.columns[0] and table.label_column is None
        if evidence := id_evidence(name, values, leading):
            cure = f"leave it out with --ignore {column + 1}, or keep it with --use {column + 1}"
            raise table.fault(f"this is likely an id, since {evidence}; {cure}", column=column)
