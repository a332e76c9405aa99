"""From table files to a model and its accuracy."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import voronet
from voronet.io.tables import Options, columns, open_table
from voronet.io.tables.cells import listing, quoted
from voronet.io.tables.dataset import Dataset, read_dataset
from voronet.io.tables.labels import identity, lookalikes

# Doubts about what a column holds are raised from this many rows on.
_ENOUGH_ROWS = 20


def read_training(
    path: str, label: str | None, ignore: Sequence[str], reading: dict[str, Any]
) -> Dataset:
    """Read the training table, and warn of what looks like a slip."""
    options = Options(**reading, likely_part="train", likely_names=(label,) if label else ())
    with open_table(path, options) as table:
        train = read_dataset(table, *columns.for_training(table, label, ignore))
    for problem, row, column in _doubts(train, guessed=label is None):
        warnings.warn(table.describe(problem, row, column), stacklevel=1)
    return train


def _doubts(train: Dataset, guessed: bool) -> list[tuple[str, int | None, int]]:
    doubts: list[tuple[str, int | None, int]] = []
    for rare, usual in lookalikes(train.labels)[:5]:
        row = int(train.rows[np.argmax(train.labels == rare)])
        problem = f"{quoted(rare)} looks like {quoted(usual)}, but is a class of its own"
        doubts.append((problem, row, train.label))
    if len(train.rows) < _ENOUGH_ROWS:
        return doubts
    for index in np.flatnonzero(train.values[1] - 1 == train.values[0]):
        if (train.values[1:, index] - 1 == train.values[:-1, index]).all():
            problem = "it counts the rows but is used as a feature; if it is an id, use --ignore"
            doubts.append((problem, None, train.features[index]))
    if guessed and _are_measurements(train.labels):
        problem = (
            "it is taken for the labels but looks like a feature; name the labels with --label"
        )
        doubts.append((problem, None, train.label))
    return doubts


def _are_measurements(labels: np.ndarray) -> bool:
    distinct = np.unique(labels)
    try:
        fractions = bool((distinct.astype(float) % 1).any())
    except (TypeError, ValueError):
        fractions = False
    return 2 * len(distinct) > len(labels) or (fractions and len(distinct) > 10)


def read_test(path: str, train: Dataset, reading: dict[str, Any]) -> Dataset:
    """Read a table with the same columns as the training table."""
    with open_table(
        path, Options(**reading, likely_part="test", likely_names=train.columns)
    ) as table:
        test = read_dataset(table, *columns.like(table, train))
    known = set(map(identity, np.unique(train.labels).tolist()))
    present = np.unique(test.labels).tolist()
    if unknown := [label for label in present if identity(label) not in known]:
        problem = f"no training row has these labels, so they count as wrong: {listing(unknown)}"
        warnings.warn(table.describe(problem, column=test.label), stacklevel=1)
    return test


def fit(
    train: Dataset, metric: str, scale: bool, prototypes: int | str | None, settings: dict[str, Any]
) -> "voronet.Model":
    """The exact model or, given a number of `prototypes`, one trained with LVQ's `settings`."""
    with train.locating():
        if prototypes is None:
            return voronet.compile(train, train.labels, metric=metric, scale=scale, prepare=False)
        classifier = voronet.VoronoiClassifier(prototypes, metric=metric, scale=scale, **settings)
        codebook = classifier.fit(train.values, train.labels).codebook_
        return voronet.convert(replace(codebook, feature_names=train.columns or None))


def count_right(model: "voronet.Model", test: Dataset) -> int:
    """The number of rows that get their own label."""
    with test.locating():
        answers = model.predict(test.values)
    pairs = zip(answers.tolist(), test.labels.tolist(), strict=True)
    return sum(identity(answer) == identity(label) for answer, label in pairs)
