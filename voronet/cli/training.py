"""From table files to a model."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import voronet
from voronet.cli.recipe import HeldOut, Recipe, given
from voronet.io.tables import Options, columns, open_table
from voronet.io.tables.cells import listing, quoted
from voronet.io.tables.dataset import Dataset, read_dataset
from voronet.io.tables.labels import lookalikes, places

# Doubts about what a column holds are raised from this many rows on.
_ENOUGH_ROWS = 20


class Tables(NamedTuple):
    train: Dataset
    validation: Dataset | None
    test: Dataset | None


def read_tables(path: str, recipe: Recipe, held_out: HeldOut, reading: dict[str, Any]) -> Tables:
    """Read every table first, so that a fault in one does not come to light after long work."""
    train = read_training(path, recipe.label, recipe.ignore, reading)
    validation = test = None
    if held_out.validation:
        options = replace(Options(**reading), part=held_out.validation_part, likely_part="val")
        validation = _in_training_labels(_read_like(train, held_out.validation, options), train)
    if held_out.test:
        options = replace(Options(**reading), part=held_out.test_part, likely_part="test")
        test = _read_like(train, held_out.test, options)
        if len(new := np.unique(test.labels[places(test.labels, np.unique(train.labels)) < 0])):
            problem = "no training row has these labels, so they count as wrong: "
            problem += listing(new.tolist())
            warnings.warn(test.table.describe(problem, column=test.label), stacklevel=1)
    return Tables(train, validation, test)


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
    distinct = np.array(list(set(labels.tolist())))
    try:
        fractions = bool((distinct.astype(float) % 1).any())
    except (TypeError, ValueError):
        fractions = False
    return 2 * len(distinct) > len(labels) or (fractions and len(distinct) > 10)


def _read_like(train: Dataset, path: str, options: Options) -> Dataset:
    """Read a table with the same columns as the training table."""
    with open_table(path, replace(options, likely_names=train.columns)) as table:
        return read_dataset(table, *columns.like(table, train))


def _in_training_labels(other: Dataset, train: Dataset) -> Dataset:
    """`other` with labels of the training table's type: one table's 1 may be the other's "1"."""
    classes = np.unique(train.labels)
    codes = places(other.labels, classes)
    if codes[row := codes.argmin()] < 0:
        problem = f"no training row has the label {quoted(other.labels.tolist()[row])}"
        raise other.table.fault(problem, other.rows[row], other.label)
    return replace(other, labels=classes[codes])


def fit(train: Dataset, recipe: Recipe) -> "voronet.Model":
    """The exact model or, if the recipe asks for prototypes, one trained by LVQ."""
    metric, scale = recipe.metric, recipe.scale
    with train.locating():
        if recipe.prototypes is None:
            return voronet.compile(train, train.labels, metric=metric, scale=scale, prepare=False)
        settings = given(method=recipe.method, init=recipe.init, random_state=recipe.seed)
        classifier = voronet.VoronoiClassifier(recipe.prototypes, scale=scale, **settings)
        codebook: Any = classifier.fit(train.values, train.labels).codebook_
        return voronet.convert(replace(codebook, feature_names=train.columns or None))


def shrink(method: Callable[..., Any], tables: Tables, recipe: Recipe, **settings: Any) -> Any:
    """Call a model's `minimize` or `frontier` on the tables."""
    train, other = tables.train, tables.validation
    validation = other and (other.values, other.labels)
    settings |= given(validation=validation, random_state=recipe.seed)
    with train.locating():
        return method(train.values, train.labels, **settings)
