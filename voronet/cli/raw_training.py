"""From table files with text and missing cells to `voronet.fit`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import voronet
from voronet.cli import doubts
from voronet.cli.training import Splits, training_options
from voronet.io.tables import TableFile, columns, open_table
from voronet.io.tables.cells import MISSING_MARKS
from voronet.io.tables.dataset import Dataset, read_raw_dataset
from voronet.io.tables.raw import as_integers


def read(
    path: str,
    label: str | None,
    ignore: Sequence[str],
    use: Sequence[str],
    categorical: Sequence[str],
    teacher: Any,
    reading: dict[str, Any],
) -> tuple[Dataset, dict[str, Any]]:
    """The training table, and `fit`'s parameters that describe its columns."""
    with open_table(path, training_options(label, reading, teacher)) as table:
        if table.names and not table.names[table.columns[0]]:  # a data frame's index
            ignore = [*ignore, str(table.columns[0] + 1)]
        features, labels = _columns(table, label, ignore, teacher)
        included = _places(table, features, use, "--use")
        categories = _places(table, features, categorical, "--categorical")
        names = teacher and teacher.feature_names
        train = read_raw_dataset(table, features, labels, MISSING_MARKS, names)
    if labels is not None:
        doubts.check_labels(train.labelled(), guessed=label is None)
    declared = set(table.categorical)
    categories += [place for place, column in enumerate(features) if column in declared]
    return train, {"include": included, "categorical": categories, "decimal": table.decimal}


def _columns(
    table: TableFile, label: str | None, ignore: Sequence[str], teacher: Any
) -> tuple[list[int], int | None]:
    """A student takes its teacher's columns, and needs no labels."""
    if teacher is None:
        return columns.for_training(table, label, ignore)
    if label is None and len(columns.unignored(table, ignore)) <= teacher.n_features:
        return columns.for_model(table, teacher, ignore), None
    return columns.for_scoring(table, teacher, label, ignore)


def _places(table: TableFile, features: list[int], names: Sequence[str], option: str) -> list[int]:
    named = columns.named(table, names, option)
    if idle := set(named).difference(features):
        raise table.fault(f"{option} names a column that is no feature", column=min(idle))
    return list(map(features.index, named))


def fit(tables: Splits, in_integers: bool, **settings: Any) -> "voronet.Model":
    """With `in_integers`, a table of whole numbers gives a model of int16 rows."""
    train, held = tables.train, tables.validation
    values = as_integers(train.values) if in_integers else train.values
    if held:
        settings["validation"] = held.values, held.labels
    with train.locating():
        model = voronet.fit(values, train.every_label(), **settings)
    if isinstance(values, np.ndarray):  # the report numbers the columns as the options do
        report: Any = model.report
        plans = [replace(plan, name=train.features[plan.name] + 1) for plan in report.columns]
        model.report = replace(report, columns=plans)
    return model
