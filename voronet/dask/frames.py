"""Lazy predictions for Dask data frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask.dataframe as dd
import pandas as pd
from distributed import Client, get_client

from voronet.core.frames import select_features
from voronet.core.validation import RowError
from voronet.dask.workers import held_model, on_workers
from voronet.model import Model


@contextmanager
def deployed(model: Model, client: Client | None = None) -> Iterator[Callable[..., dd.Series]]:
    """Put `model` on every worker, and yield a lazy `predict` for Dask data frames.

    ``predict(frame)`` gives a series named "label" with the frame's index and partitions. Compute
    it inside the block: at its end the workers forget the model. By default `client` is the
    current one.
    """
    with on_workers(model, client or get_client()) as key:
        yield partial(_predict, model, key)


def _predict(model: Model, key: str, frame: dd.DataFrame) -> dd.Series:
    frame = select_features(frame, model.feature_names)  # so that Dask reads no other column
    if len(frame.columns) != model.n_features:
        counts = f"{len(frame.columns)} columns, but the model takes {model.n_features}"
        raise ValueError(f"the frame has {counts}")
    kind = "string" if model.classes.dtype.kind == "U" else model.classes.dtype
    empty = pd.Series(dtype=kind, name="label")
    return frame.map_partitions(_predict_partition, key, empty.dtype, meta=empty)


def _predict_partition(
    rows: pd.DataFrame, key: str, dtype: Any, partition_info: Any = None
) -> pd.Series:
    try:
        labels = held_model(key).predict(rows, n_jobs=1)
    except RowError as error:
        column = rows.columns[error.column] if isinstance(error.column, int) else error.column
        place = f"partition {partition_info['number']}, index {rows.index[error.row]}"
        place += "" if column is None else f", column {column!r}"
        raise ValueError(f"{place}: {error.problem}") from None
    return pd.Series(labels, rows.index, dtype, "label")
