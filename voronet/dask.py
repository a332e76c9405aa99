"""Predicting on a Dask cluster. This needs the `dask` extra."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.dataframe as dd
import pandas as pd
from distributed import Client, WorkerPlugin, get_client, get_worker
from fsspec.core import url_to_fs

from voronet.core.validation import RowError
from voronet.io.atomic import FilePath
from voronet.model import Model

__all__ = ["deployed", "predict_parquet"]


class _Holder(WorkerPlugin):
    """Keeps a model on a worker.

    Dask may drop and fetch again a copy of a task's input, and scattered data dies with its
    worker. A plugin is sent once to each worker, later ones included, and stays.
    """

    def __init__(self, model: Model) -> None:
        self.model = model


@contextmanager
def deployed(model: Model, client: Client | None = None) -> Iterator[Callable[..., dd.Series]]:
    """Put `model` on every worker, and yield a lazy `predict` for Dask data frames.

    ``predict(frame)`` gives a series named "label" with the frame's index and partitions. Compute
    it inside the block: at its end the workers forget the model. By default `client` is the
    current one.
    """
    if not isinstance(model, Model):
        raise ValueError(f"model must be a voronet.Model, not {type(model).__name__}")
    client, name = client or get_client(), f"voronet-{uuid.uuid4().hex}"
    client.register_plugin(_Holder(model), name=name)
    try:
        yield partial(_predict, model, name)
    finally:
        client.unregister_worker_plugin(name)


def predict_parquet(
    model: Model,
    source: FilePath,
    destination: FilePath,
    *,
    keep: Sequence[str] = (),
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
    client : distributed.Client, optional
        By default the current one.
    """
    files, folder = url_to_fs(os.fspath(destination))
    if files.exists(folder) and files.ls(folder):
        raise ValueError(f"{destination} is not empty; choose a new folder for the labels")
    client, frame = client or get_client(), dd.read_parquet(source)
    kept = [keep] if isinstance(keep, str) else list(keep)
    if "label" in kept:
        raise ValueError("keep names 'label', which the answers would replace; rename the column")
    _require_columns(frame, kept)
    with deployed(model, client) as predict:
        features = frame if model.feature_names else frame.drop(columns=kept)
        labelled = frame[kept].assign(label=predict(features))
        # Arrow, and so pandas, reads a folder's files in the order of their names as text.
        name = "part.{:09}.parquet".format
        writing = labelled.to_parquet(destination, name_function=name, compute=False)
        client.compute(writing, sync=True)


def _require_columns(frame: dd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in frame.columns]:
        raise ValueError(f"columns are missing: {', '.join(map(repr, missing))}")


def _predict(model: Model, name: str, frame: dd.DataFrame) -> dd.Series:
    if model.feature_names:
        _require_columns(frame, model.feature_names)
        frame = frame[list(model.feature_names)]  # so that Dask reads no other column
    elif len(frame.columns) != model.n_features:
        counts = f"{len(frame.columns)} columns, but the model takes {model.n_features}"
        raise ValueError(f"the frame has {counts}")
    kind = "string" if model.classes.dtype.kind == "U" else model.classes.dtype
    empty = pd.Series(dtype=kind, name="label")
    return frame.map_partitions(_predict_partition, name, empty.dtype, meta=empty)


def _predict_partition(
    rows: pd.DataFrame, name: str, dtype: Any, partition_info: Any = None
) -> pd.Series:
    holder = get_worker().plugins.get(name)
    if not isinstance(holder, _Holder):
        raise ValueError("the model has left the workers; compute inside the `deployed` block")
    try:
        labels = holder.model.predict(rows, n_jobs=1)  # the worker's own threads fill its cores
    except RowError as error:
        column = rows.columns[error.column] if isinstance(error.column, int) else error.column
        place = f"partition {partition_info['number']}, index {rows.index[error.row]}"
        place += "" if column is None else f", column {column!r}"
        raise ValueError(f"{place}: {error.problem}") from None
    return pd.Series(labels, rows.index, dtype, "label")
