"""Which of a table's columns are features and which holds the labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from voronet.core.inputs.cells import bare
from voronet.io.tables.cells import listing, looks_numeric, loose
from voronet.io.tables.dataset import Dataset
from voronet.io.tables.table_file import TableFile

LABEL_NAMES = ("label", "labels", "class", "target")


def for_training(
    table: TableFile, label: str | None, ignore: Sequence[str]
) -> tuple[list[int], int]:
    """The features and the label column. Without `label`, the last that is not ignored."""
    features = unignored(table, ignore)
    if label is not None:
        labels = _find(table, label, "--label")
    elif table.label_column is None and features:
        labels = features[-1]
        _require_no_rival(table, [*features[:-1], *table.index_columns])
    elif table.label_column in features:
        labels = table.label_column
    else:
        raise table.fault("there are no labels; name their column with --label")
    features = [column for column in features if column not in (labels, table.label_column)]
    if not features:
        raise table.fault("there is no column of features beside the labels")
    _require_names(table, features, labels)
    return features, labels


def without_labels(table: TableFile, ignore: Sequence[str]) -> list[int]:
    """The features of a table whose labels, if its format has any, are not wanted."""
    features = [column for column in unignored(table, ignore) if column != table.label_column]
    if not features:
        raise table.fault("there is no column of features")
    _require_names(table, features)
    return features


def _require_names(table: TableFile, features: list[int], *others: int) -> None:
    if table.names:
        counts = Counter(table.names[column] for column in [*features, *others])
        for column in features:
            cure = f"name it, or leave it out with --ignore {column + 1}"
            if not table.names[column]:
                raise table.fault(f"the column has no name; {cure}", column=column)
            if counts[table.names[column]] > 1:
                raise table.fault(f"another column has this name; re{cure}", column=column)


def _require_no_rival(table: TableFile, others: list[int]) -> None:
    """Stop if another column than the last is named as labels are."""
    for matches in _matches(table, others, LABEL_NAMES):
        if matches:
            problem = "this may hold the labels, but is not last; name their column with --label"
            raise table.fault(problem, column=matches[0])


def for_model(table: TableFile, model: Any, ignore: Sequence[str] = ()) -> list[int]:
    """The columns that `model` takes, in its order: by name if both have names."""
    columns = unignored(table, ignore)
    if table.names and model.feature_names:
        return _by_name(table, [*columns, *table.index_columns], model.feature_names)
    columns = [column for column in columns if column != table.label_column]
    if len(columns) == model.n_features + 1 and _holds_labels(table, columns[-1], model):
        if _classes_in(table, columns[0], model) >= max(2, _classes_in(table, columns[-1], model)):
            raise table.fault(
                "cannot tell whether the first or the last column holds the labels; leave it out "
                f"with --ignore {columns[0] + 1} or --ignore {columns[-1] + 1}"
            )
        columns.pop()
    if len(columns) != model.n_features:
        cure = "; leave some out with --ignore" if len(columns) > model.n_features else ""
        counts = f"the table has {len(columns)} columns, but the model takes {model.n_features}"
        raise table.fault(counts + cure)
    return columns


def for_scoring(
    table: TableFile, model: Any, label: str | None, ignore: Sequence[str]
) -> tuple[list[int], int]:
    """The columns that `model` takes, and the labels. Where names tell which are the features,
    the labels are by default the spare column with most of the model's, or else the last."""
    if not (table.names and model.feature_names):
        features, labels = for_training(table, label, ignore)
        if len(features) != model.n_features:
            counts = f"{len(features)} columns beside the labels, but the model takes"
            raise table.fault(f"the table has {counts} {model.n_features}")
        return features, labels
    features = for_model(table, model, ignore)
    wanted = unignored(table, ignore) if label is None else [_find(table, label, "--label")]
    if not (spare := set(wanted).difference(features)):
        raise table.fault("there is no column of labels beside the model's features")
    return features, max(spare, key=lambda column: (_classes_in(table, column, model), column))


