"""Labels a Parquet data set. Kept columns stay Arrow data, since pandas would change them."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask import delayed
from dask.utils import natural_sort_key
from distributed import Client, get_client
from fsspec.core import url_to_fs
from pyarrow import dataset, parquet

from voronet.core.frames import select_features
from voronet.core.validation import RowError
from voronet.dask.answers import arrow_labels, probability_columns
from voronet.dask.pandas_index import index_columns, keep_with_index
from voronet.dask.workers import held_model, on_workers
from voronet.io.atomic import FilePath
from voronet.model import Model

_SUFFIXES = (".parquet", ".parq", ".pq")
_TASK_BYTES = 1 << 27  # a larger file is split between its row groups


class _Piece(NamedTuple):
    """The row groups of one file that one task labels."""

    fragment: Any
    first_row: int
    folders: pa.Schema  # the columns that folders such as day=3 stand for


def predict_parquet(
    model: Model,
    source: FilePath,
    destination: FilePath,
    *,
    keep: Sequence[str] = (),
    probabilities: bool = False,
    client: Client | None = None,
) -> None:
    """Label each row of a Parquet data set, and write the labels as another, in the same order.

    Parameters
    ----------
    model : Model
        Columns are matched by name. A model without names takes all that are not kept, in order.
    source : path
        A folder, file or pattern that the workers can read.
    destination : path
        A new or empty folder that the workers can write.
    keep : sequence of str
        Columns, such as ids, to copy beside the `label` column.
    probabilities : bool
        Add a column `p_<class>` for each class.
    client : distributed.Client, optional
        By default the current one.
    """
    files, folder = url_to_fs(os.fspath(destination))
    if files.exists(folder) and files.ls(folder):
        raise ValueError(f"{destination} is not empty; choose a new folder for the labels")
    kept = [keep] if isinstance(keep, str) else list(map(str, keep))
    pieces = list(_pieces(source))
    client = client or get_client()
    with on_workers(model, client) as key:
        # Arrow, and so pandas, reads a folder's files in the order of their names as text.
        paths = (f"{folder}/part.{number:09}.parquet" for number in range(len(pieces)))
        tasks = [
            delayed(_label_piece)(key, piece, kept, probabilities, files, path)
            for piece, path in zip(pieces, paths, strict=True)
        ]
        client.compute(tasks, sync=True)


def _pieces(source: FilePath) -> Iterator[_Piece]:
    files, sizes, root = _find_files(source)
    paths = sorted(sizes, key=natural_sort_key)
    whole = dataset.dataset(paths, filesystem=files, partitioning="hive", partition_base_dir=root)
    for fragment in whole.get_fragments():
        names = dataset.get_partition_keys(fragment.partition_expression)
        folders = pa.schema([field for field in whole.schema if field.name in names])
        if sizes[fragment.path] <= _TASK_BYTES:
            yield _Piece(fragment, 0, folders)
            continue
        starts = np.cumsum([0, *(group.num_rows for group in fragment.row_groups)])
        n_groups = fragment.num_row_groups
        step = max(1, n_groups * _TASK_BYTES // sizes[fragment.path])
        for first in range(0, n_groups, step):
            groups = list(range(n_groups)[first : first + step])
            yield _Piece(fragment.subset(row_group_ids=groups), int(starts[first]), folders)


def _find_files(source: FilePath) -> tuple[Any, dict[str, int], str]:
    """The file system, each Parquet file's size, and the folder below which folders are columns."""
    files, path = url_to_fs(os.fspath(source))
    if files.isdir(path):
        root = path
        found = {
            name: entry
            for name, entry in files.find(path, detail=True).items()
            if name.endswith(_SUFFIXES) and not _is_hidden(name.removeprefix(path))
        }
    else:
        root = path.split("*")[0].rpartition("/")[0]
        found = {path: files.info(path)} if files.isfile(path) else files.glob(path, detail=True)
    if not found:
        raise ValueError(f"{source} holds no Parquet file")
    return files, {name: entry["size"] for name, entry in found.items()}, root


def _is_hidden(path: str) -> bool:
    """Whether writers leave this for themselves, as Spark does its _temporary folder."""
    return any(part.startswith(("_", ".")) and "=" not in part for part in path.split("/"))


def _label_piece(
    key: str, piece: _Piece, kept: list[str], probabilities: bool, files: Any, path: str
) -> None:
    model = held_model(key)
    schema = piece.fragment.physical_schema
    for field in piece.folders:
        if field.name not in schema.names:
            schema = schema.append(field)
    features = _features(model, schema, kept)
    wanted = {*features, *kept, *index_columns(schema)}
    table = piece.fragment.to_table(schema, [name for name in schema.names if name in wanted])
    answers = keep_with_index(table, kept, piece.first_row, piece.fragment.metadata.num_rows)
    rows = table.select(features)
    try:
        added = {"label": arrow_labels(model, rows)}
    except RowError as error:
        column = features[error.column] if isinstance(error.column, int) else error.column
        place = RowError(piece.first_row + error.row, column, error.problem)
        raise ValueError(f"{piece.fragment.path}, {place}") from None
    if probabilities:
        added |= probability_columns(model, rows)
    if taken := [name for name in answers.column_names if name in added]:
        problem = f"the answers would replace the kept column or index {taken[0]!r}"
        raise ValueError(f"{problem}; rename it")
    new = pa.table(added)
    schema = pa.schema([*answers.schema, *new.schema], answers.schema.metadata)
    answers = pa.Table.from_arrays([*answers.columns, *new.columns], schema=schema)
    files.makedirs(path.rpartition("/")[0], exist_ok=True)
    parquet.write_table(answers, path, filesystem=files)


def _features(model: Model, schema: pa.Schema, kept: list[str]) -> list[str]:
    columns = pa.Table.from_batches([], schema)
    if not model.feature_names:
        columns = columns.drop_columns([name for name in kept if name in schema.names])
    features = list(select_features(columns, model.feature_names).column_names)
    if len(features) != model.n_features:
        counts = f"{len(features)} columns, but the model takes {model.n_features}"
        raise ValueError(f"the data set has {counts}")
    return features
