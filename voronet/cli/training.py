"""From table files to a model."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import voronet
from voronet.cli import doubts
from voronet.cli.training_options import FitOptions, HeldOutFiles, given
from voronet.core.labels import find_classes
from voronet.io.tables import ReadOptions, columns, integers, open_table
from voronet.io.tables.cells import listing, quoted
from voronet.io.tables.dataset import Dataset, read_dataset
from voronet.io.tables.labels import respelt


class Splits(NamedTuple):
    train: Dataset
    validation: Dataset | None
    test: Dataset | None


def read_tables(
    path: str, fit_options: FitOptions, held_out: HeldOutFiles, reading: dict[str, Any]
) -> Splits:
    """Read every table first, so that a fault in one does not come to light after long work."""
    train = read_training(path, fit_options.label, fit_options.ignore, fit_options.use, reading)
    validation = test = None
    if held_out.validation:
        options = replace(ReadOptions(**reading), part=held_out.validation_part, likely_part="val")
        validation = _in_training_labels(_read_like(train, held_out.validation, options), train)
    if held_out.test:
        options = replace(ReadOptions(**reading), part=held_out.test_part, likely_part="test")
        test = _read_like(train, held_out.test, options)
        unknown = find_classes(test.labels, np.unique(train.labels)) < 0
        if len(new := np.unique(test.labels[unknown])):
            problem = "no training row has these labels, so they count as wrong: "
            problem += listing(new.tolist())
            warnings.warn(test.table.describe(problem, column=test.label), stacklevel=1)
    return Splits(train, validation, test)


def read_training(
    path: str, label: str | None, ignore: Sequence[str], use: Sequence[str], reading: dict[str, Any]
) -> Dataset:
    """Read the training table, and stop at what looks like a slip."""
    options = ReadOptions(**reading, likely_part="train", likely_names=(label,) if label else ())
    with open_table(path, options) as table:
        train = read_dataset(table, *columns.for_training(table, label, ignore))
    doubts.check_labels(train, guessed=label is None)
    doubts.check_features(train, use)
    with train.locating():
        integers.require_distinct(train.values, train.dropped, train.labels)
    return train


def _read_like(train: Dataset, path: str, options: ReadOptions) -> Dataset:
    """Read a table with the same columns as the training table."""
    with open_table(path, replace(options, likely_names=train.columns)) as table:
        other = read_dataset(table, *columns.like(table, train))
    return replace(other, labels=respelt(other.labels, np.unique(train.labels)))


def _in_training_labels(other: Dataset, train: Dataset) -> Dataset:
    """`other` with labels of the training table's type: one table's 1 may be the other's "1"."""
    classes = np.unique(train.labels)
    codes = find_classes(other.labels, classes)
    if codes[row := codes.argmin()] < 0:
        problem = f"no training row has the label {quoted(other.labels.tolist()[row])}"
        raise other.table.fault(problem, other.rows[row], other.label)
    return replace(other, labels=classes[codes])


def fit(train: Dataset, options: FitOptions) -> "voronet.Model":
    """The exact model or, if the options ask for prototypes, one trained by LVQ."""
    metric = options.metric
    scale = options.scale
    with train.locating():
        if options.prototypes is None:
            return voronet.compile(train, train.labels, metric=metric, scale=scale, prepare=False)
        settings = given(method=options.method, init=options.init, random_state=options.seed)
        classifier = voronet.VoronoiClassifier(options.prototypes, scale=scale, **settings)
        codebook: Any = classifier.fit(train.values, train.labels).codebook_
        return voronet.convert(replace(codebook, feature_names=train.columns or None))


def shrink(method: Callable[..., Any], tables: Splits, options: FitOptions, **settings: Any) -> Any:
    """Call a model's `minimize` or `frontier` on the tables."""
    train, other = tables.train, tables.validation
    validation = other and (other.values, other.labels)
    settings |= given(validation=validation, random_state=options.seed)
    with train.locating():
        try:
            return method(train.values, train.labels, **settings)
        except ValueError as error:
            error.args = tuple(_as_flags(part) for part in error.args)
            raise


def _as_flags(text: Any) -> Any:
    """The library's cure, as it is typed on the command line."""
    is_text = isinstance(text, str)
    return text.replace("keep_classes=False", "--no-keep-classes") if is_text else text