def like(table: TableFile, other: Dataset) -> tuple[list[int], int]:
    """The features and the label column that answer to those of `other`."""
    assert other.label is not None
    if table.names and other.table.names:
        label_name = other.table.names[other.label]
        known = [*table.columns, *table.index_columns]
        *features, label = _by_name(table, known, [*other.columns, label_name])
    elif table.columns == other.table.columns:
        features, label = other.features, other.label
    elif len(table.columns) == len(other.features) + 1:
        *features, label = table.columns
    else:
        counts = f"{len(table.columns)} columns, but {other.table.path} has"
        raise table.fault(f"the table has {counts} {len(other.table.columns)}")
    return features, label


def _by_name(table: TableFile, columns: list[int], names: Sequence[str]) -> list[int]:
    found = _matches(table, columns, names)
    wanted = list(zip(names, found, strict=True))
    if missing := [name for name, matches in wanted if not matches]:
        raise table.fault(f"columns are missing: {listing(missing)}; {_known(table, columns)}")
    claims = Counter(column for matches in found for column in matches)
    for name, matches in wanted:
        if len(matches) > 1 or claims[matches[0]] > 1:
            raise table.fault(f"cannot tell which column is {name!r}; give each its own name")
    return [matches[0] for matches in found]


def _known(table: TableFile, columns: list[int]) -> str:
    if table.names:
        return f"the table has {listing(table.names[column] for column in columns)}"
    return f"the columns have no names, so give a number up to {max(columns, default=0) + 1}"


def _find(table: TableFile, name: str, option: str) -> int:
    """The column with this name or, failing that, this number (from 1)."""
    (matches,) = _matches(table, [*table.columns, *table.index_columns], [name])
    if not matches and name.isdecimal() and int(name) - 1 in (*table.columns, *table.index_columns):
        return int(name) - 1
    if len(matches) > 1:
        raise table.fault(f"{option} {name!r} fits several columns; give its number instead")
    if matches:
        return matches[0]
    raise table.fault(f"{option} {name!r} is no column; {_known(table, table.columns)}")


def named(table: TableFile, entries: Sequence[str], option: str) -> list[int]:
    """The columns that an option names. Each entry is one, or several with commas between."""
    columns = []
    for entry in entries:
        whole = _matches(table, table.columns, [entry])[0]
        for name in [entry] if whole else entry.split(","):
            columns.append(_find(table, name.strip(), option))
    return list(dict.fromkeys(columns))


def unignored(table: TableFile, ignore: Sequence[str]) -> list[int]:
    """The columns that --ignore leaves."""
    ignored = set(named(table, ignore, "--ignore"))
    return [column for column in table.columns if column not in ignored]


def _matches(table: TableFile, columns: list[int], wanted: Sequence[str]) -> list[list[int]]:
    """For each name, the columns that have it exactly or, if none has, loosely."""
    exact, near = defaultdict(list), defaultdict(list)
    if table.names:
        for column in columns:
            exact[table.names[column]].append(column)
            near[loose(table.names[column])].append(column)
    return [exact[name] or near[loose(name)] for name in wanted]


def _classes_in(table: TableFile, column: int, model: Any) -> int:
    """How many of the model's labels a column's first cells hold; 0 if they hold anything else."""
    cells = set(table.first_cells(column))
    return len(cells) if cells <= set(map(str, model.classes.tolist())) else 0


def _holds_labels(table: TableFile, column: int, model: Any) -> bool:
    """Whether a column's first cells are the model's labels, or words that no feature can be."""
    cells = table.first_cells(column)
    if last := model.inputs and model.inputs.vocabularies.get(model.n_features - 1):
        # The last feature is words too, and the spare column may be an id in front.
        return bool(_classes_in(table, column, model)) and not set(cells) <= set(map(bare, last))
    return bool(_classes_in(table, column, model) or (cells and not any(map(looks_numeric, cells))))
