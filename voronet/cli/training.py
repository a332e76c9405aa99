"""From table files to a model."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import voronet
from voronet.cli import doubts
from voronet.cli.training_options import CompileOptions, HeldOutFiles, OutlierOptions, given
from voronet.core.labels import find_classes
from voronet.io.tables import ReadOptions, columns, integers, open_table
from voronet.io.tables.cells import quoted
from voronet.io.tables.dataset import Dataset, read_dataset
from voronet.io.tables.labels import as_typed_beside, respelt


class Splits(NamedTuple):
    train: Dataset
    validation: Dataset | None
    test: Dataset | None


def read_tables(
    path: str, recipe: CompileOptions, held_out: HeldOutFiles, reading: dict[str, Any]
) -> Splits:
    """Read every table first, so that a fault in one does not come to light after long work."""
    train = read_training(path, recipe.label, recipe.ignore, recipe.use, reading)
    return with_held_out(train, held_out, reading)


def with_held_out(train: Dataset, held_out: HeldOutFiles, reading: dict[str, Any]) -> Splits:
    """The training table, and the others read as it was."""
    validation = test = None
    if held_out.validation:
        options = replace(ReadOptions(**reading), part=held_out.validation_part, likely_part="val")
        validation = _in_training_labels(_read_like(train, held_out.validation, options), train)
    if held_out.test:
        options = replace(ReadOptions(**reading), part=held_out.test_part, likely_part="test")
        test = _read_like(train, held_out.test, options)
    return Splits(train, validation, test)


def training_options(label: str | None, reading: dict[str, Any], model: Any = None) -> ReadOptions:
    """How to read a table to train on, or one that `model` may have been trained on."""
    names = (model and model.feature_names) or ((label,) if label else ())
    return ReadOptions(**reading, likely_part="train", likely_names=names)


def read_training(
    path: str, label: str | None, ignore: Sequence[str], use: Sequence[str], reading: dict[str, Any]
) -> Dataset:
    """Read the training table, and stop at what looks like a slip."""
    with open_table(path, training_options(label, reading)) as table:
        table.is_for_compile = True
        train = read_dataset(table, *columns.for_training(table, label, ignore))
    doubts.check_labels(train, guessed=label is None)
    doubts.check_features(train, use)
    with train.locating():
        integers.require_distinct(train.values, train.dropped, train.labels)
    return train


def _read_like(train: Dataset, path: str, options: ReadOptions) -> Dataset:
    """Read the labelled rows of a table with the same columns as the training table."""
    if train.label is None:
        raise train.table.fault(f"there is no column of labels to look for in {path}")
    with open_table(path, replace(options, likely_names=train.columns)) as table:
        other = read_dataset(table, *columns.like(table, train), train.raw)
    return for_scoring(other, np.unique(train.labels))


def for_scoring(dataset: Dataset, classes: np.ndarray) -> Dataset:
    """The rows that have a label, spelt as in `classes`."""
    if missing := len(dataset.rows) - len(dataset.labels):
        problem = f"rows without a label are left out: {missing:,}"
        warnings.warn(dataset.table.describe(problem), stacklevel=1)
    return replace(dataset.labelled(), labels=respelt(dataset.labels, classes))


def _in_training_labels(other: Dataset, train: Dataset) -> Dataset:
    """`other` with labels of the training table's type: one table's 1 may be the other's "1"."""
    classes = np.unique(train.labels)
    codes = find_classes(other.labels, classes)
    if codes[row := codes.argmin()] < 0:
        problem = f"no training row has the label {quoted(other.labels.tolist()[row])}"
        raise other.table.fault(problem, other.rows[row], other.label)
    return replace(other, labels=classes[codes])


def compile_table(
    train: Dataset, recipe: CompileOptions, outliers: OutlierOptions | None = None
) -> "voronet.Model":
    """The exact model or, if the recipe asks for prototypes, one trained by LVQ."""
    rejection = given(**vars(outliers)) if outliers else {}
    if "outlier_label" in rejection:
        rejection["outlier_label"] = as_typed_beside(rejection["outlier_label"], train.labels)
    distance: dict[str, Any] = {"metric": recipe.metric, "scale": recipe.scale}
    condense = not (recipe.no_condense or rejection)
    with train.locating():
        if recipe.prototypes is None:
            vote = {"n_neighbors": recipe.n_neighbors, "weights": recipe.weights}
            settings: dict[str, Any] = distance | vote | rejection
            return voronet.compile(
                train, train.labels, condense=condense, prepare=False, **settings
            )
        settings = given(method=recipe.method, init=recipe.init, random_state=recipe.seed)
        classifier = voronet.VoronoiClassifier(recipe.prototypes, **settings | distance)
        book: Any = classifier.fit(train.values, train.labels).codebook_
        model = voronet.convert(
            replace(book, feature_names=train.columns or None), condense=condense
        )
        if "reject_rate" in rejection:
            rejection["X"] = train.values
        return model.with_outliers(**rejection) if rejection else model


def shrink(
    method: Callable[..., Any], tables: Splits, options: CompileOptions, **settings: Any
) -> Any:
    """Call a model's `minimize` or `frontier` on the tables."""
    train, other = tables.train, tables.validation
    validation = other and (other.values, other.labels)
    settings |= given(validation=validation, random_state=options.seed)
    with train.locating():
        return method(train.values, train.labels, **settings)
