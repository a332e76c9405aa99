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
from voronet.dask.answers import probability_columns
from voronet.dask.workers import held_model, on_workers
from voronet.model import Model


@contextmanager
def deployed(model: Model, client: Client | None = None) -> Iterator[Callable[..., Any]]:
    """Put `model` on every worker, and yield a lazy `predict` for Dask data frames.

    ``predict(frame)`` gives a series named "label" with the frame's index and partitions; with
    ``probabilities=True``, a frame that also has a column "p_<class>" for each class. Compute it
    inside the block: at its end the workers forget the model. By default `client` is the current
    one.
    """
    with on_workers(model, client or get_client()) as key:
        yield partial(_predict, model, key)


def _predict(model: Model, key: str, frame: dd.DataFrame, *, probabilities: bool = False) -> Any:
    frame = select_features(frame, model.feature_names)  # so that Dask reads no other column
    if len(frame.columns) != model.n_features:
        counts = f"{len(frame.columns)} columns, but the model takes {model.n_features}"
        raise ValueError(f"the frame has {counts}")
    empty = _answers(model, frame._meta, probabilities)
    return frame.map_partitions(_predict_partition, key, probabilities, meta=empty)


def _predict_partition(
    rows: pd.DataFrame, key: str, probabilities: bool, partition_info: Any = None
) -> pd.Series | pd.DataFrame:
    try:
        return _answers(held_model(key), rows, probabilities)
    except RowError as error:
        column = rows.columns[error.column] if isinstance(error.column, int) else error.column
        place = f"partition {partition_info['number']}, index {rows.index[error.row]}"
        place += "" if column is None else f", column {column!r}"
        raise ValueError(f"{place}: {error.problem}") from None


def _answers(model: Model, rows: pd.DataFrame, probabilities: bool) -> pd.Series | pd.DataFrame:
    labels = model.predict(rows, n_jobs=1)
    dtype = "string" if labels.dtype.kind == "U" else labels.dtype
    series = pd.Series(labels, rows.index, dtype, "label")
    if not probabilities:
        return series
    return pd.DataFrame({"label": series, **probability_columns(model, rows)}, rows.index)
